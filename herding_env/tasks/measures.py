"""A flock's statistics, which every task has. In three dimensions they are as seen from above."""

import math
from typing import Any

import numpy as np

from herding_env.arrays import Floats, Integers, Records
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length, shortest
from herding_env.terrain.geometry import is_inside
from herding_env.terrain.routes import RouteMap, fill_costs, route, route_map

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
        ("outside", np.float64),  # the share of the sheep outside a fenced pen
        ("in_pen", np.bool_),  # all sheep in a fenced pen, or else within both of the task's radii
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
def _measure_spread(sheep: Floats, torus: float, out: Any) -> None:
    total, largest, farthest = 0.0, 0.0, 0j
    for index in range(len(sheep)):
        spoke = offset(sheep, index, out.centre, torus)
        squared = spoke.real**2 + spoke.imag**2
        total += squared
        if squared > largest:
            largest, farthest = squared, spoke
    out.dispersion = total / len(sheep)
    out.farthest_offset = farthest
    out.farthest = math.sqrt(largest)


@compiled
def _measure(
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    size: int,
    torus: float,
    target_radius: float,
    pen_radius: float,
    pen: Floats,
    span: Integers,
    out: Records,
) -> None:
    for env in range(span[0], span[1]):
        own, sheep = out[env], positions[env][:size]
        own.centre = centre_of(sheep, torus)
        own.centre_velocity = _mean(velocities[env][:size], 0j, 0.0)
        _measure_spread(sheep, torus, own)
        own.route = offset(targets, env, own.centre, torus)
        own.distance = length(own.route)
        own.dog_distance = 0.0
        for dog in range(size, positions.shape[1]):
            distance = length(offset(positions[env], dog, own.centre, torus))
            own.dog_distance = max(own.dog_distance, distance)
        if len(pen):
            outside = 0
            for index in range(size):
                outside += not is_inside(complex(sheep[index, 0], sheep[index, 1]), pen)
            own.outside, own.in_pen = outside / size, outside == 0
        else:
            own.in_pen = own.distance <= target_radius and own.farthest <= pen_radius


@compiled
def _find_routes(
    targets: Floats, routes: RouteMap, known: Floats, span: Integers, out: Records
) -> None:
    """A row of `known` is a target and the costs of reaching it, kept until that target moves."""
    for env in range(span[0], span[1]):
        x, y, costs = targets[env, 0], targets[env, 1], known[env, 2:]
        if known[env, 0] != x or known[env, 1] != y:
            known[env, 0], known[env, 1] = x, y
            fill_costs(complex(x, y), routes, costs)
        out[env].route = route(out[env].centre, complex(x, y), routes, costs)[0]


def real_fields(statistics: Records) -> dict[str, Floats]:
    """A view of each number of the records, with a vector as a last axis of x and y."""
    names = [name for name in STATISTICS.names or () if name != "penned"]
    return {
        name: own[:, None].view(np.float64) if (own := statistics[name]).dtype.kind == "c" else own
        for name in names
    }


class FlockStatistics:
    """Measures these arrays as they change, into `values`: a `STATISTICS` record for each row.

    `positions` and `velocities` are (rows, sheep + dogs, dimensions).
    """

    def __init__(
        self, config: Config, positions: Floats, velocities: Floats, targets: Floats
    ) -> None:
        terrain, routes = config.terrain, route_map(config.terrain)
        self.values = np.zeros(len(positions), STATISTICS)
        rules = config.flock.size, terrain.torus, config.task.target_radius, config.pen_radius
        self._span = np.array([0, len(positions)])
        out = self._span, self.values
        arguments = positions, velocities, targets, *rules, terrain.pen_corners(), *out
        self._calls = [BoundCall(_measure, *arguments)]
        if terrain.has_walls:
            known = np.full((len(positions), 2 + len(routes.nodes)), np.nan)
            self._calls.append(BoundCall(_find_routes, targets, routes, known, *out))

    def update(self) -> None:
        for call in self._calls:
            call.run()

    def update_one(self, row: int) -> None:
        """For a batch in which only this row has changed."""
        self._span[:] = row, row + 1
        try:
            self.update()
        finally:
            self._span[:] = 0, len(self.values)
