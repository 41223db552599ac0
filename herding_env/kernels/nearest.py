"""Topological neighbours: a fixed number of the nearest animals, at any distance."""

import math

import numpy as np

from herding_env.arrays import Complexes, Floats, Integers, Records
from herding_env.kernels.jit import kernel
from herding_env.kernels.neighbours import FEW, NEIGHBOUR, Bins, in_view, sort_into_bins, within
from herding_env.kernels.vectors import length, unit

_SHORTEST_REACH, _LONGEST_REACH = 1e-6, 1e12


@kernel
def _first_bins(positions: Floats, wanted: int, longest: float, torus: float) -> Bins:
    """Bins in which a typical animal finds `wanted` others, and not many more."""
    count = len(positions)
    reach = longest if count <= FEW else longest * math.sqrt(wanted / count)
    while True:
        bins = sort_into_bins(positions, reach, torus)
        crowding = 0.0  # How many share an animal's bin, itself included, on average.
        for home in range(bins.grid.bin_count):
            crowding += (bins.starts[home + 1] - bins.starts[home]) ** 2 / count
        if count <= FEW or crowding <= wanted + 3 or not reach > _SHORTEST_REACH:
            return bins
        reach *= math.sqrt(0.7 * wanted / crowding)


@kernel
def _keep_nearest(others: Records, slots: Integers, nearest: Records) -> int:
    """An insertion sort into `nearest`, which drops what does not fit. Returns how many did."""
    count = 0
    for other in others:
        if count < len(nearest):
            count += 1
        elif other["squared"] >= nearest[count - 1]["squared"]:
            continue
        place = count - 1
        while place and nearest[place - 1]["squared"] > other["squared"]:
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = other
        nearest[place]["slot"] = slots[other["slot"]]
    return count


@kernel
def nearest_in_view(
    bins: Bins, velocities: Complexes, wanted: int, degrees: float
) -> tuple[Records, Integers]:
    """For each slot, a row of the `wanted` nearest that its animal sees, and how many there are.

    The search has bins of its own, to suit the density. The few animals that find too few in
    reach search again, with the reach doubled.
    """
    count = len(bins.points)
    positions = bins.points.view(np.float64).reshape(count, 2)
    table, counts = np.empty((count, wanted), NEIGHBOUR), np.zeros(count, np.int64)
    longest = _SHORTEST_REACH
    for point in bins.points:
        longest = min(max(longest, 2.01 * length(point - bins.points[0])), _LONGEST_REACH)
    search = _first_bins(positions, wanted, longest, bins.torus)
    while True:
        satisfied = True
        for place, slot in enumerate(search.order):
            if counts[slot] < wanted:
                seen = in_view(within(search, place), unit(velocities[slot]), degrees)
                counts[slot] = _keep_nearest(seen, search.order, table[slot])
                satisfied &= counts[slot] == wanted
        if satisfied or not search.reach < longest:
            return table, counts
        search = sort_into_bins(positions, 2 * search.reach, bins.torus)
