"""What a force kernel sees: one env's sheep and dogs, at one timestep."""

from typing import NamedTuple

import numpy as np

from herding_env.arrays import Floats
from herding_env.kernels.jit import kernel

# Closer than this, a 1/r force falls linearly to zero instead of being singular.
CORE_RADIUS = 0.25


class Herd(NamedTuple):
    """One env's sheep and dogs, as live views of LAMMPS's arrays.

    Each has a row for each animal, of x, y and z. In the plane z is 0, and must stay so. A kernel
    adds to the forces, which start at zero and act on unit masses; without inertia they are the
    velocities of the next move. Velocities are those of the move just made. A kernel may also
    correct that move, by changing positions and velocities.
    """

    sheep_positions: Floats
    sheep_velocities: Floats
    sheep_forces: Floats
    dog_positions: Floats
    dog_velocities: Floats
    dog_forces: Floats
    actions: Floats
    """(dogs, dimensions), already multiplied by `dogs.max_acceleration`."""
    memory: Floats
    """The model's own numbers: zero at a reset, and saved with the state."""
    timestep: float
    torus: float
    """The side of the periodic square centred on the origin, or 0 in the open plane."""
    step: int
    """Timesteps since this env's reset. At 0 nothing has moved yet."""
    seed: int
    """Of this episode's random numbers; see `uniform`."""
    wariness: Floats = np.empty(0)
    """Of the sheep that differ, which are the first. Read it with the function `wariness`."""


@kernel
def wariness(herd: Herd, sheep: int) -> float:
    """The factor on the dogs' push for this sheep: 1, unless `variation.wariness` says else."""
    return herd.wariness[sheep] if sheep < len(herd.wariness) else 1.0
