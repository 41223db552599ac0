"""Shortest routes that keep clear of walls, on a graph of points that ring each wall's ends."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from herding_env.arrays import Complexes, Floats
from herding_env.config.schema.terrain import Terrain
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length
from herding_env.terrain.geometry import (
    ends,
    is_far,
    nearest_wall,
    offset_to_segment,
    segments_cross,
)

RING_POINTS = 12
RING = np.exp(2j * np.pi * np.arange(RING_POINTS) / RING_POINTS)


class RouteMap(NamedTuple):
    walls: Floats
    clearance: float
    nodes: Complexes
    distances: Floats
    """The length of the shortest route between every two nodes."""


@kernel
def ring_radius(radius: Any, clearance: float) -> Any:
    """Wide enough that the chord between two neighbours keeps the clearance too."""
    return 1.001 * (radius + clearance) / math.cos(math.pi / RING_POINTS)


@kernel
def is_clear(start: complex, end: complex, walls: Floats, clearance: float) -> bool:
    """Whether a straight leg keeps its clearance. One that starts or ends nearer may stay so."""
    for wall in range(len(walls)):
        first, last = ends(walls, wall)
        if segments_cross(start, end, first, last):
            return False
    # Only now, since most legs that are tried cross a wall, and that is quicker to see.
    for wall in range(len(walls)):
        if is_far(start, end, walls, wall, clearance):
            continue
        first, last = ends(walls, wall)
        passing = min(
            length(offset_to_segment(first, start, end)),
            length(offset_to_segment(last, start, end)),
        )
        needed = walls[wall, 4] + clearance
        if passing < needed:
            needed = min(needed, length(offset_to_segment(start, first, last)))
            needed = min(needed, length(offset_to_segment(end, first, last)))
            if passing < 0.999 * needed:
                return False
    return True


@kernel
def fill_costs(target: complex, routes: RouteMap, costs: Floats) -> None:
    """Sets `costs` to the length of the route from each node to `target`."""
    costs[:] = math.inf
    for last in range(len(routes.nodes)):
        if is_clear(routes.nodes[last], target, routes.walls, routes.clearance):
            leg = length(target - routes.nodes[last])
            for node in range(len(costs)):
                costs[node] = min(costs[node], routes.distances[last, node] + leg)


@kernel
def route(start: complex, target: complex, routes: RouteMap, costs: Floats) -> tuple[complex, bool]:
    """A vector along the route's first leg, as long as the whole route, and whether one exists.

    Where there is none, it is the straight line.
    """
    best, found = target - start, is_clear(start, target, routes.walls, routes.clearance)
    if found:
        return best, True
    shortest = math.inf
    for node in range(len(routes.nodes)):
        leg = routes.nodes[node] - start
        total = length(leg) + costs[node]
        if total >= shortest or length(leg) < 1e-6:
            continue
        if is_clear(start, routes.nodes[node], routes.walls, routes.clearance):
            shortest, best, found = total, leg * (total / length(leg)), True
    return best, found


@compiled
def can_reach(start: complex, target: complex, routes: RouteMap) -> bool:
    costs = np.empty(len(routes.nodes))
    fill_costs(target, routes, costs)
    return route(start, target, routes, costs)[1]


@compiled
def is_open(start: complex, end: complex, walls: Floats) -> bool:
    """Whether the straight line between two points meets no wall."""
    return is_clear(start, end, walls, 0.0)


@compiled
def wall_gaps(points: Floats, walls: Floats) -> Floats:
    """Each point's distance from the nearest wall, negative inside it."""
    gaps = np.empty(len(points))
    for point in range(len(points)):
        gaps[point] = nearest_wall(complex(points[point, 0], points[point, 1]), walls)[0]
    return gaps


@compiled
def _leg_lengths(nodes: Complexes, walls: Floats, clearance: float) -> Floats:
    legs = np.full((len(nodes), len(nodes)), math.inf)
    for start in range(len(nodes)):
        for end in range(start):
            if is_clear(nodes[start], nodes[end], walls, clearance):
                legs[start, end] = length(nodes[end] - nodes[start])
    return legs


@functools.lru_cache(maxsize=8)
def route_map(terrain: Terrain) -> RouteMap:
    """Of the fixed walls. It is slow to make, and then serves every env and every target."""
    walls = terrain.walls()
    if not len(walls):
        return RouteMap(walls, terrain.clearance, np.zeros(0, np.complex128), np.zeros((0, 0)))
    from scipy.sparse.csgraph import shortest_path  # Slow to import, and seldom needed.

    wall_ends = np.unique(np.concatenate([walls[:, [0, 1, 4]], walls[:, 2:]]), axis=0)
    radii = ring_radius(wall_ends[:, 2:], terrain.clearance)
    nodes = (wall_ends[:, :1] + 1j * wall_ends[:, 1:2] + radii * RING).ravel()
    nodes = nodes[wall_gaps(np.column_stack([nodes.real, nodes.imag]), walls) >= terrain.clearance]
    distances = shortest_path(_leg_lengths(nodes, walls, terrain.clearance), directed=False)
    return RouteMap(walls, terrain.clearance, nodes, np.ascontiguousarray(distances))
