"""Animals slide along walls, and never pass through them. Points are complex numbers, x + iy."""

from herding_env.arrays import Floats
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import WIDTH, load, padded, scratch, store, where_less
from herding_env.kernels.vectors import dot, length, vector
from herding_env.terrain.geometry import ends, offset_to_segment

# Animals are taken so many at a time, which a thread's stack has room for.
_AT_ONCE = 256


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
def _mark_near(x: Floats, y: Floats, reach: Floats, walls: Floats, is_near: Floats) -> None:
    """Sets `is_near` to 1 for the points within their `reach` of a wall, a vector at a time."""
    for wall in range(len(walls)):
        start, end = ends(walls, wall)
        along, radius = end - start, walls[wall, 4]
        inverse = 1 / max(dot(along, along), 1e-300)
        for block in range(0, len(x), WIDTH):
            dx, dy = load(x, block) - start.real, load(y, block) - start.imag
            share = (dx * along.real + dy * along.imag) * inverse
            share = where_less(0.0, share, share, 0.0)
            share = where_less(share, 1.0, share, 1.0)
            dx, dy = dx - share * along.real, dy - share * along.imag
            limit = load(reach, block) + radius
            marks = where_less(dx * dx + dy * dy, limit * limit, 1.0, load(is_near, block))
            store(is_near, block, marks)


@kernel
def stop_at_walls(positions: Floats, velocities: Floats, timestep: float, walls: Floats) -> None:
    """Corrects the move that LAMMPS has just made, as its own `fix wall/reflect` does."""
    x, y = scratch(_AT_ONCE), scratch(_AT_ONCE)
    reach, is_near = scratch(_AT_ONCE), scratch(_AT_ONCE)
    for first in range(0, len(positions), _AT_ONCE):
        count = min(len(positions) - first, _AT_ONCE)
        for index in range(padded(count)):
            animal = first + min(index, count - 1)
            dx, dy = timestep * velocities[animal, 0], timestep * velocities[animal, 1]
            x[index], y[index] = positions[animal, 0] - dx, positions[animal, 1] - dy
            reach[index], is_near[index] = abs(dx) + abs(dy), 0.0
        _mark_near(x[: padded(count)], y, reach, walls, is_near)
        for index in range(count):
            if is_near[index]:
                animal, origin = first + index, complex(x[index], y[index])
                move = vector(velocities, animal) * timestep
                allowed = allowed_move(origin, move, walls)
                if allowed != move:
                    positions[animal, 0] = origin.real + allowed.real
                    positions[animal, 1] = origin.imag + allowed.imag
                    velocities[animal, 0] = allowed.real / timestep
                    velocities[animal, 1] = allowed.imag / timestep
