"""What a plan is scored by in LAMMPS, and how a search improves a candidate under it."""

import math
from typing import NamedTuple

import numpy as np

from herding_agents.evaluation.metrics import score_trajectory
from herding_agents.planning.guesses import stretch, withdrawal
from herding_agents.planning.model.cost import CostWeights
from herding_agents.planning.model.model import Model
from herding_agents.planning.settings import MAX_STEPS, PlanSettings
from herding_env import Config, Trajectory
from herding_env.arrays import Complexes
from herding_env.flocks import DriverEvader
from herding_env.metrics import METRICS


class Candidate(NamedTuple):
    origin: str
    """The warm start that it grew from."""
    waypoints: Complexes
    expected: float = math.inf
    """The objective, as the copy of the model expects it. A warm start has none yet."""


class DeliveryTime:
    """For a trial time T its cost is the distance at T, and stray sheep from then on.

    How far the flock falls short or overshoots gives the next T.
    """

    name = METRICS["delivery_time"].label

    def __init__(self, config: Config) -> None:
        self._config = config

    def value(self, trajectory: Trajectory) -> float:
        return score_trajectory(trajectory, ["delivery_time"])["delivery_time"]

    def steps(self, value: float) -> int:
        """How many steps matter in an episode whose objective has this value."""
        steps = math.ceil(value / self._config.engine.control_period - 1e-6)
        return min(max(steps, 1), self._config.episode_steps, MAX_STEPS)

    def improve(
        self, old: Candidate, model: Model, iterations: int, caution: float, best: float
    ) -> Candidate:
        """`caution` weighs strays on the way, so that a rough search leaves a margin."""
        physics, radius = model.physics, self._config.task.target_radius
        # Long enough for the dogs to get out of range, and for the flock to come to rest.
        leaving = 2 * physics.repulsion_range / physics.dog_step
        rest = min(math.ceil(leaving + 2 / max(physics.friction, 0.05) / physics.period), 500)
        if math.isfinite(old.expected):  # Aims for that time, and always for less than the best.
            driving, resting = old.waypoints[:-rest], old.waypoints[-rest:]
            steps = min(self.steps(old.expected), 2 * len(driving), max(self.steps(best) - 1, 1))
            waypoints = np.concatenate([stretch(driving, steps), resting])
        else:
            steps, waypoints = len(old.waypoints), withdrawal(old.waypoints, rest, physics)

        after = np.arange(len(waypoints)) >= steps - 1
        distance = np.where(after, 0.2 / rest, 0.0)
        distance[steps - 1] = 1.0
        strays, none = np.where(after, 0.3, caution), np.zeros(len(after))
        pen = self._config.pen_radius * (0.985 - 2 * caution)
        cost = CostWeights(distance, strays, none, pen, pen + 2 * physics.repulsion_range, none)
        _, waypoints = model.descend(waypoints, cost, iterations)

        sheep = model.forecast(waypoints).sheep[steps - 1 :]
        distance_left = abs(sheep[0].mean() - model.target)
        astray = np.abs(sheep - sheep.mean(axis=1, keepdims=True)).max() - self._config.pen_radius
        speed = max(abs(model.centre - model.target) - distance_left, radius) / steps
        arrival = steps + (distance_left - radius + 0.3 * max(astray, 0)) / speed
        return Candidate(old.origin, waypoints, arrival * physics.period)


class WeightedSum:
    """The final distance, the final dispersion and the effort, at a fixed time."""

    name = "Weighted sum"

    def __init__(self, config: Config, settings: PlanSettings) -> None:
        self._settings, self._steps = settings, settings.duration_steps(config)
        most, period = config.dogs.max_acceleration, config.engine.control_period
        self._price_of_action = settings.effort_weight * most**2 * period

    def value(self, trajectory: Trajectory) -> float:
        final = trajectory.measures[self._steps]
        return float(
            self._settings.distance_weight * final["distance"]
            + self._settings.dispersion_weight * final["dispersion"]
            + self._price_of_action * np.square(trajectory.actions[: self._steps]).sum()
        )

    def steps(self, value: float) -> int:
        return self._steps

    def improve(
        self, old: Candidate, model: Model, iterations: int, caution: float, best: float
    ) -> Candidate:
        last = np.append(np.zeros(self._steps - 1), 1.0)
        cost = CostWeights(
            distance=self._settings.distance_weight * last,
            strays=np.zeros(self._steps),
            dispersion=self._settings.dispersion_weight * last,
            pen_radius=math.inf,
            dog_radius=math.inf,
            effort=np.full(self._steps, self._price_of_action),
            softness=0.1,
        )
        value, waypoints = model.descend(old.waypoints, cost, iterations)
        return Candidate(old.origin, waypoints, value)


def circling_time(trajectory: Trajectory) -> float:
    """∫|κ|dt until the evader arrives, or infinity if it never does."""
    config = trajectory.config
    arrived = trajectory.measures["distance"] <= config.task.target_radius
    kappas = trajectory.actions[: arrived.argmax(), 0, 0]
    return float(np.abs(kappas).sum() * config.engine.control_period) if arrived.any() else math.inf


class CirclingTime:
    name, value = "Circling time", staticmethod(circling_time)


Objective = DeliveryTime | WeightedSum | CirclingTime


def objective_of(config: Config, settings: PlanSettings) -> Objective:
    """Its `value` is that of an episode in LAMMPS, and less is better."""
    if isinstance(config.flock, DriverEvader):
        return CirclingTime()
    return DeliveryTime(config) if settings.objective == "time" else WeightedSum(config, settings)
