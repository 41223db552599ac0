"""The compiled function that LAMMPS's `fix external` calls at every timestep."""

import functools
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError

from herding_env.arrays import Floats, Records
from herding_env.config import Config
from herding_env.engine.flock_arrays import NOISE, RUNNING, STARTING, WARINESS, FlockArrays
from herding_env.engine.robots import steer
from herding_env.errors import PluginError
from herding_env.flocks import FlockModel
from herding_env.flocks.dogs import add_actions, drive_dogs
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import CFunction, c_function, kernel, pointer
from herding_env.kernels.noise import add_noise
from herding_env.kernels.vectors import shortest
from herding_env.terrain.collisions import stop_at_walls

# What the callback's user pointer points to: sizes, constants, and the addresses of arrays.
_INTEGERS = "is_setup last_step env_count sheep_count dog_count memory_size varied_count pieces"
_ADDRESSES = "velocities total_forces extra_frictions actions memory traits records walls robots"
CONTEXT = np.dtype(
    [(name, np.int64) for name in f"{_INTEGERS} {_ADDRESSES}".split()]
    + [("timestep", np.float64), ("torus", np.float64)]
)

_ROWS = numba.types.CPointer(numba.types.voidptr)
_SIGNATURE = numba.void(
    numba.types.voidptr, numba.int64, numba.intc, numba.types.voidptr, _ROWS, _ROWS
)


def new_context(config: Config, arrays: FlockArrays) -> Records:
    """Without the addresses of LAMMPS's arrays, and of `extra_frictions`, which is 0 for none."""
    context = np.zeros(1, CONTEXT)
    for name, value in {
        "env_count": len(arrays.records),
        "sheep_count": config.flock.size,
        "dog_count": config.dogs.count,
        "memory_size": arrays.memory.shape[1],
        "varied_count": arrays.traits.shape[2],
        "pieces": arrays.walls.shape[1],
        "actions": arrays.actions.ctypes.data,
        "memory": arrays.memory.ctypes.data,
        "traits": arrays.traits.ctypes.data,
        "records": arrays.records.ctypes.data,
        "walls": arrays.walls.ctypes.data,
        "robots": arrays.robots.ctypes.data if arrays.robots.size else 0,
        "timestep": config.engine.timestep,
        "torus": config.terrain.torus,
    }.items():
        context[name] = value
    return context


@kernel
def _wrap(positions: Floats, dimensions: int, torus: float) -> None:
    for animal in range(len(positions)):
        for axis in range(dimensions):
            positions[animal, axis] = shortest(positions[animal, axis], torus)


@kernel
def _add_drag(forces: Floats, velocities: Floats, frictions: Floats) -> None:
    for animal in range(len(forces)):
        for axis in range(3):
            forces[animal, axis] -= frictions[animal] * velocities[animal, axis]


@functools.cache
def force_callback(model: type[FlockModel], record_type: np.dtype[Any]) -> CFunction:
    """The callback for one flock model, with that model's kernel compiled into it.

    In a setup it finds the forces of the envs that are starting, and leaves the others' alone.
    """
    model_forces, moves_dogs, adds_own_noise = model.forces, model.moves_dogs, model.adds_own_noise
    dimensions, has_inertia = model.dimensions, model.has_inertia

    def apply_forces(user: Any, step: int, _count: int, _ids: Any, x: Any, f: Any) -> None:
        context = numba.carray(user, 1, CONTEXT)[0]
        count, sheep, dogs = context.env_count, context.sheep_count, context.dog_count
        shape = (count, sheep + dogs, 3)
        positions = numba.carray(x[0], shape, np.float64)
        forces = numba.carray(f[0], shape, np.float64)
        components = numba.carray(f[0], (count, 3 * (sheep + dogs)), np.float64)
        velocities = numba.carray(pointer(context.velocities), shape, np.float64)
        actions = numba.carray(pointer(context.actions), (count, dogs, dimensions), np.float64)
        memory = numba.carray(pointer(context.memory), (count, context.memory_size), np.float64)
        records = numba.carray(pointer(context.records), count, record_type)
        walls = numba.carray(pointer(context.walls), (count, context.pieces, 5), np.float64)
        robots = numba.carray(pointer(context.robots), (count, dogs, 3), np.float64)
        traits = numba.carray(pointer(context.traits), (count, 3, context.varied_count), np.float64)
        totals = numba.carray(pointer(context.total_forces), shape, np.float64)
        extra_frictions = numba.carray(pointer(context.extra_frictions), shape[:2], np.float64)
        for env in range(count):
            record = records[env]
            if context.is_setup and record.status != STARTING:
                continue
            for component in range(components.shape[1]):
                components[env, component] = 0.0
            if not context.is_setup:
                if record.status != RUNNING:
                    continue
                record.step += 1
                if context.extra_frictions:  # As `fix viscous` does, before any move is corrected.
                    _add_drag(totals[env], velocities[env], extra_frictions[env])
                if record.wall_count:
                    in_use = walls[env][: record.wall_count]
                    stop_at_walls(positions[env], velocities[env], context.timestep, in_use)
            if context.torus:
                _wrap(positions[env], dimensions, context.torus)
            present, varied = record.flock.size, record.varied_count
            herd = Herd(
                positions[env][:present],
                velocities[env][:present],
                forces[env][:present],
                positions[env][sheep:],
                velocities[env][sheep:],
                forces[env][sheep:],
                actions[env],
                memory[env],
                context.timestep,
                context.torus,
                record.step,
                record.seed,
                traits[env, WARINESS][:varied],
            )
            model_forces(herd, record.flock, record.dogs)
            if (record.flock.noise or varied) and not adds_own_noise:
                add_noise(herd, record.flock.noise, traits[env, NOISE][:varied], dimensions)
            if context.robots:
                if not context.is_setup:
                    herd.dog_forces[:] = totals[env][sheep:] = 0.0  # Its wheels grip.
                    moves = herd.dog_velocities if has_inertia else herd.dog_forces
                    is_last = step == context.last_step
                    steer(robots[env], context.timestep, is_last, herd.dog_velocities, moves)
            elif has_inertia and not moves_dogs:
                drive_dogs(herd, record.dogs)
            elif not moves_dogs:
                add_actions(herd)

    # Machine code is linked by name, so two models' callbacks must not share one.
    apply_forces.__qualname__ += f"_of_{getattr(model_forces, '__name__', '')}"
    try:
        return c_function(apply_forces, _SIGNATURE)
    except (NumbaError, KeyError) as error:
        passed = ("model", *(record_type["flock"].names or ()))
        others = ", ".join(f"flock.{key}" for key in model.model_fields if key not in passed)
        hint = f" It cannot read {others}: only numbers, flags and tuples of them are passed."
        raise PluginError(
            f"the kernel of the flock model '{model.model_fields['model'].default}' does not "
            f"compile.{hint if others else ''}\n{error}"
        ) from None
