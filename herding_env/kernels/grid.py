"""Searches from a few points among many animals, such as a dog's for the sheep that are nearest.

`neighbours` serves every animal of a flock at one short reach. Here the reach may be any, so the
grid covers the animals' bounding box, and a search widens until it has found enough.

A candidate is held as one integer, its *key*: the bits of its squared distance, with its slot in
place of the last few. Keys order as distances do, and the least of them is found without a branch.
"""

import math
from typing import NamedTuple

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.kernels.jit import borrowing_kernel, kernel
from herding_env.kernels.neighbours import counting_sort
from herding_env.kernels.simd import WIDTH, Lanes, load, padded, rotate, store, where_less
from herding_env.kernels.vectors import shortest

Point = tuple[float, float, float]

SLOT_BITS = 2**18 - 1
# So few animals are quicker to search in a single cell.
_FEW = 256
_PER_CELL = 32
_NO_KEY = 2**63 - 1


class Grid(NamedTuple):
    """Animals sorted into `side` × `side` square cells, row by row."""

    points: Floats
    """(3, animals): the x, y and z of the animal in each slot."""
    order: Integers
    """The animal in each slot."""
    starts: Integers
    """The first slot of each cell."""
    keys: Integers
    """Room for the candidates of one search."""
    float_keys: Floats
    """The same memory."""
    side: int
    left: float
    bottom: float
    cell_width: float
    torus: float


@borrowing_kernel
def point_of(positions: Floats, animal: int) -> Point:
    height = positions[animal, 2] if positions.shape[1] > 2 else 0.0
    return positions[animal, 0], positions[animal, 1], height


@kernel
def _cell(offset: float, width: float, side: int) -> int:
    """The nearest row or column. An offset may be infinite, or NaN in a flock that diverges."""
    return int(min(offset / width, side - 1.0)) if offset / width > 0 else 0


@kernel
def sort_into_grid(positions: Floats, animals: Integers, torus: float) -> Grid:
    """A grid of the rows `animals` of `positions`. On a torus or in the air it has one cell."""
    count, side, left, bottom, width = len(animals), 1, 0.0, 0.0, math.inf
    order, starts = animals, np.zeros(2, np.int64)
    starts[1] = count
    if count > _FEW and not torus:
        left, bottom, right, top, height = math.inf, math.inf, -math.inf, -math.inf, 0.0
        for animal in animals:
            x, y, z = point_of(positions, animal)
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
            height = max(height, abs(z))
        side = 1 if height else int(math.sqrt(count / _PER_CELL))
        width = max(right - left, top - bottom, 1e-6) / side
        homes = np.empty(count, np.int64)
        for index in range(count):
            x, y, _ = point_of(positions, animals[index])
            homes[index] = _cell(x - left, width, side) + side * _cell(y - bottom, width, side)
        order, starts = counting_sort(homes, side * side)
        for slot in range(count):
            order[slot] = animals[order[slot]]
    points = np.empty((3, count))
    for slot in range(count):
        points[0, slot], points[1, slot], points[2, slot] = point_of(positions, order[slot])
    keys = np.empty(count + 2 * WIDTH, np.int64)
    return Grid(
        points, order, starts, keys, keys.view(np.float64), side, left, bottom, width, torus
    )


@kernel
def key_of(squared: float, slot: int) -> int:
    return int(np.float64(squared).view(np.int64)) & ~SLOT_BITS | slot


@borrowing_kernel
def _squared_distance(grid: Grid, slot: int, point: Point) -> float:
    index = np.uint64(slot)  # An index that may be negative would keep loops from being vectorised.
    x, y = grid.points[0, index] - point[0], grid.points[1, index] - point[1]
    z = grid.points[2, index] - point[2]
    if grid.torus > 0:
        x, y, z = shortest(x, grid.torus), shortest(y, grid.torus), shortest(z, grid.torus)
    return float(x * x + y * y + z * z)


