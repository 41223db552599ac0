"""The task `fly`: a flock in flight, which is only watched."""

import numpy as np
from numpy.typing import ArrayLike

from herding_env.mdp.airborne import Airborne
from herding_env.mdp.step import Step
from herding_env.mdp.task import register_task


@register_task
class Fly(Airborne):
    """A flock in three dimensions, with no goal."""

    metrics = ("effort",)
    goal_word = ""

    kind: str = "fly"
    """The task, which may add keys of its own to this section."""

    def at_goal(self, step: Step) -> ArrayLike:
        return np.zeros(len(step.actions), bool)

    def unused_keys(self) -> dict[str, str]:
        goal = "task.target_radius", "task.pen_radius", "task.hold_time", "reward.penned"
        why = f"task.kind is '{self.kind}', which has no goal"
        return super().unused_keys() | dict.fromkeys(goal, why)
