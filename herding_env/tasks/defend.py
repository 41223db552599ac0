"""The task `defend`: keep every sheep out of a zone."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from herding_env.arrays import Floats, as_complex
from herding_env.config import Config
from herding_env.config.schema.fields import LARGEST, Count, Distances, NonNegative, Positive
from herding_env.mdp.credit import goal_distances
from herding_env.mdp.rewards import register_reward
from herding_env.mdp.step import Step
from herding_env.mdp.task import Task, register_task
from herding_env.metrics import EpisodeCurves, register_metric
from herding_env.scenery import Disc, Marks, Scenery
from herding_env.starts.start import (
    Start,
    outside_walls,
    polar,
    unused_start_keys,
    with_listed_animals,
)

# In radians, how far a sheep may start from its group's bearing.
_GROUP_SPREAD = 0.2


def _gaps(step: Step) -> Floats:
    """(envs, sheep): how far each is outside the zone. Inside it, that is negative."""
    distances = np.abs(as_complex(step.state.sheep_positions - step.state.target[:, None]))
    return np.where(step.state.present, distances - step.config.task.target_radius, math.inf)


@register_reward
def encroaching(step: Step) -> ArrayLike:
    """Penalty that grows to 1 over the nearest sheep's last half `scale.length` to the zone."""
    return np.asarray((2 * step.measures["margin"] / step.config.scale.length).clip(0, 1) - 1)


@register_reward
def turning_back(step: Step) -> ArrayLike:
    """Reward for the fall in the sum of exp(−gap/30), over the sheep's gaps to the zone."""
    config, present = step.config, step.state.present
    gaps = (np.array(goal_distances(step)) - config.task.target_radius) / config.scale.length
    before, now = (np.exp(-gaps / 0.3) * present).sum(axis=2)
    return np.asarray((before - now) / config.engine.control_period)


@register_metric(over_time=None, statistic="median", better="higher", bounds=(0, "horizon"))
def time_defended(curves: EpisodeCurves) -> Floats:
    """When the first sheep enters the zone. If none does, this is the horizon."""
    return curves.first_time(~curves.penned)


@register_metric(over_time=None, better="higher")
def least_margin(curves: EpisodeCurves) -> Floats:
    """The least distance of any sheep from the zone, over the whole episode."""
    return curves.over_time("margin", "min")


@register_task
class Defend(Task):
    """Keep every sheep out of a disc round the target until the horizon. One that enters ends it.

    What draws the sheep there is a setting of their model, such as `flock.lure` for boids.
    """

    rewards: ClassVar[Mapping[str, float]] = {"penned": 0.2, "encroaching": 0.1}
    metrics = ("success", "time_defended", "least_margin", "effort")
    labels: ClassVar[Mapping[str, str]] = {"margin": "Nearest sheep to the zone"}
    better: ClassVar[Mapping[str, str]] = {"margin": "higher"}
    baseline = "reflex"
    varied_keys = ("flock.size", "task.sides")
    curves = ()
    goal_word = "clear"
    keeps_out = True
    dimensions = 2

    kind: str = "defend"
    """The task, which may add keys of its own to this section."""
    horizon: Positive = 600.0
    """How long the zone must be kept clear."""
    observation: str = "entities"
    """What a policy sees: entities, local, centre, summary, full, or a registered name."""
    hold_time: NonNegative = LARGEST
    """Success needs the zone to be clear throughout, whatever this is."""
    target_radius: Positive = 80.0
    """The radius of the zone."""
    sides: Annotated[Count, Field(le=100)] = 3
    """How many directions the sheep come from."""
    start_distance: Distances = (220.0, 300.0)
    """From the target to each sheep at the start. The dogs start halfway to the zone's edge."""

    def aim(self, config: Config) -> str:
        return f"Keep every sheep out of the zone {self.when(config)}."

    def measure(self, step: Step) -> Mapping[str, ArrayLike]:
        return {"margin": _gaps(step).min(axis=1)}

    def at_goal(self, step: Step) -> ArrayLike:
        return step.measures["margin"] >= 0

    def has_failed(self, step: Step) -> ArrayLike:
        return step.measures["margin"] < 0

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        def sheep(count: int) -> Floats:
            angles = np.resize(bearings, count) + _GROUP_SPREAD * random.uniform(-1, 1, count)
            return target + polar(random.uniform(*self.start_distance, count), angles)

        target: Floats = np.array(given.get("target", config.start.target))
        shares = (np.arange(self.sides) + random.uniform(0, 0.5, self.sides)) / self.sides
        bearings = 2 * math.pi * (shares + random.random())
        posts = np.linspace(0, 2 * math.pi, config.dogs.count, endpoint=False)
        dogs = target + polar(self.target_radius / 2, posts)
        drawn = Start(outside_walls(sheep, config.flock.size, config, given), dogs, target)
        return with_listed_animals(drawn, config)

    def scenery(self, step: Step) -> Iterable[Scenery]:
        yield Disc(step.state.target, self.target_radius, "zone to keep clear", "keep_out")
        yield Marks(_gaps(step) < 0, "sheep in the zone", "keep_out")

    def check(self, config: Config) -> None:
        super().check(config)
        if config.start.sheep is None and self.start_distance[0] <= self.target_radius:
            raise ValueError("sheep would start in the zone; raise task.start_distance")
        if config.terrain.pen or config.terrain.torus:
            raise ValueError(f"the task '{self.kind}' can have no terrain.pen or terrain.torus")

    def unused_keys(self) -> dict[str, str]:
        why = f"task.kind is '{self.kind}', which fails as soon as one sheep is in the zone"
        unused = dict.fromkeys(["task.hold_time", "task.pen_radius"], why)
        return unused | unused_start_keys(self.kind, "task.start_distance")
