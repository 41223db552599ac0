"""Distances to walls, and what a polygon holds. Points are complex numbers, x + iy."""

import math

from herding_env.arrays import Floats
from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import cross, dot, length


@kernel
def ends(walls: Floats, wall: int) -> tuple[complex, complex]:
    return complex(walls[wall, 0], walls[wall, 1]), complex(walls[wall, 2], walls[wall, 3])


@kernel
def offset_to_segment(point: complex, start: complex, end: complex) -> complex:
    """The vector from `point` to the nearest point of a segment."""
    along = end - start
    share = dot(point - start, along) / max(dot(along, along), 1e-300)
    return start + min(max(share, 0.0), 1.0) * along - point


@kernel
def nearest_wall(point: complex, walls: Floats) -> tuple[float, complex]:
    """The gap to the nearest wall, negative inside it, and the unit vector towards it."""
    gap, direction = math.inf, 0j
    for wall in range(len(walls)):
        offset = offset_to_segment(point, *ends(walls, wall))
        distance = length(offset)
        if distance - walls[wall, 4] < gap:
            gap, direction = distance - walls[wall, 4], offset * (1 / max(distance, 1e-300))
    return gap, direction


@kernel
def is_inside(point: complex, corners: Floats) -> bool:
    """Whether a polygon holds `point`: a ray from it crosses an odd number of sides."""
    inside = False
    for corner in range(len(corners)):
        start = complex(corners[corner - 1, 0], corners[corner - 1, 1]) - point
        end = complex(corners[corner, 0], corners[corner, 1]) - point
        if (start.imag > 0) != (end.imag > 0) and cross(start, end) * (end.imag - start.imag) > 0:
            inside = not inside
    return inside
