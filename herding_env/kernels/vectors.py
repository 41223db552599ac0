"""Planar vectors inside kernels, as complex numbers x + iy."""

import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.kernels.jit import kernel


@kernel
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@kernel
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@kernel
def length(a: complex) -> float:
    return math.sqrt(dot(a, a))


@kernel
def shortest(offset: float, torus: float) -> float:
    """A coordinate difference, taken the short way round a torus."""
    # In a loop the inverse is found once, and NumPy's floor spares a trip through an integer.
    return offset - torus * float(np.floor(offset * (1 / torus) + 0.5)) if torus > 0 else offset


@kernel
def short_way(offset: complex, torus: float) -> complex:
    """`shortest` for a vector, x + iy."""
    return complex(shortest(offset.real, torus), shortest(offset.imag, torus))


@kernel
def vector(rows: Floats, animal: int) -> complex:
    """An animal's position, velocity or force as x + iy."""
    return complex(rows[animal, 0], rows[animal, 1])


@kernel
def add(rows: Floats, animal: int, change: complex) -> None:
    rows[animal, 0] += change.real
    rows[animal, 1] += change.imag


@kernel
def unit(arrow: complex) -> complex:
    """`arrow` at length 1, or 0 if it has no direction."""
    squared = arrow.real * arrow.real + arrow.imag * arrow.imag
    scale = 1 / math.sqrt(squared) if squared > 0 else 0.0
    return complex(scale * arrow.real, scale * arrow.imag)


@kernel
def direction(radians: float) -> complex:
    return complex(math.cos(radians), math.sin(radians))
