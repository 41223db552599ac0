"""The compiled function that LAMMPS's `fix external` calls at every timestep."""

import functools
import math
from typing import Any

import numba
import numpy as np

from herding_env.arrays import Floats
from herding_env.engine.flock_arrays import RUNNING, STARTING
from herding_env.flocks import FlockModel
from herding_env.flocks.dogs import drive_dogs
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import c_function, kernel, pointer
from herding_env.kernels.random import normal_pair
from herding_env.kernels.vectors import shortest
from herding_env.terrain.geometry import stop_at_walls

# What the callback's user pointer points to: sizes, constants, and the addresses of arrays.
_INTEGERS = "is_setup flock_count sheep_count dog_count memory_size wall_count"
_ADDRESSES = "velocities actions memory records walls"
_REALS = "timestep torus sheep_friction dog_friction"
WIRING = np.dtype(
    [(name, np.int64) for name in f"{_INTEGERS} {_ADDRESSES}".split()]
    + [(name, np.float64) for name in _REALS.split()]
)

_ROWS = numba.types.CPointer(numba.types.voidptr)
_SIGNATURE = numba.void(
    numba.types.voidptr, numba.int64, numba.intc, numba.types.voidptr, _ROWS, _ROWS
)
_NOISE_STREAM = -3


@kernel
def _add_noise(herd: Herd, noise: float) -> None:
    scale = noise / math.sqrt(herd.timestep)
    for sheep in range(len(herd.sheep_forces)):
        x, y = normal_pair(herd, sheep, _NOISE_STREAM)
        herd.sheep_forces[sheep, 0] += scale * x
        herd.sheep_forces[sheep, 1] += scale * y


@kernel
def _wrap(positions: Floats, torus: float) -> None:
    for animal in range(len(positions)):
        positions[animal, 0] = shortest(positions[animal, 0], torus)
        positions[animal, 1] = shortest(positions[animal, 1], torus)


@kernel
def _scale_to_mass(forces: Floats, shared_friction: float, own_friction: float) -> None:
    """A flock gets a friction of its own by being heavier or lighter; see `Instance._masses`."""
    if own_friction != shared_friction:
        for animal in range(len(forces)):
            forces[animal, 0] *= shared_friction / own_friction
            forces[animal, 1] *= shared_friction / own_friction


@functools.cache
def force_callback(model: type[FlockModel], record_type: np.dtype[Any]) -> Any:
    """The callback for one flock model, with that model's kernel compiled into it."""
    model_forces, moves_dogs, adds_own_noise = model.forces, model.moves_dogs, model.adds_own_noise

    def apply_forces(user: Any, _step: int, _count: int, _ids: Any, x: Any, f: Any) -> None:
        wiring = numba.carray(user, 1, WIRING)[0]
        count, sheep, dogs = wiring.flock_count, wiring.sheep_count, wiring.dog_count
        shape = (count, sheep + dogs, 3)
        positions = numba.carray(x[0], shape, np.float64)
        forces = numba.carray(f[0], shape, np.float64)
        components = numba.carray(f[0], (count, 3 * (sheep + dogs)), np.float64)
        velocities = numba.carray(pointer(wiring.velocities), shape, np.float64)
        actions = numba.carray(pointer(wiring.actions), (count, dogs, 2), np.float64)
        memory = numba.carray(pointer(wiring.memory), (count, wiring.memory_size), np.float64)
        records = numba.carray(pointer(wiring.records), count, record_type)
        walls = numba.carray(pointer(wiring.walls), (wiring.wall_count, 5), np.float64)
        for flock in range(count):
            record = records[flock]
            for component in range(components.shape[1]):
                components[flock, component] = 0.0
            if record.status != (STARTING if wiring.is_setup else RUNNING):
                continue
            if not wiring.is_setup:
                record.step += 1
                if len(walls):
                    stop_at_walls(positions[flock], velocities[flock], wiring.timestep, walls)
            if wiring.torus:
                _wrap(positions[flock], wiring.torus)
            herd = Herd(
                positions[flock][:sheep],
                velocities[flock][:sheep],
                forces[flock][:sheep],
                positions[flock][sheep:],
                velocities[flock][sheep:],
                forces[flock][sheep:],
                actions[flock],
                memory[flock],
                wiring.timestep,
                wiring.torus,
                record.step,
                record.seed,
            )
            model_forces(herd, record.flock, record.dogs)
            if not moves_dogs:
                drive_dogs(herd, record.dogs)
            if record.flock.noise and not adds_own_noise:
                _add_noise(herd, record.flock.noise)
            _scale_to_mass(herd.sheep_forces, wiring.sheep_friction, record.flock.friction)
            _scale_to_mass(herd.dog_forces, wiring.dog_friction, record.dogs.friction)

    return c_function(apply_forces, _SIGNATURE)
