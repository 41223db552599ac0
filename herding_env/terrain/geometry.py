"""Distances to walls, and what a polygon holds. Points are complex numbers, x + iy."""

import math

from herding_env.arrays import Floats
from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import cross, dot, length


@kernel
def ends(walls: Floats, wall: int) -> tuple[complex, complex]:
    return complex(walls[wall, 0], walls[wall, 1]), complex(walls[wall, 2], walls[wall, 3])


@kernel
def in_use(walls: Floats) -> Floats:
    """One env's rows of `State.walls`, less the unused ones, which come last."""
    count = len(walls)
    while count and walls[count - 1, 4] == 0:
        count -= 1
    return walls[:count]


@kernel
def offset_to_segment(point: complex, start: complex, end: complex) -> complex:
    """The vector from `point` to the nearest point of a segment."""
    along = end - start
    share = dot(point - start, along) / max(dot(along, along), 1e-300)
    return start + min(max(share, 0.0), 1.0) * along - point


@kernel
def segments_cross(start: complex, end: complex, first: complex, last: complex) -> bool:
    return (
        cross(end - start, first - start) * cross(end - start, last - start) < 0
        and cross(last - first, start - first) * cross(last - first, end - first) < 0
    )


@kernel
def is_far(start: complex, end: complex, walls: Floats, wall: int, margin: float) -> bool:
    """A quick test, by their bounding boxes, that a segment keeps over `margin` from a wall."""
    first, last = ends(walls, wall)
    across = max(
        min(first.real, last.real) - max(start.real, end.real),
        min(start.real, end.real) - max(first.real, last.real),
    )
    along = max(
        min(first.imag, last.imag) - max(start.imag, end.imag),
        min(start.imag, end.imag) - max(first.imag, last.imag),
    )
    return bool(max(across, along) > walls[wall, 4] + margin)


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
