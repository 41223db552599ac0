"""The task `deliver`: collect a scattered flock, and bring it to the target (Strömbom, 2014)."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Flags, Floats
from herding_env.config import Config
from herding_env.config.schema.fields import NonNegative, Positive, Range
from herding_env.mdp.moving_target import MovingTarget
from herding_env.mdp.step import Step
from herding_env.mdp.task import register_task
from herding_env.metrics import EpisodeCurves, register_metric
from herding_env.starts.start import Start, outside_walls, unused_start_keys, with_listed_animals


@register_metric(over_time=None, statistic="share", better="higher", is_headline=False)
def centre_delivered(curves: EpisodeCurves) -> Flags:
    """The share of episodes in which the flock's centre reaches the target, even if the flock is
    split. That is the criterion of Strömbom and others.
    """
    return np.asarray((curves.distance <= curves.config.task.target_radius).any(axis=1))


def _together_radius(step: Step) -> float:
    config = step.config
    given: float | None = dict(config.task)["together_radius"]
    return given or config.flock.together_radius() or config.pen_radius


@register_task
class Deliver(MovingTarget):
    """Have the flock together, its centre within `target_radius` of the target. That ends it."""

    rewards: ClassVar[Mapping[str, float]] = {
        "distance": 0.03,
        "progress": 0.05,
        "dog_away": 0.1,
        "unfinished": 0.01,
    }
    metrics = ("success", "delivery_time", "centre_delivered", "farthest_sheep")
    baseline = "strombom"
    goal_word = "delivered"
    target_word = "target"
    ends_on_success = True
    dimensions = 2
    revision = 1

    kind: str = "deliver"
    """The task, which may add keys of its own to this section."""
    hold_time: NonNegative = 0.0
    """Success is a flock that has been at the target for this long. With 0, one moment will do."""
    together_radius: Positive | None = None
    """Every sheep of a delivered flock is this near its centre. Unset: as the flock model says."""
    sheep_square: Range = (75.0, 150.0)
    """The range of each coordinate of a sheep at the start, counted from the target."""
    dog_square: Range = (0.0, 75.0)
    """The same for a dog."""

    def aim(self, config: Config) -> str:
        return f"Have the flock together at the target {self.when(config)}."

    def at_goal(self, step: Step) -> ArrayLike:
        is_together = step.measures["farthest"] <= step.constant(_together_radius)
        return np.logical_and(step.measures["distance"] <= self.target_radius, is_together)

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        def scatter(square: tuple[float, float], count: int) -> Floats:
            return outside_walls(
                lambda n: target + random.uniform(*square, (n, 2)), count, config, given
            )

        target: Floats = np.array(given.get("target", config.start.target))
        sheep = scatter(self.sheep_square, config.flock.size)
        dogs = scatter(self.dog_square, config.dogs.count)
        return with_listed_animals(Start(sheep, dogs, target), config)

    def unused_keys(self) -> dict[str, str]:
        why = f"task.kind is '{self.kind}', which judges the flock by task.together_radius"
        unused = super().unused_keys() | {"task.pen_radius": why}
        return unused | unused_start_keys(self.kind, "task.sheep_square")