@borrowing_kernel
def find_candidates(grid: Grid, point: Point, reach: float) -> int:
    """Writes to `grid.keys` all animals within `reach` of `point`, and others. Returns how many."""
    x, y, width, side = point[0] - grid.left, point[1] - grid.bottom, grid.cell_width, grid.side
    first, last, lowest, highest, count = 0, 0, 0, 0, 0
    if side > 1:
        first, last = _cell(x - reach, width, side), _cell(x + reach, width, side)
        lowest, highest = _cell(y - reach, width, side), _cell(y + reach, width, side)
    for row in range(lowest, highest + 1):
        start, stop = grid.starts[row * side + first], grid.starts[row * side + last + 1]
        for index in range(stop - start):
            squared = _squared_distance(grid, start + index, point)
            grid.keys[np.uint64(count + index)] = key_of(squared, start + index)
        count += stop - start
    return count


@kernel
def _in_every_lane(value: float) -> Lanes:
    return where_less(0.0, 1.0, value, value)


@borrowing_kernel
def _take_nearest(grid: Grid, candidates: int, limit: int, found: Integers) -> int:
    """Takes the least key again and again. As floats they order alike, and compare in vectors."""
    keys, end = grid.float_keys, padded(candidates)
    store(keys, candidates, _in_every_lane(math.inf))
    latest = _in_every_lane(-1.0)
    for count in range(min(len(found), candidates)):
        least = _in_every_lane(math.inf)
        for block in range(0, end, WIDTH):
            left = load(keys, block)
            left = where_less(latest, left, left, math.inf)
            least = where_less(left, least, left, least)
        latest = least
        for _ in range(WIDTH - 1):
            least = rotate(least)
            latest = where_less(least, latest, least, latest)
        store(keys, end, latest)
        if not (grid.keys[end] <= limit and keys[end] < math.inf):
            return count
        found[count] = grid.order[grid.keys[end] & SLOT_BITS]
    return min(len(found), candidates)


@borrowing_kernel
def find_nearest(grid: Grid, point: Point, reach: float, found: Integers) -> None:
    """Fills `found` with the animals within `reach` of `point`, nearest first, and then with −1."""
    radius = min(reach, grid.cell_width / 2) if grid.side > 1 else reach
    while True:
        candidates = find_candidates(grid, point, radius)
        count = _take_nearest(grid, candidates, key_of(radius * radius, SLOT_BITS), found)
        if count == len(found) or not radius < reach:
            for place in range(count, len(found)):
                found[place] = -1
            return
        radius = reach if candidates == len(grid.order) else min(2 * radius, reach)


@borrowing_kernel
def find_nearest_to_each(grid: Grid, others: Floats) -> None:
    """Writes to `grid.keys`, for each slot, the key of the nearest row of `others`."""
    keys, width = grid.keys, grid.cell_width
    for slot in range(len(keys)):
        keys[slot] = _NO_KEY
    for cell in range(grid.side**2):
        start, stop = grid.starts[cell], grid.starts[cell + 1]
        column, row = cell % grid.side + 0.5, cell // grid.side + 0.5
        x, y, reach = grid.left + column * width, grid.bottom + row * width, math.inf
        if grid.side > 1:
            # Only those within a diagonal of the one nearest to the cell's centre can win in it.
            for other in range(len(others)):
                reach = min(reach, _squared_offset(others, other, x, y))
            reach = (math.sqrt(reach) + 1.5 * width) ** 2
        for other in range(len(others)):
            if grid.side == 1 or _squared_offset(others, other, x, y) <= reach:
                point = point_of(others, other)
                for index in range(stop - start):
                    key = key_of(_squared_distance(grid, start + index, point), other)
                    keys[np.uint64(start + index)] = min(keys[np.uint64(start + index)], key)


@borrowing_kernel
def _squared_offset(positions: Floats, animal: int, x: float, y: float) -> float:
    point = point_of(positions, animal)
    return (point[0] - x) ** 2 + (point[1] - y) ** 2 + point[2] ** 2
