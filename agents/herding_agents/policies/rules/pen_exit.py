"""The way out for a dog that is in the pen while the flock is not."""

import numpy as np

from herding_env.arrays import Complexes, Flags, Floats, Integers, as_complex
from herding_env.envs.batch import Batch
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import length
from herding_env.observations import DecodedObservation
from herding_env.terrain.geometry import is_inside
from herding_env.terrain.routes import RouteMap, fill_costs, route, route_map


@compiled
def _ways_out(
    dogs: Complexes, centres: Complexes, pen: Floats, routes: RouteMap, leaving: Flags
) -> Complexes:
    """The direction of each leaving dog's route to its flock. It also updates `leaving`."""
    ways, costs = np.zeros(dogs.shape, np.complex128), np.empty(len(routes.nodes))
    for env in range(len(dogs)):
        for dog in range(dogs.shape[1]):
            here, flock = dogs[env, dog], centres[env]
            is_in_pen = is_inside(here, pen)
            if (is_in_pen or leaving[env, dog]) and not is_inside(flock, pen):
                fill_costs(flock, routes, costs)
                way = route(here, flock, routes, costs)[0]
                ways[env, dog] = way * (1 / max(length(way), 1e-300))
                leaving[env, dog] = is_in_pen or way != flock - here
            else:
                leaving[env, dog] = False
    return ways


class PenExit:
    """Takes such a dog through the gate and round the pen, until its way to the flock is straight.

    Stopping at the gate would not do: the flock often lies beyond the pen, and draws the dog back.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch, terrain = batch, batch.config.terrain
        self._pen, self._routes = terrain.pen_corners(), route_map(terrain)
        self._leaving: Flags = np.zeros((0, batch.config.dogs.count), bool)

    def forget(self, envs: Integers) -> None:
        self._leaving[envs[envs < len(self._leaving)]] = False

    def steer(self, seen: DecodedObservation, force: Complexes) -> Complexes:
        """`force`, (envs, dogs), with that of each leaving dog replaced."""
        if self._leaving.shape != force.shape:
            self._leaving = np.zeros(force.shape, bool)
        # An observation has the target at 0, and the map has it where it is.
        targets = as_complex(self._batch.targets)[: len(force), None]
        dogs, centres = seen.dogs + targets, (seen.centre + targets).ravel()
        ways = _ways_out(dogs, centres, self._pen, self._routes, self._leaving)
        return np.where(self._leaving, ways * self._batch.config.dogs.max_acceleration, force)
