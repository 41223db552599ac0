"""The task `deliver`: bring the centre of a scattered flock to the target (Strömbom, 2014)."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.config.fields import NonNegative, Range
from herding_env.tasks.own_starts import check_planar, unused_start_keys, with_listed_animals
from herding_env.tasks.starts import Start
from herding_env.tasks.step import Step
from herding_env.tasks.task import Task, register_task


@register_task
class Deliver(Task):
    """Bring the flock's centre within `target_radius` of the target. That ends the episode."""

    rewards: ClassVar[Mapping[str, float]] = {
        "distance": 0.03,
        "progress": 0.05,
        "dog_away": 0.1,
        "unfinished": 0.01,
    }
    metrics = ("success", "delivery_time", "farthest_sheep")
    ends_on_success = True

    kind: str = "deliver"
    """The task, which may add keys of its own to this section."""
    hold_time: NonNegative = 0.0
    """Success is a centre that has been at the target for this long. With 0, one moment will do."""
    sheep_square: Range = (75.0, 150.0)
    """The range of each coordinate of a sheep at the start, counted from the target."""
    dog_square: Range = (0.0, 75.0)
    """The same for a dog."""

    def at_goal(self, step: Step) -> ArrayLike:
        return step.measures["distance"] <= self.target_radius

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        target = np.array(given.get("target", config.start.target))
        sheep = target + random.uniform(*self.sheep_square, (config.flock.size, 2))
        dogs = target + random.uniform(*self.dog_square, (config.dogs.count, 2))
        return with_listed_animals(Start(sheep, dogs, target), config)

    def check(self, config: Config) -> None:
        check_planar(config)

    def unused_keys(self) -> dict[str, str]:
        why = f"task.kind is '{self.kind}', which judges the flock by its centre alone"
        return {"task.pen_radius": why, **unused_start_keys(self.kind, "task.sheep_square")}
