"""One chunk of timesteps as a single compiled call: the actions in, LAMMPS's run, the state out.

Threads finish their chunks at about the same moment. With Python between these three parts, they
would queue for the GIL at each.
"""

import functools
from collections.abc import Callable

import numpy as np
from numba import types
from numpy.typing import NDArray

from herding_env.arrays import Floats, Integers
from herding_env.engine.atoms import Atoms
from herding_env.engine.flock_arrays import FlockArrays
from herding_env.engine.library import c_locale
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel, pointer

DONE, DIVERGED, FAILED, OFF_THE_CLOCK = range(4)
# A position or velocity has diverged if the sizes of its coordinates add up to this.
MAX_MAGNITUDE = 1e10

# LAMMPS's Python module makes its symbols global when it loads the library.
_command = types.ExternalFunction("lammps_command", types.voidptr(types.voidptr, types.voidptr))
_has_error = types.ExternalFunction("lammps_has_error", types.intc(types.voidptr))
_use_locale = types.ExternalFunction("uselocale", types.voidptr(types.voidptr))


@kernel
def _switch_actions(new: Floats, actions: Floats, forces: Floats, masses: Floats) -> None:
    """A run's first move is made with the stored forces, so they must hold the new action."""
    first_dog = forces.shape[1] - new.shape[1]
    for env in range(len(new)):
        for dog in range(new.shape[1]):
            mass = masses[env, first_dog + dog]
            for axis in range(new.shape[2]):
                old, wanted = actions[env, dog, axis], new[env, dog, axis]
                if wanted != old:
                    # In this order a dog that feels nothing else gets its action to the bit.
                    rest = forces[env, first_dog + dog, axis] - mass * old
                    forces[env, first_dog + dog, axis] = rest + mass * wanted
                    actions[env, dog, axis] = wanted


@kernel
def _copy_out(source: Floats, destination: Floats) -> bool:
    """Copies the axes in use, and says whether every animal is within bounds."""
    flat_source, flat_destination = source.reshape(-1), destination.reshape(-1)
    outside, axes = 0.0, destination.shape[2]
    for animal in range(len(flat_source) // 3):
        x, y, z = flat_source[3 * animal], flat_source[3 * animal + 1], flat_source[3 * animal + 2]
        start = np.uint64(axes * animal)
        flat_destination[start + np.uint64(axes - 1)] = z  # In the plane, y then takes its place.
        flat_destination[start], flat_destination[start + np.uint64(1)] = x, y
        outside += not abs(x) + abs(y) + abs(z) < MAX_MAGNITUDE
    return outside == 0


@compiled
def _run_chunk(
    command: NDArray[np.uint8],
    steps: int,
    new_actions: Floats,
    handle: int,
    locale: int,
    timestep: float,
    ntimestep: Integers,
    dt: Floats,
    x: Floats,
    v: Floats,
    f: Floats,
    masses: Floats,
    actions: Floats,
    positions: Floats,
    velocities: Floats,
) -> int:
    """`ntimestep` to `masses` are LAMMPS's memory, and the last three are their mirror."""
    _switch_actions(new_actions, actions, f, masses)
    last_step = ntimestep[0] + steps
    users_locale = _use_locale(pointer(locale))  # LAMMPS parses its variables at every timestep.
    _command(pointer(handle), pointer(command.ctypes.data))
    _use_locale(users_locale)
    if _has_error(pointer(handle)):
        return FAILED
    if ntimestep[0] != last_step or dt[0] != timestep:
        return OFF_THE_CLOCK
    return DONE if _copy_out(x, positions) & _copy_out(v, velocities) else DIVERGED


def bind(
    handle: int, timestep: float, atoms: Atoms, mirror: FlockArrays, new_actions: Floats
) -> Callable[[int], Callable[[], int]]:
    """For a number of timesteps, a call that runs them with `new_actions` and gives the outcome."""
    clock = timestep, atoms.ntimestep, atoms.dt
    state = atoms.x, atoms.v, atoms.f, atoms.mass
    copies = mirror.actions, mirror.positions, mirror.velocities

    @functools.lru_cache(maxsize=16)
    def chunk_of(steps: int) -> Callable[[], int]:
        command = np.frombuffer(f"run {steps} pre no post no\0".encode(), np.uint8)
        call = command, steps, new_actions, handle, c_locale()
        return BoundCall(_run_chunk, *call, *clock, *state, *copies).run

    return chunk_of
