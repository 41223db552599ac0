"""Each objective as a smooth cost, and how a candidate is improved under it."""

import math
from typing import NamedTuple

import numpy as np

from herding_agents.planning.guesses import stretch, withdrawal
from herding_agents.planning.model.cost import CostWeights
from herding_agents.planning.model.model import Model
from herding_agents.planning.model.physics import Physics
from herding_agents.planning.settings import MAX_STEPS, PlanSettings
from herding_env import Config
from herding_env.arrays import Complexes


class Candidate(NamedTuple):
    origin: str
    """The warm start that it grew from."""
    waypoints: Complexes
    expected: float = math.inf
    """The objective, as the copy of the model expects it."""


class Fastest:
    """The delivery time.

    For a trial time T the cost is the distance at T, and stray sheep from then on. How far the
    flock falls short or overshoots gives the next T.
    """

    def __init__(self, config: Config, physics: Physics) -> None:
        self._config, self._physics = config, physics
        # Long enough for the dogs to get out of range, and for the flock to come to rest.
        leaving = 2 * physics.repulsion_range / physics.dog_step
        self._rest = min(math.ceil(leaving + 2 / max(physics.friction, 0.05) / physics.period), 500)

    def steps(self, value: float) -> int:
        """How many steps matter in an episode whose objective has this value."""
        return self._within(value / self._physics.period)

    def candidate(self, origin: str, waypoints: Complexes) -> Candidate:
        return Candidate(origin, withdrawal(waypoints, self._rest, self._physics))

    def improve(self, old: Candidate, model: Model, iterations: int, caution: float) -> Candidate:
        """`caution` weighs strays on the way, so that a rough search leaves a margin."""
        steps, radius = len(old.waypoints) - self._rest, self._config.task.target_radius
        after = np.arange(len(old.waypoints)) >= steps - 1
        distance = np.where(after, 0.2 / self._rest, 0.0)
        distance[steps - 1] = 1.0
        strays, none = np.where(after, 0.3, caution), np.zeros(len(after))
        pen = self._config.pen_radius * (0.985 - 2 * caution)
        dog_radius = pen + 2 * self._physics.repulsion_range
        cost = CostWeights(distance, strays, none, pen, dog_radius, none)
        _, waypoints = model.descend(old.waypoints, cost, iterations)

        sheep = model.forecast(waypoints).sheep[steps - 1 :]
        distance_left = abs(sheep[0].mean() - model.target)
        astray = np.abs(sheep - sheep.mean(axis=1, keepdims=True)).max() - self._config.pen_radius
        speed = max(abs(model.centre - model.target) - distance_left, radius) / steps
        arrival = steps + (distance_left - radius + 0.3 * max(astray, 0)) / speed
        return Candidate(old.origin, waypoints, arrival * self._physics.period)

    def next_try(self, last: Candidate, achieved: float) -> Candidate:
        """Aims for the time that `last` expects, and always for less than has been achieved."""
        steps = len(last.waypoints) - self._rest
        wanted = min(self.steps(last.expected), 2 * steps, max(self.steps(achieved) - 1, 1))
        waypoints = stretch(last.waypoints[:steps], wanted), last.waypoints[steps:]
        return last._replace(waypoints=np.concatenate(waypoints))

    def _within(self, steps: float) -> int:
        return min(max(math.ceil(steps - 1e-6), 1), self._config.episode_steps, MAX_STEPS)


class Weighted:
    """The final distance, the final dispersion and the effort, at a fixed time."""

    def __init__(self, config: Config, settings: PlanSettings) -> None:
        self._settings, self._steps = settings, settings.duration_steps(config)
        self._price = settings.price_of_action(config)

    def steps(self, value: float) -> int:
        return self._steps

    def candidate(self, origin: str, waypoints: Complexes) -> Candidate:
        return Candidate(origin, waypoints)

    def improve(self, old: Candidate, model: Model, iterations: int, caution: float) -> Candidate:
        settings, each = self._settings, np.ones(self._steps)
        last = np.append(np.zeros(self._steps - 1), 1.0)
        cost = CostWeights(
            distance=settings.distance_weight * last,
            strays=0 * each,
            dispersion=settings.dispersion_weight * last,
            pen_radius=math.inf,
            dog_radius=math.inf,
            effort=self._price * each,
            softness=0.1,
        )
        value, waypoints = model.descend(old.waypoints, cost, iterations)
        return Candidate(old.origin, waypoints, value)

    def next_try(self, last: Candidate, achieved: float) -> Candidate:
        return last
