"""The task `shed`: take the marked sheep to one goal, and the rest to another."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from herding_env.arrays import Flags, Floats, as_complex
from herding_env.config import Config
from herding_env.config.schema.fields import Fraction, NonNegative, Positive
from herding_env.mdp.rewards import register_reward
from herding_env.mdp.step import Step
from herding_env.mdp.task import Task, register_task
from herding_env.scenery import Disc, Marks, Scenery
from herding_env.starts.disc import check_disc, draw_disc_start
from herding_env.starts.start import Start, polar
from herding_env.state import State


def _distances(state: State) -> Floats:
    """(envs, sheep): from each to its goal."""
    return np.abs(as_complex(state.sheep_positions - state.goals))


def _is_marked(state: State) -> Flags:
    return np.asarray((state.goals != state.target[:, None]).any(axis=2))


def _mean_of_both_kinds(values: Floats, state: State) -> Floats:
    """The few marked sheep count as much as all the rest."""
    kinds = _is_marked(state), ~_is_marked(state)
    return np.asarray(sum((values * k).sum(axis=1) / k.sum(axis=1).clip(1) for k in kinds) / 2)


@register_reward
def shedding(step: Step) -> ArrayLike:
    """Reward for the speed at which the marked sheep, and the rest, come nearer their goals."""
    radius, period = step.config.task.target_radius, step.config.engine.control_period
    before, now = (_distances(state).clip(radius) for state in (step.previous, step.state))
    return _mean_of_both_kinds(before - now, step.state) / (period * step.config.scale.sheep_speed)


@register_task
class Shed(Task):
    """Have the marked sheep in their goal, and all the others in the target's disc.

    The episode ends once that has lasted for `hold_time`.
    """

    rewards: ClassVar[Mapping[str, float]] = {"shedding": 0.5, "unfinished": 0.1}
    metrics = ("success", "delivery_time", "marked_home", "others_home", "effort")
    labels: ClassVar[Mapping[str, str]] = {
        "marked_home": "Marked sheep home",
        "others_home": "Other sheep home",
    }
    definitions: ClassVar[Mapping[str, str]] = {
        "marked_home": "The share of the marked sheep that are in their goal at the episode's end.",
        "others_home": "The share of the other sheep that are in theirs.",
    }
    better: ClassVar[Mapping[str, str]] = dict.fromkeys(labels, "higher")
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = dict.fromkeys(labels, (0, 1))
    baseline = "reflex"
    varied_keys = ("task.marked",)
    curves = ()
    goal_word = "shed"
    target_word = "goal of the other sheep"
    ends_on_success = True
    dimensions = 2

    kind: str = "shed"
    """The task, which may add keys of its own to this section."""
    observation: str = "entities"
    """What a policy sees. Of the shipped observations, only entities tells which are marked."""
    hold_time: NonNegative = 20.0
    """Success is to have every sheep in its goal for this long."""
    target_radius: Positive = 70.0
    """The radius of both goals."""
    marked: Annotated[Fraction, Field(le=0.5)] = 0.2
    """The share of the sheep that are marked, and at least one."""
    goal_gap: Positive = 280.0
    """From the target to the marked sheep's goal, which lies beyond the flock."""

    def aim(self, config: Config) -> str:
        return f"Have the marked sheep in one goal, and the rest in the other, {self.when(config)}."

    def measure(self, step: Step) -> Mapping[str, ArrayLike]:
        is_out, marked = _distances(step.state) > self.target_radius, _is_marked(step.state)
        return {
            name: 1 - (is_out & kind).sum(axis=1) / kind.sum(axis=1).clip(1)
            for name, kind in [("marked_home", marked), ("others_home", ~marked)]
        }

    def at_goal(self, step: Step) -> ArrayLike:
        return np.minimum(step.measures["marked_home"], step.measures["others_home"]) == 1  # type: ignore[no-any-return]

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        start, size = draw_disc_start(config, random, given), config.flock.size
        x, y = np.asarray(start.sheep).mean(axis=0) - start.target
        bearing = math.atan2(y, x) + random.uniform(-math.pi / 6, math.pi / 6)
        goals = np.tile(start.target, (size, 1))
        marked = random.permutation(size)[: max(round(self.marked * size), 1)]
        goals[marked] += polar(self.goal_gap, bearing)
        return start._replace(goals=goals)

    def scenery(self, step: Step) -> Iterable[Scenery]:
        marked = _is_marked(step.state)
        goal = step.state.goals[np.arange(len(marked)), marked.argmax(axis=1)]
        yield from super().scenery(step)
        yield Disc(goal, self.target_radius, "goal of the marked sheep", "marked")
        yield Marks(marked, "marked sheep", "marked")

    def check(self, config: Config) -> None:
        super().check(config)
        check_disc(config)
        if config.flock.size < 2:
            raise ValueError(f"the task '{self.kind}' needs a flock.size of at least 2")
        if self.goal_gap <= 2 * self.target_radius:
            raise ValueError("the goals would overlap; raise task.goal_gap above their diameter")
        if config.terrain.pen or config.terrain.torus:
            raise ValueError(f"the task '{self.kind}' can have no terrain.pen or terrain.torus")
