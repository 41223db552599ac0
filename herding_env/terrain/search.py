"""Routes among walls that are new in each episode. Points are complex numbers, x + iy.

The graph is that of `routes`, but no table of it is made. Dijkstra's search spreads from the target
only as far as the flock, and goes on from there if the flock strays. Its order is fixed, so a route
does not depend on which were asked for earlier.
"""

import math
from typing import Any

import numpy as np

from herding_env.arrays import Complexes, Flags, Floats, Integers, Records
from herding_env.kernels.jit import borrowing_kernel, compiled
from herding_env.kernels.vectors import dot, length, vector
from herding_env.terrain.geometry import in_use, nearest_wall
from herding_env.terrain.routes import RING, RING_POINTS, is_clear, ring_radius

_SEARCH = np.dtype([("target", np.complex128), ("found", np.int64), ("settled", np.int64)])
_NODE = np.dtype([("place", np.complex128), ("outward", np.complex128), ("cost", np.float64)])
# A shortest route only grazes a ring, at a sine of up to sin(π / RING_POINTS). This has some slack.
_GRAZING = 0.3


def new_searches(count: int, pieces: int) -> tuple[Records, Records, Floats, Floats]:
    """For each of `count` searches: its progress, its nodes, and two arrays about its walls.

    The settled nodes come first, cheapest first. The third array has the least cost at each end of
    each wall, or infinity once that end has its nodes. The fourth has the walls that were searched.
    """
    searches = np.zeros(count, _SEARCH)
    searches["target"] = np.nan
    nodes = np.zeros((count, 2 * pieces * RING_POINTS), _NODE)
    return searches, nodes, np.zeros((count, 2 * pieces)), np.zeros((count, pieces, 5))


@borrowing_kernel
def _end(walls: Floats, end: int) -> complex:
    return complex(walls[end // 2, end % 2 * 2], walls[end // 2, end % 2 * 2 + 1])


@borrowing_kernel
def begin(search: Any, waiting: Floats, target: complex, walls: Floats, clearance: float) -> None:
    search.target, search.found, search.settled = target, 0, 0
    for end in range(2 * len(walls)):
        radius = ring_radius(walls[end // 2, 4], clearance)
        waiting[end] = length(_end(walls, end) - target) - radius


@borrowing_kernel
def _relax(node: Any, settled: Any, walls: Floats, clearance: float) -> None:
    leg = node.place - settled.place
    if max(dot(leg, node.outward) ** 2, dot(leg, settled.outward) ** 2) <= _GRAZING**2 * dot(
        leg, leg
    ):
        cost = settled.cost + length(leg)
        if cost < node.cost and is_clear(node.place, settled.place, walls, clearance):
            node.cost = cost


@borrowing_kernel
def _add_ring(
    search: Any, nodes: Records, waiting: Floats, end: int, walls: Floats, clearance: float
) -> None:
    centre, radius = _end(walls, end), walls[end // 2, 4]
    for other in range(2 * len(walls)):
        if _end(walls, other) == centre and walls[other // 2, 4] == radius:
            waiting[other] = math.inf
    for point in range(RING_POINTS):
        place = centre + ring_radius(radius, clearance) * RING[point]
        if nearest_wall(place, walls)[0] < clearance:
            continue
        node = nodes[search.found]
        search.found += 1
        node.place, node.outward, node.cost = place, RING[point], math.inf
        if is_clear(place, search.target, walls, clearance):
            node.cost = length(search.target - place)
            continue
        for earlier in range(search.settled):
            _relax(node, nodes[earlier], walls, clearance)


@borrowing_kernel
def _settle_next(
    search: Any, nodes: Records, waiting: Floats, walls: Floats, clearance: float
) -> bool:
    """Settles one more node, if any is left that has a route."""
    while True:
        cost, best, end = math.inf, -1, -1
        for node in range(search.settled, search.found):
            if nodes[node].cost < cost:
                cost, best = nodes[node].cost, node
        for other in range(2 * len(walls)):
            if waiting[other] < cost:
                cost, end = waiting[other], other
        if end < 0:
            break
        _add_ring(search, nodes, waiting, end, walls, clearance)
    if best < 0:
        return False
    first, chosen = nodes[search.settled], nodes[best]
    first.place, chosen.place = chosen.place, first.place
    first.outward, chosen.outward = chosen.outward, first.outward
    first.cost, chosen.cost = chosen.cost, first.cost
    search.settled += 1
    for node in range(search.settled, search.found):
        _relax(nodes[node], first, walls, clearance)
    return True


@borrowing_kernel
def detour(
    start: complex, search: Any, nodes: Records, waiting: Floats, walls: Floats, clearance: float
) -> tuple[complex, bool]:
    """As `routes.route`, where the straight line is not clear."""
    best, shortest, index = search.target - start, math.inf, 0
    while index < search.settled or _settle_next(search, nodes, waiting, walls, clearance):
        node = nodes[index]
        if node.cost >= shortest:
            break
        index += 1
        leg = node.place - start
        total = length(leg) + node.cost
        is_shorter = total < shortest and length(leg) >= 1e-6
        if is_shorter and is_clear(start, node.place, walls, clearance):
            shortest, best = total, leg * (total / length(leg))
    return best, shortest < math.inf


@borrowing_kernel
def _is_same(walls: Floats, others: Floats) -> bool:
    same = True
    for wall in range(len(walls)):
        for column in range(5):
            same &= walls[wall, column] == others[wall, column]
    return same


@compiled
def find_routes(
    searches: Records,
    nodes: Records,
    waiting: Floats,
    searched: Floats,
    clearance: float,
    starts: Complexes,
    routes: Complexes,
    targets: Floats,
    walls: Floats,
    envs: Integers,
) -> None:
    """Sets these envs' `routes`. A search is kept until its target or its walls change."""
    kept = 0
    for env in envs:
        start, target, used = starts[env], vector(targets, env), in_use(walls[env])
        routes[env] = target - start
        if is_clear(start, target, used, clearance):
            continue
        # The rows of a recorded episode all share one search.
        if searches[kept].target != target or not _is_same(searched[kept], walls[env]):
            kept = env
            if searches[env].target != target or not _is_same(searched[env], walls[env]):
                for wall in range(walls.shape[1]):
                    for column in range(5):
                        searched[env, wall, column] = walls[env, wall, column]
                begin(searches[env], waiting[env], target, used, clearance)
        routes[env] = detour(start, searches[kept], nodes[kept], waiting[kept], used, clearance)[0]


@compiled
def _have_routes(
    searches: Records,
    nodes: Records,
    waiting: Floats,
    starts: Floats,
    target: complex,
    walls: Floats,
    clearance: float,
) -> Flags:
    found = np.ones(len(starts), np.bool_)
    begin(searches[0], waiting[0], target, walls, clearance)
    for index in range(len(starts)):
        start = vector(starts, index)
        if not is_clear(start, target, walls, clearance):
            found[index] = detour(start, searches[0], nodes[0], waiting[0], walls, clearance)[1]
    return found


def have_routes(starts: Floats, target: complex, walls: Floats, clearance: float) -> Flags:
    """Whether a route leads from each of `starts` to `target`."""
    return _have_routes(*new_searches(1, len(walls))[:3], starts, target, walls, clearance)
