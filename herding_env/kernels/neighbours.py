"""The neighbour search that every model shares. Vectors are complex numbers, x + iy.

Space is cut into square cells, which are folded onto a table of about two bins per animal. So time
and memory follow the number of animals, however far some of them stray. Distant cells that share a
bin cost only a distance check.

An animal's *slot* is its place in the sorted order. Neighbours have nearby slots, so arrays in that
order stay in the processor's cache where a large flock's would not.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from herding_env.arrays import Complexes, Floats, Integers, Records
from herding_env.kernels.jit import borrowing_kernel, kernel
from herding_env.kernels.vectors import dot, short_way, vector

NEIGHBOUR = np.dtype([("slot", np.int64), ("offset", np.complex128), ("squared", np.float64)])

# So few animals are quicker to search in a single bin.
FEW = 48
# Flocks are wider than they are tall, so only the table's sides grow with the flock.
_LAYERS = 8


class Grid(NamedTuple):
    cells_per_length: float
    """0 for a single bin."""
    row_length: int
    bin_count: int
    wraps_rows: bool
    """Each row closes on itself, as on a torus. In the open plane it runs on into the next."""
    layers: int = 1


class Bins(NamedTuple):
    """Animals sorted by place, for searches up to the distance `reach`."""

    order: Integers
    """The animal in each slot."""
    points: Complexes
    """Its position."""
    starts: Integers
    """The first slot of each bin."""
    found: Records
    """Room for the result of one search."""
    grid: Grid
    reach: float
    torus: float
    heights: Any = None
    """The z in each slot, or None for a search in the plane."""


@kernel
def _grid(count: int, reach: float, torus: float) -> Grid:
    if count <= FEW or 0 < torus < 3 * reach:
        return Grid(0.0, 1, 1, False, 1)
    bin_count = 1 << math.ceil(math.log2(2 * count))
    # An odd length spreads even a flock in a single column over every bin.
    row_length = int(math.sqrt(bin_count)) | 1
    if not torus:
        return Grid(1 / reach, row_length, bin_count, False, 1)
    # The table must go round the torus a whole number of times.
    cells = int(torus / reach)
    row_length = min(row_length, cells)
    return Grid((cells - cells % row_length) / torus, row_length, row_length**2, True, 1)


@kernel
def _cell(coordinate: float, grid: Grid, period: int) -> int:
    """The column, row or layer of a coordinate. Where rows wrap, it is less than `period`."""
    scaled = coordinate * grid.cells_per_length
    cell = math.floor(scaled) if abs(scaled) < 1e18 else 0  # A flock that diverges has NaN.
    if not grid.wraps_rows:
        return cell
    return cell % period if period & (period - 1) else cell & (period - 1)


@kernel
def _span(middle: float, reach: float, grid: Grid, period: int) -> tuple[int, int]:
    """The first cell in reach along an axis, and the end, at most once round the table later."""
    low, high = (middle - reach) * grid.cells_per_length, (middle + reach) * grid.cells_per_length
    first, more = _cell(middle - reach, grid, period), np.floor(high) - np.floor(low)
    return first, first + (int(more) + 1 if more < period else period)


@kernel
def _row(column: int, row: int, layer: int, grid: Grid) -> tuple[int, int, int]:
    """The stretch of the table that closes on itself: its start, a cell's place in it, its size."""
    length = grid.row_length
    if not grid.wraps_rows:
        return 0, (column + length * row) & (grid.bin_count - 1), grid.bin_count
    row -= length if row >= length else 0
    return ((layer & (grid.layers - 1)) * length + row) * length, column, length


@kernel
def counting_sort(homes: Integers, bin_count: int) -> tuple[Integers, Integers]:
    """The order that sorts `homes`, and the first place of each bin in that order."""
    order, starts = np.empty(len(homes), np.int64), np.zeros(bin_count + 1, np.int64)
    for index in range(len(homes)):
        starts[homes[index]] += 1
    for home in range(bin_count):
        starts[home + 1] += starts[home]
    for index in range(len(homes) - 1, -1, -1):
        starts[homes[index]] -= 1
        order[starts[homes[index]]] = index
    return order, starts


