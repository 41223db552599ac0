"""What a task is, and the registry of tasks by name."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.config.task import TASKS, TaskConfig
from herding_env.mdp.plugin_names import summary_of
from herding_env.mdp.step import Step
from herding_env.scenery import Disc, Scenery
from herding_env.starts.disc import draw_disc_start
from herding_env.starts.start import Start


class Task(TaskConfig):
    """The `task` section of a config. A task subclasses it, with its settings and its rules.

    It must write `at_goal`, and may replace any other method. Its default observation and horizon
    are the defaults of those fields, and `rewards` has its default reward. Methods keep no state,
    so that they can also be applied to a recorded episode.
    """

    metrics: ClassVar[tuple[str, ...]] = ("success", "delivery_time", "effort")
    """What a benchmark shows, beside the return: metrics' names, or those of its own measures."""
    extra_metrics: ClassVar[tuple[str, ...]] = ()
    """What a sweep's jobs also store, in case it is asked for later."""
    objective: ClassVar[str] = "return"
    """The metric whose mean picks the best checkpoint. Higher is better, unless it says lower."""
    baseline: ClassVar[str | None] = None
    """The name of the policy that a benchmark compares with, unless told otherwise."""
    labels: ClassVar[Mapping[str, str]] = {}
    """The title of each of its own measures, for tables and pictures."""
    better: ClassVar[Mapping[str, str]] = {}
    """For those of its own measures that have a better way, "higher" or "lower"."""
    definitions: ClassVar[Mapping[str, str]] = {}
    """For those of its own measures that are metrics, a sentence that reports define them with."""
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """For the same, the least and the most that they can be. No interval reaches further."""
    goal_word: ClassVar[str] = "at the goal"
    """What a picture says of a flock that is at the goal. It is empty if there is no goal."""
    sheep_word: ClassVar[str] = "sheep"
    """What a picture calls one of the flock."""
    dog_word: ClassVar[str] = "dog"
    """Likewise one of the dogs."""
    curves: ClassVar[tuple[str, ...] | None] = None
    """What pictures plot after the measures in `labels`. None is the distance and the like."""
    target_word: ClassVar[str] = ""
    """What a picture's key calls the disc of `target_radius`. Without a word, none is drawn."""
    keeps_out: ClassVar[bool] = False
    """The sheep must stay out of their goals, and not go into them. `entities` tells the dogs."""
    ends_on_success: ClassVar[bool] = False
    revision: ClassVar[int] = 0
    """Raise it when the rules change, so that sweeps do not reuse earlier scores."""

    def aim(self, config: Config) -> str:
        """What is asked, in a sentence for pictures. By default, the class's docstring."""
        own = summary_of(self.extends or type(self))
        return own or f"The task '{self.kind}': be {self.goal_word} {self.when(config)}."

    def when(self, config: Config) -> str:
        """The end of an `aim`: by when the goal must be reached, and for how long."""
        horizon, hold = self.horizon, config.hold_steps * config.engine.control_period
        if hold >= horizon:
            return f"until t = {horizon:g}"
        if self.ends_on_success:
            return f"for a time of {hold:g}, by t = {horizon:g}" if hold else f"by t = {horizon:g}"
        return f"from t = {horizon - hold:g} to {horizon:g}" if hold else f"at t = {horizon:g}"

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

    def credit(self, step: Step) -> ArrayLike | None:
        """What each dog did for the task in this step, (envs, dogs), as a reward per unit of time.

        It is no part of the env's reward. `recurrent-ppo` adds it to each dog's, since a reward
        that a whole team shares says little of which dog earned it.
        """
        return None

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        """The start of one episode. By default it is drawn as the `start` section says.

        Args:
            config: The env's config.
            random: The source of every random number, so that a seed fixes the start.
            given: The reset options. They replace their parts of the result in any case. With
                a layout it also has the episode's `walls`, and any `flock_centre` that it chose.
        """
        return draw_disc_start(config, random, given)

    def move_target(self, step: Step) -> ArrayLike | None:
        """Where each env's target is after the coming step. None leaves it where it is."""
        return None

    def move_goals(self, step: Step) -> ArrayLike | None:
        """Likewise each sheep's goal, (envs, sheep, dimensions). Goals are part of the state, so
        they can hold how far a sheep has got in a sequence.
        """
        return None

    def target_stops(self) -> Sequence[Sequence[float]]:
        """The places that the target goes straight on to, which no wall may cut off."""
        return ()

    def scenery(self, step: Step) -> Iterable[Scenery]:
        """What pictures show of it: the same items, in the same order, at every step."""
        is_used = "task.target_radius" not in self.unused_in(step.config)
        if self.target_word and step.config.dogs.count and is_used:
            yield Disc(step.state.target, self.target_radius, self.target_word)

    def baseline_in(self, config: Config) -> str | None:
        """`baseline` or, without one, the rule `heuristic`, which is planar."""
        return self.baseline or ("heuristic" if config.dimensions == 2 else None)

    def check(self, config: Config) -> None:
        """Raises `ValueError` with the reason if the task cannot run under `config`."""
        if self.dimensions not in (None, config.dimensions):
            places = {2: "in a plane", 3: "in the air"}
            raise ValueError(
                f"the task '{self.kind}' is set {places[self.dimensions or 2]}, and the flock "
                f"model '{config.flock.model}' moves {places[config.dimensions]}"
            )


TaskType = TypeVar("TaskType", bound=Task)


def register_task(task: type[TaskType]) -> type[TaskType]:
    """Makes a task available as `task.kind`, under the default of its `kind` field."""
    if not issubclass(task, Task) or task.at_goal is Task.at_goal:
        raise TypeError(f"{task.__name__} must subclass Task, and have an `at_goal` method")
    if "kind" not in inspect.get_annotations(task):
        raise TypeError(f'{task.__name__} needs a field `kind: str = "name"`')
    TASKS.add(task.model_fields["kind"].default, task)
    return task


def replaced(task: Task, method: str) -> Any:
    """The task's method, or None if it is the idle one of `Task`, which a step need not call."""
    return None if getattr(type(task), method) is getattr(Task, method) else getattr(task, method)


def task_of(config: Config) -> Task:
    """`config.task`, with the type that it has once the config has been checked."""
    return cast(Task, config.task)
