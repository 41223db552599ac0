"""What a task is, and the register of tasks by name."""

from collections.abc import Mapping
from typing import ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.config.task import TASKS, TaskConfig
from herding_env.tasks.starts import Start, draw_disc_start
from herding_env.tasks.step import Step


class Task(TaskConfig):
    """The `task` section of a config. A task subclasses it, with its settings and its rules.

    It must write `at_goal`, and may replace any other method. Its default observation and horizon
    are the defaults of those fields, and `rewards` has its default reward. Methods keep no state,
    so that they can also be applied to a recorded episode.
    """

    metrics: ClassVar[tuple[str, ...]] = ("success", "delivery_time", "effort")
    """What a benchmark shows, beside the return: metrics' names, or those of its own measures."""
    labels: ClassVar[Mapping[str, str]] = {}
    """The title of each of its own measures, for tables and pictures."""
    better: ClassVar[Mapping[str, str]] = {}
    """For those of its own measures that have a better way, "higher" or "lower"."""
    definitions: ClassVar[Mapping[str, str]] = {}
    """For those of its own measures that are metrics, a sentence that reports define them with."""
    goal_word: ClassVar[str] = "at the goal"
    """What a picture says of a flock that is at the goal."""
    target_word: ClassVar[str] = "target"
    """What a picture's key calls the disc of `target_radius`."""
    ends_on_success: ClassVar[bool] = False

    def at_goal(self, step: Step) -> ArrayLike:
        """Whether each env is at its goal now. Success is to stay there for `hold_time`."""
        raise NotImplementedError

    def has_failed(self, step: Step) -> ArrayLike | None:
        """Whether each env's episode ends here, without success. None is never."""
        return None

    def measure(self, step: Step) -> Mapping[str, ArrayLike]:
        """Its own measures, (envs,) each, which join `step.measures` and the env's `info`."""
        return {}

    def accumulate(self, step: Step) -> Mapping[str, ArrayLike]:
        """What this step adds to each measure that is a total over the episode, such as a path."""
        return {}

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        """The start of one episode. By default it is drawn as the `start` section says.

        Args:
            config: The env's config.
            random: The source of every random number, so that a seed fixes the start.
            given: The reset options. They replace their parts of the result in any case.
        """
        return draw_disc_start(config, random, given)

    def check(self, config: Config) -> None:
        """Raises `ValueError` with the reason if the task cannot run under `config`."""


TaskType = TypeVar("TaskType", bound=Task)


def register_task(task: type[TaskType]) -> type[TaskType]:
    """Makes a task available as `task.kind`, under the default of its `kind` field."""
    if not issubclass(task, Task) or task.at_goal is Task.at_goal:
        raise TypeError(f"{task.__name__} must subclass Task, and have an `at_goal` method")
    if "kind" not in vars(task).get("__annotations__", {}):
        raise TypeError(f'{task.__name__} needs a field `kind: str = "name"`')
    TASKS.add(task.model_fields["kind"].default, task)
    return task


def task_of(config: Config) -> Task:
    """`config.task`, with the type that it has once the config has been checked."""
    return cast(Task, config.task)
