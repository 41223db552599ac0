"""A task that ends early."""

from typing import ClassVar

import numpy as np

from herding_env import Task, register_task


class Run(Task):
    """The first dog must reach x = `length`, from a start far north of the flock and at x < 0."""

    kind: str = "run"
    horizon: float = 30.0
    hold_time: float = 0.0
    length: float = 100.0

    ends_on_success: ClassVar = True
    metrics: ClassVar = ("success", "delivery_time", "path")
    labels: ClassVar = {"path": "Dog's path"}
    better: ClassVar = {"path": "lower"}
    definitions: ClassVar = {"path": "How far it ran."}
    rewards: ClassVar = {"effort": 1.0}

    def at_goal(self, step):
        return step.state.dog_positions[:, 0, 0] >= self.length

    def accumulate(self, step):
        moves = step.state.dog_positions - step.previous.dog_positions
        return {"path": np.linalg.norm(moves, axis=2).sum(axis=1)}

    def draw_start(self, config, random, given):
        start = super().draw_start(config, random, given)
        dog = [[-random.uniform(0, 200), 1000.0]]
        return start._replace(dogs=np.array(dog))


def run_config(**task):
    register_task(Run)
    return {"task": {"kind": "run", **task}, "flock": {"size": 3}}
