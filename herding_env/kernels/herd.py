"""What a force kernel sees: one flock and its dogs, at one timestep."""

from typing import NamedTuple

from herding_env.arrays import Floats

# Closer than this, a 1/r force falls linearly to zero instead of being singular.
CORE_RADIUS = 0.25


class Herd(NamedTuple):
    """Live views of LAMMPS's arrays: a row per animal, of x, y and an unused z.

    A kernel adds to the forces, which start at zero and act on unit masses. Velocities are those
    of the move just made, half a timestep behind the positions.
    """

    sheep_positions: Floats
    sheep_velocities: Floats
    sheep_forces: Floats
    dog_positions: Floats
    dog_velocities: Floats
    dog_forces: Floats
    actions: Floats
    """(dogs, 2), as accelerations."""
    memory: Floats
    """The model's own numbers: zero at a reset, and saved with the state."""
    timestep: float
    torus: float
    """The side of the periodic square centred on the origin, or 0 in the open plane."""
    step: int
    """Timesteps since this flock's reset. At 0 nothing has moved yet."""
    seed: int
