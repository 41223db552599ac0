"""The neighbour search in three dimensions, where each animal may have a reach of its own.

As in `neighbours`, cells are folded onto a small table, so time and memory follow the number of
animals however far some of them stray, and an animal's *slot* is its place in the sorted order.
"""

import math
from typing import NamedTuple

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.kernels.jit import borrowing_kernel, kernel
from herding_env.kernels.neighbours import FEW
from herding_env.kernels.space import Vector, dot, get, minus, put

# Flocks are wider than they are tall, so only the table's sides grow with the flock.
_LAYERS = 8


class Cubes(NamedTuple):
    """Animals sorted into a table of `layers` × `side` × `side` cubes. Both are powers of two."""

    order: Integers
    """The animal in each slot."""
    points: Floats
    """Its position."""
    starts: Integers
    """The first slot of each cube."""
    found: Integers
    """The slots that the latest search found."""
    side: int
    layers: int
    width: float


@kernel
def _cell(coordinate: float, width: float) -> int:
    scaled = coordinate / width
    return math.floor(scaled) if abs(scaled) < 1e18 else 0  # A flock that diverges has NaN.


@kernel
def sort_into_cubes(positions: Floats, width: float) -> Cubes:
    """A counting sort of `positions`. Searches are quickest if `width` is near their reach."""
    count, side, layers = len(positions), 1, 1
    if count > FEW:
        side, layers = 1 << math.ceil(math.log2(count / _LAYERS) / 2), _LAYERS
    homes, starts = np.empty(count, np.int64), np.zeros(layers * side * side + 1, np.int64)
    for animal in range(count):
        x, y, z = get(positions, animal)
        row = (_cell(z, width) & (layers - 1)) * side + (_cell(y, width) & (side - 1))
        homes[animal] = row * side + (_cell(x, width) & (side - 1))
        starts[homes[animal]] += 1
    for home in range(len(starts) - 1):
        starts[home + 1] += starts[home]
    order, points = np.empty(count, np.int64), np.empty((count, 3))
    for animal in range(count - 1, -1, -1):
        starts[homes[animal]] -= 1
        order[starts[homes[animal]]] = animal
        put(points, starts[homes[animal]], get(positions, animal))
    return Cubes(order, points, starts, np.empty(count, np.int64), side, layers, width)


@kernel
def _span(middle: float, reach: float, width: float, cells: int) -> tuple[int, int]:
    """The first cell in reach along an axis, and the end, at most once round the table later."""
    first, last = _cell(middle - reach, width), _cell(middle + reach, width)
    start = first & (cells - 1)
    return start, start + min(max(last - first + 1, 1), cells)


@borrowing_kernel
def _scan(cubes: Cubes, first: int, end: int, own: int, reach: float, count: int) -> int:
    """Searches the cubes from `first` to before `end`, which lie in one row."""
    point: Vector = get(cubes.points, own)
    for slot in range(np.uint64(cubes.starts[first]), np.uint64(cubes.starts[end])):
        offset = minus(get(cubes.points, slot), point)
        # Writing every candidate and keeping some spares a branch that cannot be predicted.
        cubes.found[np.uint64(count)] = slot
        count += (dot(offset, offset) <= reach * reach) & (np.int64(slot) != own)
    return count


@borrowing_kernel
def find_within(cubes: Cubes, own: int, reach: float) -> int:
    """Writes to `cubes.found` the others within `reach` of the slot `own`. Returns how many."""
    (x, y, z), side, width, count = get(cubes.points, own), cubes.side, cubes.width, 0
    left, right = _span(x, reach, width, side)
    front, back = _span(y, reach, width, side)
    bottom, top = _span(z, reach, width, cubes.layers)
    for layer in range(bottom, top):
        for line in range(front, back):
            row = ((layer & (cubes.layers - 1)) * side + (line & (side - 1))) * side
            count = _scan(cubes, row + left, row + min(right, side), own, reach, count)
            if right > side:
                count = _scan(cubes, row, row + right - side, own, reach, count)
    return count
