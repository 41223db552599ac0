"""Distances to walls, and collisions with them. Points are complex numbers, x + iy."""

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


@kernel
def allowed_move(origin: complex, move: complex, walls: Floats) -> complex:
    """What is left of `move` once it slides along the walls in its way.

    A wall is convex, so it lies wholly behind the tangent at its nearest point. A move that stops
    at that tangent cannot enter or jump the wall, however long it is.
    """
    for _ in range(4):
        slid = False
        for wall in range(len(walls)):
            offset = offset_to_segment(origin, *ends(walls, wall))
            if dot(offset, offset) > 2 * (dot(move, move) + walls[wall, 4] ** 2):
                continue
            distance = length(offset)
            gap = distance - walls[wall, 4]
            overshoot = dot(move, offset) / distance - gap
            if overshoot > 1e-9:
                move -= offset * (overshoot / distance)
                slid = True
        if not slid:
            return move
    return 0j  # Wedged in a sharp corner.


@kernel
def stop_at_walls(positions: Floats, velocities: Floats, timestep: float, walls: Floats) -> None:
    """Corrects the move that LAMMPS has just made, as its own `fix wall/reflect` does."""
    for animal in range(len(positions)):
        move = complex(velocities[animal, 0], velocities[animal, 1]) * timestep
        origin = complex(positions[animal, 0], positions[animal, 1]) - move
        allowed = allowed_move(origin, move, walls)
        if allowed != move:
            positions[animal, 0] = origin.real + allowed.real
            positions[animal, 1] = origin.imag + allowed.imag
            velocities[animal, 0] = allowed.real / timestep
            velocities[animal, 1] = allowed.imag / timestep
