"""The layout `maze`."""

import numpy as np

from herding_env.arrays import Flags, Floats
from herding_env.config import Config
from herding_env.terrain.layouts import register_layout

_CORRIDOR = 2.4  # Times `scale.length`: a flock, with room for a dog to pass on either side.


@register_layout(
    pieces=lambda terrain: (terrain.cells - 1) ** 2 + 4, reads=("cells", "gap"), places_flock=True
)
def maze(config: Config, random: np.random.Generator) -> tuple[Floats, Floats]:
    """A fenced square of cells, with one way between any two. Flock and target are in opposite
    corners, and which corners is drawn too.
    """
    terrain, cells = config.terrain, config.terrain.cells
    gap = terrain.gap or _CORRIDOR * config.scale.length * max(config.relative_radius, 1)
    upright, level = _fences(cells, random)
    # A cell's centre has whole coordinates, and the target's cell is at (0, 0).
    lines = np.concatenate([_runs(upright), _runs(level)[:, :, ::-1]]) - 0.5
    pitch = (gap + 2 * terrain.fence_radius) * np.where(random.random(2) < 0.5, -1, 1)
    walls = np.full((len(lines), 5), terrain.fence_radius)
    walls[:, :4] = (config.start.target + pitch * lines).reshape(-1, 4)
    return walls, config.start.target + pitch * (cells - 1)


def _fences(cells: int, random: np.random.Generator) -> Flags:
    """(2, cells + 1, cells): which sides of cells are fenced, by direction, line and place on it.

    Kruskal's algorithm opens them in random order, unless the two cells are joined already.
    """
    fenced, parents = np.ones((2, cells + 1, cells), bool), list(range(cells * cells))

    def root(cell: int) -> int:
        while parents[cell] != cell:
            parents[cell] = parents[parents[cell]]
            cell = parents[cell]
        return cell

    for side in random.permutation(2 * cells * (cells - 1)).tolist():
        is_level, (line, place) = side % 2, divmod(side // 2, cells)
        cell, stride = (place * cells + line, 1) if is_level else (line * cells + place, cells)
        here, there = root(cell), root(cell + stride)
        if here != there:
            parents[here], fenced[is_level, line + 1, place] = there, False
    return fenced


def _runs(fenced: Flags) -> Floats:
    """(runs, 2, 2): both ends of each unbroken run of fence, as its line and its place on it."""
    padded = np.zeros((len(fenced), fenced.shape[1] + 2), bool)
    padded[:, 1:-1] = fenced
    return np.argwhere(padded[:, 1:] != padded[:, :-1]).reshape(-1, 2, 2).astype(float)
