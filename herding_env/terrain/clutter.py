"""The layout `clutter`. Its lengths are shares of `scale.length`."""

import itertools
import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.errors import ConfigError
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import direction, length
from herding_env.terrain.geometry import ends, is_far, offset_to_segment, segments_cross
from herding_env.terrain.layouts import register_layout

_DISC_RADII = (0.12, 0.36)
_FENCE_LENGTHS = (0.6, 1.4)
_USUAL_WIDTH = 0.6
# The ground that a piece is given, as a multiple of (gap + its usual width)². They jam near 1.2.
_GROUND = 1.6
_ROUNDS = 200


@register_layout(pieces=lambda terrain: terrain.pieces, reads=("pieces", "gap"))
def clutter(config: Config, random: np.random.Generator) -> Floats:
    """Discs and fences in turn, over the field or else a square round the target."""
    terrain, unit = config.terrain, config.scale.length
    gap = terrain.gap or unit * max(config.relative_radius, 1)
    side = math.sqrt(_GROUND * (terrain.pieces + 1)) * (gap + _USUAL_WIDTH * unit)
    middle, span = complex(*config.start.target), complex(side, side)
    if terrain.field:
        low, high = complex(*terrain.field[:2]), complex(*terrain.field[2:])
        middle, span = (low + high) / 2, high - low - (gap + gap * 1j)
    taken = _kept_free(config, gap)
    walls, count = np.concatenate([taken, np.empty((terrain.pieces, 5))]), len(taken)
    # The area is judged first, so that a crowded field is refused whatever the seed.
    for _ in range(_ROUNDS if max(span.real, 0) * span.imag >= 0.999 * side**2 else 0):
        shares = random.random((8 * terrain.pieces, 4))
        sizes = middle, span, unit, terrain.fence_radius, gap
        count = _scatter(walls, len(taken), count, shares, *sizes)
        if count == len(walls):
            return walls[len(taken) :]
        span *= 1 if terrain.field else 1.02
    raise ConfigError(
        f"{terrain.pieces} pieces of clutter do not fit {gap:g} apart in terrain.field, where they "
        f"need {math.ceil(side + gap)} by {math.ceil(side + gap)} of open ground; "
        "lower terrain.pieces or terrain.gap"
    )


def _kept_free(config: Config, gap: float) -> Floats:
    """As walls: the fixed ones, the target with its way, and the places that `start` names."""
    start = config.start
    room = max(config.pen_radius, config.task.target_radius) + config.terrain.clearance
    stops = [start.target, start.target, *getattr(config.task, "waypoints", ())]
    rows = [(*here, *there, max(room - gap, 0)) for here, there in itertools.pairwise(stops)]
    rows += [(*start.flock_centre * 2, max(room - gap, 0))] if start.flock_centre else []
    rows += [(x, y, x, y, 0) for x, y in (*(start.sheep or ()), *(start.dogs or ()))]
    return np.concatenate([config.terrain.walls(), rows])


@kernel
def _has_room(start: complex, end: complex, margin: float, walls: Floats) -> bool:
    for wall in range(len(walls)):
        if is_far(start, end, walls, wall, margin):
            continue
        first, last = ends(walls, wall)
        distance = min(
            length(offset_to_segment(start, first, last)),
            length(offset_to_segment(end, first, last)),
            length(offset_to_segment(first, start, end)),
            length(offset_to_segment(last, start, end)),
        )
        if distance < walls[wall, 4] + margin or segments_cross(start, end, first, last):
            return False
    return True


@compiled
def _scatter(
    walls: Floats,
    first: int,
    count: int,
    shares: Floats,
    middle: complex,
    span: complex,
    unit: float,
    fence_radius: float,
    gap: float,
) -> int:
    """Tries a piece for each row of `shares`, after the first `count` walls. Returns the count."""
    for row in range(len(shares)):
        if count == len(walls):
            break
        x, y, size, turn = shares[row, 0], shares[row, 1], shares[row, 2], shares[row, 3]
        centre = middle + complex((x - 0.5) * span.real, (y - 0.5) * span.imag)
        is_fence = (count - first) % 2 == 1
        least, most = _FENCE_LENGTHS if is_fence else _DISC_RADII
        extent = unit * (least + size * (most - least))
        half = direction(math.pi * turn) * (extent / 2) if is_fence else 0j
        start, end, radius = centre - half, centre + half, fence_radius if is_fence else extent
        if _has_room(start, end, radius + gap, walls[:count]):
            walls[count, 0], walls[count, 1], walls[count, 4] = start.real, start.imag, radius
            walls[count, 2], walls[count, 3] = end.real, end.imag
            count += 1
    return count
