"""A flock's statistics, which every task has. In three dimensions they are as seen from above."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Floats, Integers, Records, read_only
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length, shortest
from herding_env.mdp.step import Packed
from herding_env.terrain.routes import RouteMap, fill_costs, route, route_map
from herding_env.terrain.search import find_routes, new_searches

# Vectors are complex numbers, x + iy.
STATISTICS = np.dtype(
    [
        ("centre", np.complex128),
        ("centre_velocity", np.complex128),
        ("farthest_offset", np.complex128),  # from the centre to the sheep farthest from it
        ("route", np.complex128),  # to the target: along the first leg, as long as the whole way
        ("distance", np.float64),  # from the centre straight to the target
        ("dispersion", np.float64),  # the mean squared distance of the sheep from the centre
        ("farthest", np.float64),
        ("dog_distance", np.float64),  # from the centre to the farthest dog
        ("last_route_length", np.float64),  # before the step
        ("sheep_seen", np.int64),
        ("penned", np.bool_),  # at the task's goal, which is for the task to say
    ],
    align=True,
)


@kernel
def offset(points: Floats, index: int, origin: complex, torus: float) -> complex:
    """From `origin` to a point, the short way."""
    return complex(
        shortest(points[index, 0] - origin.real, torus),
        shortest(points[index, 1] - origin.imag, torus),
    )


@kernel
def _mean(points: Floats, near: complex, torus: float) -> complex:
    total = 0j
    for point in range(len(points)):
        total += offset(points, point, near, torus)
    mean = near + total * (1 / len(points))
    return complex(shortest(mean.real, torus), shortest(mean.imag, torus))


@kernel
def centre_of(sheep: Floats, torus: float) -> complex:
    """On a torus, the circular mean says which copy of each sheep belongs to the flock."""
    if not torus:
        return _mean(sheep, 0j, 0.0)
    turn, along_x, along_y = 2 * math.pi / torus, 0j, 0j
    for index in range(len(sheep)):
        x, y = sheep[index, 0], sheep[index, 1]
        along_x += complex(math.cos(turn * x), math.sin(turn * x))
        along_y += complex(math.cos(turn * y), math.sin(turn * y))
    near = complex(math.atan2(along_x.imag, along_x.real), math.atan2(along_y.imag, along_y.real))
    return _mean(sheep, near * (1 / turn), torus)


@kernel
def _measure_spread(sheep: Floats, torus: float, flock: Any) -> None:
    total, largest, farthest = 0.0, 0.0, 0j
    for index in range(len(sheep)):
        spoke = offset(sheep, index, flock.centre, torus)
        squared = spoke.real**2 + spoke.imag**2
        total += squared
        if squared > largest:
            largest, farthest = squared, spoke
    # Hidden sheep stand on the centre, and must not make the flock look tighter.
    flock.dispersion = total / max(flock.sheep_seen, 1)
    flock.farthest_offset = farthest
    flock.farthest = math.sqrt(largest)


@compiled
def _measure(
    statistics: Records,
    size: int,
    torus: float,
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    envs: Integers,
) -> None:
    for env in envs:
        flock, sheep = statistics[env], positions[env][:size]
        flock.centre = centre_of(sheep, torus)
        flock.centre_velocity = _mean(velocities[env][:size], 0j, 0.0)
        _measure_spread(sheep, torus, flock)
        flock.route = offset(targets, env, flock.centre, torus)
        flock.distance = length(flock.route)
        flock.dog_distance = 0.0
        for dog in range(size, positions.shape[1]):
            distance = length(offset(positions[env], dog, flock.centre, torus))
            flock.dog_distance = max(flock.dog_distance, distance)


@compiled
def _find_routes(
    statistics: Records, routes: RouteMap, known: Floats, targets: Floats, envs: Integers
) -> None:
    """A row of `known` is a target and the costs of reaching it, kept until that target moves."""
    for env in envs:
        x, y, costs = targets[env, 0], targets[env, 1], known[env, 2:]
        if known[env, 0] != x or known[env, 1] != y:
            known[env, 0], known[env, 1] = x, y
            fill_costs(complex(x, y), routes, costs)
        statistics[env].route = route(statistics[env].centre, complex(x, y), routes, costs)[0]


class FlockStatistics:
    """Keeps `records`: the `STATISTICS` of each of `count` envs."""

    def __init__(self, config: Config, count: int) -> None:
        self.records = records = np.zeros(count, STATISTICS)
        records["sheep_seen"] = config.flock.size
        self._measure = BoundCall(_measure, records, config.flock.size, config.terrain.torus)
        self._find_routes = self._search_routes = None
        if config.terrain.layout:
            searches = new_searches(count, config.terrain.max_pieces)
            rules = *searches, config.terrain.clearance
            self._search_routes = BoundCall(
                find_routes, *rules, records["centre"], records["route"]
            )
        elif config.terrain.has_walls:
            routes = route_map(config.terrain)
            known = np.full((count, 2 + len(routes.nodes)), np.nan)
            self._find_routes = BoundCall(_find_routes, records, routes, known)

    def update(self, packed: Packed, envs: Integers) -> None:
        positions, velocities, targets = packed[:3]
        self._measure.run_on(positions, velocities, targets, envs)
        if self._find_routes:
            self._find_routes.run_on(targets, envs)
        elif self._search_routes:
            self._search_routes.run_on(targets, packed.walls, envs)

    def by_name(self) -> dict[str, NDArray[Any]]:
        """Read-only views that follow the records. A vector has a last axis of x and y."""
        views = {name: read_only(self.records[name]) for name in STATISTICS.names or ()}
        views["is_penned"] = views.pop("penned")
        return {
            name: view[:, None].view(np.float64) if view.dtype.kind == "c" else view
            for name, view in views.items()
        }
