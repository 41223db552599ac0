"""The layout `rectangles`. Its lengths are shares of `scale.length`."""

import math

import numpy as np

from herding_env.arrays import Complexes, Floats, as_pairs
from herding_env.config import Config
from herding_env.terrain.layouts import register_layout
from herding_env.terrain.routes import wall_gaps

_SIDES = (0.5, 0.3), (1.2, 0.6)  # The least length and width, and the most.
_GAP = 0.7
_CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


@register_layout(pieces=lambda terrain: 4 * terrain.pieces, reads=("pieces", "gap"))
def rectangles(config: Config, random: np.random.Generator) -> Floats:
    """Fenced rectangles at any angle, packed round the target's disc."""
    terrain, unit, target = config.terrain, config.scale.length, complex(*config.start.target)
    gap, fixed = terrain.gap or _GAP * unit, terrain.walls()
    # Each keeps its gap as a circle would. The first circle is the target's.
    circles, spread = [(target, config.task.target_radius - gap / 2)], unit
    outlines: list[Complexes] = []
    while len(outlines) < terrain.pieces:
        length, width = unit * random.uniform(*_SIDES)
        radius, spread = math.hypot(length, width) / 2, spread + unit / 50
        bearing, turn = np.exp(2j * math.pi * random.random(2))
        centre = target + bearing * (circles[0][1] + spread * math.sqrt(random.random()))
        room = min(abs(centre - other) - size for other, size in circles)
        if min(room, wall_gaps(as_pairs(np.array([centre])), fixed)[0]) >= radius + gap:
            circles.append((centre, radius))
            outlines.append(centre + turn * (length * _CORNERS.real + 1j * width * _CORNERS.imag))
    ends = as_pairs(np.stack([outlines, np.roll(outlines, 1, axis=1)], axis=-1)).reshape(-1, 4)
    return np.column_stack([ends, np.full(len(ends), terrain.fence_radius)])