@kernel
def _sort(positions: Floats, grid: Grid, reach: float, torus: float, heights: Any) -> Bins:
    count, length = len(positions), grid.row_length
    homes, points = np.zeros(count, np.int64), np.empty(count, np.complex128)
    for animal in range(count if grid.bin_count > 1 else 0):
        point = vector(positions, animal)
        column, row = _cell(point.real, grid, length), _cell(point.imag, grid, length)
        layer = 0 if heights is None else _cell(positions[animal, 2], grid, grid.layers)
        start, place, _ = _row(column, row, layer, grid)
        homes[animal] = start + place
    order, starts = counting_sort(homes, grid.bin_count)
    for slot in range(count):
        points[slot] = vector(positions, order[slot])
        if heights is not None:
            heights[slot] = positions[order[slot], 2]
    return Bins(order, points, starts, np.empty(count, NEIGHBOUR), grid, reach, torus, heights)


@kernel
def sort_into_bins(positions: Floats, reach: float, torus: float) -> Bins:
    """A counting sort of `positions`, whose first two columns are x and y."""
    return _sort(positions, _grid(len(positions), reach, torus), reach, torus, None)


@kernel
def sort_into_cubes(positions: Floats, reach: float) -> Bins:
    """The same in three dimensions, with no torus. `find_within` may search these at any reach."""
    grid = Grid(0.0, 1, 1, False, 1)
    if len(positions) > FEW:
        side = 1 << math.ceil(math.log2(len(positions) / _LAYERS) / 2)
        grid = Grid(1 / reach, side, _LAYERS * side * side, True, _LAYERS)
    return _sort(positions, grid, reach, 0.0, np.empty(len(positions)))


@kernel
def in_slots(bins: Bins, rows: Floats) -> Complexes:
    """The vector in `rows`, such as the velocity, of the animal in each slot."""
    vectors = np.empty(len(rows), np.complex128)
    for slot, animal in enumerate(bins.order):
        vectors[slot] = vector(rows, animal)
    return vectors


@borrowing_kernel
def _scan(
    bins: Bins, heights: Any, first: int, end: int, searcher: int, reach: float, count: int
) -> int:
    """Searches the bins from `first` to before `end`. Numba drops the branch for no `heights`."""
    point, torus = bins.points[searcher], bins.torus
    for slot in range(np.uint64(bins.starts[first]), np.uint64(bins.starts[end])):
        offset = short_way(bins.points[slot] - point, torus)
        squared = dot(offset, offset)
        if heights is not None:
            squared += (heights[slot] - heights[searcher]) ** 2
        # Writing every candidate and keeping some spares a branch that cannot be predicted.
        other = bins.found[np.uint64(count)]
        other["slot"], other["offset"], other["squared"] = slot, offset, squared
        count += (squared <= reach * reach) & (np.int64(slot) != searcher)
    return count


@borrowing_kernel
def find_within(bins: Bins, heights: Any, slot: int, reach: float) -> int:
    """Writes the result of `within` to the start of `bins.found`, and returns its length."""
    grid, point, count = bins.grid, bins.points[slot], 0
    if grid.bin_count == 1:
        return _scan(bins, heights, 0, 1, slot, reach, 0)
    left, right = _span(point.real, reach, grid, grid.row_length)
    front, back = _span(point.imag, reach, grid, grid.row_length)
    bottom, top = (0, 1) if heights is None else _span(heights[slot], reach, grid, grid.layers)
    for layer in range(bottom, top):
        for row in range(front, back):
            start, place, size = _row(left, row, layer, grid)
            end = place + right - left
            count = _scan(bins, heights, start + place, start + min(end, size), slot, reach, count)
            if end > size:
                count = _scan(bins, heights, start, start + end - size, slot, reach, count)
    return count


@kernel
def within(bins: Bins, own: int) -> Records:
    """A `NEIGHBOUR` for each other animal within reach of the one in the slot `own`.

    It has that animal's `slot`, the `offset` to it, and the distance `squared`. The next search of
    the same bins overwrites the result.
    """
    return bins.found[: find_within(bins, None, own, bins.reach)]


@kernel
def in_view(others: Records, heading: complex, degrees: float) -> Records:
    """Keeps those in a sector of `degrees` round the unit `heading`. At rest, it sees all."""
    if degrees >= 360 or heading == 0:
        return others
    edge, count = math.cos(math.radians(degrees / 2)), 0
    for index in range(len(others)):
        ahead = dot(others[index]["offset"], heading)
        # ahead ≥ edge·distance, squared with its sign.
        visible = ahead * abs(ahead) >= edge * abs(edge) * others[index]["squared"]
        others[count] = others[index]
        count += visible
    return others[:count]
