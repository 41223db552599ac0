"""The neighbour search that every model shares. Vectors are complex numbers, x + iy.

The plane is cut into square cells, which are folded onto a table of about two bins per animal. So
time and memory follow the number of animals, however far some of them stray. Distant cells that
share a bin cost only a distance check.

An animal's *slot* is its place in the sorted order. Neighbours have nearby slots, so arrays in that
order stay in the processor's cache where a large flock's own would not.
"""

import math
from typing import NamedTuple

import numpy as np

from herding_env.arrays import Complexes, Floats, Integers, Records
from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import dot, short_way, vector

NEIGHBOUR = np.dtype([("slot", np.int64), ("offset", np.complex128), ("squared", np.float64)])

# So few animals are quicker to search in a single bin.
FEW = 48


class Grid(NamedTuple):
    cells_per_length: float
    """0 for a single bin."""
    row_length: int
    bin_count: int
    wraps_rows: bool
    """On a torus each row closes on itself. In the open plane it runs on into the next."""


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


@kernel
def _grid(count: int, reach: float, torus: float) -> Grid:
    if count <= FEW or 0 < torus < 3 * reach:
        return Grid(0.0, 1, 1, False)
    bin_count = 1 << math.ceil(math.log2(2 * count))
    # An odd length spreads even a flock in a single column over every bin.
    row_length = int(math.sqrt(bin_count)) | 1
    if not torus:
        return Grid(1 / reach, row_length, bin_count, False)
    # The table must go round the torus a whole number of times.
    cells = int(torus / reach)
    row_length = min(row_length, cells)
    return Grid((cells - cells % row_length) / torus, row_length, row_length**2, True)


@kernel
def _cell(coordinate: float, grid: Grid) -> int:
    scaled = coordinate * grid.cells_per_length
    return math.floor(scaled) if abs(scaled) < 1e18 else 0  # A flock that diverges has NaN.


@kernel
def _bin(column: int, row: int, grid: Grid) -> int:
    if grid.wraps_rows:
        return column % grid.row_length + grid.row_length * (row % grid.row_length)
    return (column + grid.row_length * row) & (grid.bin_count - 1)


@kernel
def sort_into_bins(positions: Floats, reach: float, torus: float) -> Bins:
    """A counting sort of `positions`, whose first two columns are x and y."""
    count = len(positions)
    grid = _grid(count, reach, torus)
    homes, starts = np.empty(count, np.int64), np.zeros(grid.bin_count + 1, np.int64)
    for animal in range(count):
        column, row = _cell(positions[animal, 0], grid), _cell(positions[animal, 1], grid)
        homes[animal] = _bin(column, row, grid)
        starts[homes[animal]] += 1
    for home in range(grid.bin_count):
        starts[home + 1] += starts[home]
    order, points = np.empty(count, np.int64), np.empty(count, np.complex128)
    for animal in range(count - 1, -1, -1):
        starts[homes[animal]] -= 1
        slot = starts[homes[animal]]
        order[slot], points[slot] = animal, vector(positions, animal)
    return Bins(order, points, starts, np.empty(count, NEIGHBOUR), grid, reach, torus)


@kernel
def in_slots(bins: Bins, rows: Floats) -> Complexes:
    """The vector in `rows`, such as the velocity, of the animal in each slot."""
    vectors = np.empty(len(rows), np.complex128)
    for slot, animal in enumerate(bins.order):
        vectors[slot] = vector(rows, animal)
    return vectors


@kernel
def within(bins: Bins, own: int) -> Records:
    """A `NEIGHBOUR` for each other animal within reach of the one in the slot `own`.

    It has that animal's `slot`, the `offset` to it, and the distance `squared`. The next search of
    the same bins overwrites the result.
    """
    grid, found, point, count, cell = bins.grid, bins.found, bins.points[own], 0, 0
    left, bottom = _cell(point.real, grid) - 1, _cell(point.imag, grid) - 1
    # One flat loop: with a helper for its body, numba's reference counts double the time.
    while cell < (9 if grid.bin_count > 1 else 1):
        row = bottom + cell // 3
        home = _bin(left + cell % 3, row, grid)
        # The three cells of a row are one stretch of the table, except where that wraps.
        width = 3 if cell % 3 == 0 and _bin(left + 2, row, grid) == home + 2 else 1
        cell += width
        for slot in range(bins.starts[home], bins.starts[home + width]):
            offset = short_way(bins.points[slot] - point, bins.torus)
            squared = dot(offset, offset)
            # Writing every candidate and keeping some spares a branch that cannot be predicted.
            other = found[count]
            other["slot"], other["offset"], other["squared"] = slot, offset, squared
            count += (squared <= bins.reach * bins.reach) & (slot != own)
    return found[:count]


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
