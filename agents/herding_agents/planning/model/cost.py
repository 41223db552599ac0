"""What a plan is charged for, with the gradient by every position."""

import math
from typing import NamedTuple

import numpy as np

from herding_agents.planning.model.motion import column_sum
from herding_env.arrays import Complexes, Floats
from herding_env.kernels.jit import compiled, kernel


class CostWeights(NamedTuple):
    """A sum over the states after each step. An array holds a term's weight in each of them."""

    distance: Floats
    """On the distance from the centre to the target."""
    strays: Floats
    """On each sheep's distance from the centre, beyond `pen_radius`."""
    dispersion: Floats
    pen_radius: float
    dog_radius: float
    """A dog farther than this from the centre is drawn back: out there it has no other gradient."""
    effort: Floats
    """On the squared length of each action."""
    softness: float = 3.0
    """The length over which the corner of each distance is rounded off."""


_FAR_DOG_WEIGHT = 0.05


@kernel
def _excess(offset: complex, radius: float, softness: float) -> tuple[float, complex]:
    """How far `offset` reaches beyond `radius`, rounded off where it begins, and the gradient."""
    squared = offset.real**2 + offset.imag**2
    if squared <= radius**2:
        return 0.0, 0j
    length = math.sqrt(squared)
    rounded = math.sqrt((length - radius) ** 2 + softness**2)
    return rounded - softness, offset * ((length - radius) / (rounded * length))


@compiled
def charge(
    sheep: Floats, dogs: Complexes, size: int, target: complex, cost: CostWeights
) -> tuple[float, Floats, Complexes]:
    """The cost of (steps, 2, width) sheep and (steps, dogs) dogs, and its gradient by both."""
    total, by_sheep, by_dogs = 0.0, np.zeros(sheep.shape), np.zeros(dogs.shape, np.complex128)
    for step in range(len(sheep)):
        centre = column_sum(sheep[step], size) * (1 / size)
        value, slope = _excess(centre - target, 0.0, cost.softness)
        total += cost.distance[step] * value
        by_centre = cost.distance[step] * slope
        for dog in range(dogs.shape[1]):
            value, slope = _excess(dogs[step, dog] - centre, cost.dog_radius, cost.softness)
            total += _FAR_DOG_WEIGHT * value
            by_dogs[step, dog] = _FAR_DOG_WEIGHT * slope
            by_centre -= _FAR_DOG_WEIGHT * slope
        strays, spread = cost.strays[step], cost.dispersion[step] / size
        for one in range(size):
            spoke = complex(sheep[step, 0, one], sheep[step, 1, one]) - centre
            value, slope = _excess(spoke, cost.pen_radius, cost.softness)
            total += strays * value + spread * (spoke.real**2 + spoke.imag**2)
            slope = strays * slope + 2 * spread * spoke
            by_sheep[step, 0, one], by_sheep[step, 1, one] = slope.real, slope.imag
            by_centre -= slope
        for one in range(size):
            by_sheep[step, 0, one] += by_centre.real / size
            by_sheep[step, 1, one] += by_centre.imag / size
    return total, by_sheep, by_dogs
