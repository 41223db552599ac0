"""What was asked in a recorded episode, and how it ended, in words."""

from typing import Literal, NamedTuple

import numpy as np

from herding_env.config import Config
from herding_env.mdp.task import Task, task_of
from herding_env.recording.trajectory import Trajectory


class Outcome(NamedTuple):
    kind: Literal["success", "failure", "unfinished"]
    text: str


def aim_of(config: Config) -> str:
    """Empty if there is no dog, or nothing to achieve."""
    task = task_of(config)
    if not (config.dogs.count and task.goal_word):
        return ""
    # A subclass with a goal of its own must not be given its parent's sentence.
    author = next(kind for kind in type(task).__mro__ if {"aim", "at_goal"} & vars(kind).keys())
    return task.aim(config) if "aim" in vars(author) else Task.aim(task, config)


def outcome_of(run: Trajectory) -> Outcome | None:
    """None where there is no aim."""
    config, task, times = run.config, task_of(run.config), run.states.time
    if not aim_of(config):
        return None
    at_goal, succeeded, end = (
        run.info["is_penned"],
        run.info["is_success"][-1],
        f"t = {times[-1]:g}",
    )
    if np.any(task.has_failed(run.frames)):
        return Outcome("failure", f"Failed at {end}")
    if len(run.actions) < config.episode_steps and not (succeeded and task.ends_on_success):
        return Outcome("unfinished", f"Stopped at {end}, before the end")
    if not at_goal[-1]:
        return Outcome("failure", f"Failed: not {task.goal_word} at {end}")
    since = "throughout" if at_goal.all() else f"from t = {times[1:][~at_goal[:-1]][-1]:g}"
    if succeeded:
        return Outcome("success", f"Succeeded: {task.goal_word} {since}")
    return Outcome("failure", f"Failed: too late, {task.goal_word} only {since}")
