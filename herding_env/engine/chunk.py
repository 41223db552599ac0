"""One chunk of timesteps as a single compiled call: the actions in, LAMMPS's run, the state out.

Threads finish their chunks at about the same moment. With Python between these three parts, they
would queue for the GIL at each.
"""

import functools

import numpy as np
from numba import types
from numpy.typing import NDArray

from herding_env.arrays import Floats
from herding_env.kernels.jit import compiled, kernel, pointer

DONE, DIVERGED, FAILED = range(3)
BOUND = 1e10

# LAMMPS's Python module makes these symbols global when it loads the library.
_command = types.ExternalFunction("lammps_command", types.voidptr(types.voidptr, types.voidptr))
_has_error = types.ExternalFunction("lammps_has_error", types.intc(types.voidptr))


@functools.cache
def run_command(steps: int) -> NDArray[np.uint8]:
    """As a C string."""
    return np.frombuffer(f"run {steps} pre no post no\0".encode(), np.uint8).copy()


@kernel
def _switch_actions(new: Floats, actions: Floats, forces: Floats, masses: Floats) -> None:
    """A run opens with a half kick from the stored forces, so they must hold the new action."""
    first_dog = forces.shape[1] - new.shape[1]
    for flock in range(len(new)):
        for dog in range(new.shape[1]):
            for axis in range(2):
                change = new[flock, dog, axis] - actions[flock, dog, axis]
                forces[flock, first_dog + dog, axis] += masses[flock, first_dog + dog] * change
                actions[flock, dog, axis] = new[flock, dog, axis]


@kernel
def _copy_plane(source: Floats, destination: Floats) -> bool:
    """Copies x and y of every animal, and says whether all are within bounds."""
    flat_source, flat_destination = source.reshape(-1), destination.reshape(-1)
    total = 0.0
    for animal in range(len(flat_destination) // 2):
        x, y = flat_source[3 * animal], flat_source[3 * animal + 1]
        flat_destination[2 * animal], flat_destination[2 * animal + 1] = x, y
        total += not abs(x) + abs(y) < BOUND
    return total == 0


@compiled
def run_chunk(
    handle: int,
    command: NDArray[np.uint8],
    new_actions: Floats,
    x: Floats,
    v: Floats,
    f: Floats,
    masses: Floats,
    actions: Floats,
    positions: Floats,
    velocities: Floats,
) -> int:
    """`x` to `masses` are LAMMPS's own arrays, and the last three are their mirror."""
    _switch_actions(new_actions, actions, f, masses)
    _command(pointer(handle), pointer(command.ctypes.data))
    if _has_error(pointer(handle)):
        return FAILED
    return DONE if _copy_plane(x, positions) & _copy_plane(v, velocities) else DIVERGED
