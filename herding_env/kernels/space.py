"""Vectors in three dimensions inside kernels, as tuples of x, y and z. Up is z."""

import math

from herding_env.arrays import Floats
from herding_env.kernels.jit import borrowing_kernel, kernel

Vector = tuple[float, float, float]

ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 0.0, 1.0)


@borrowing_kernel
def get(rows: Floats, animal: int) -> Vector:
    """The first three numbers of an animal's row, such as its position."""
    return rows[animal, 0], rows[animal, 1], rows[animal, 2]


@borrowing_kernel
def put(rows: Floats, animal: int, a: Vector) -> None:
    rows[animal, 0], rows[animal, 1], rows[animal, 2] = a


@kernel
def times(factor: float, a: Vector) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@kernel
def plus(a: Vector, factor: float, b: Vector) -> Vector:
    """a + factor·b"""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def length(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel
def unit(a: Vector, otherwise: Vector) -> Vector:
    """`a` at length 1, or `otherwise` if it has no direction."""
    size = length(a)
    return times(1 / size, a) if size > 0 else otherwise
