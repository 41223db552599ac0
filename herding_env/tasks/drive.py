"""The task `drive`: bring the flock to the target, and hold it there."""

from collections.abc import Mapping
from typing import ClassVar

from numpy.typing import ArrayLike

from herding_env.config import Config
from herding_env.config.rewards import RewardWeights
from herding_env.tasks.starts import check_disc
from herding_env.tasks.step import Step
from herding_env.tasks.task import Task, register_task


@register_task
class Drive(Task):
    """Pen the flock: its centre near the target and no sheep astray, or all inside a fenced pen.

    The episode runs on after success, since holding the flock is half of the task.
    """

    rewards: ClassVar[Mapping[str, float]] = {
        term: field.default for term, field in RewardWeights.model_fields.items()
    }
    metrics = (
        "success",
        "delivery_time",
        "arrival_time",
        "hold_error",
        "dispersion",
        "farthest_sheep",
        "effort",
    )
    goal_word = "penned"

    kind: str = "drive"
    """The task, which may add keys of its own to this section."""

    def at_goal(self, step: Step) -> ArrayLike:
        return step.measures["in_pen"]

    def check(self, config: Config) -> None:
        check_disc(config)
