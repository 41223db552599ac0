"""What a metric is, and the built-in ones. A time that never came counts as the horizon."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.evaluation.curves import EpisodeCurves, OverTime
from herding_env import Step
from herding_env.arrays import Flags, Floats
from herding_env.tasks.step import checked_values

Statistic = Literal["mean", "median", "share"]
Better = Literal["higher", "lower"] | None


@dataclasses.dataclass(frozen=True)
class Metric:
    """One number for each episode, and how it is summed up and shown."""

    name: str
    label: str
    score: Callable[[EpisodeCurves], ArrayLike]
    statistic: Statistic = "mean"
    better: Better = None
    of_step: Callable[[Step], ArrayLike] | None = None
    """Gives the curve that `score` reads, unless the env's `info` has it."""
    is_headline: bool = True
    """Tables that are short of room show only these."""
    definition: str = ""
    """A sentence or two for reports. It may speak of the task's goal, hold time and horizon."""

    @property
    def curve(self) -> str:
        return f"metric {self.name}"

    def measure(self, step: Step, counted: Flags) -> Floats:
        """`of_step`, checked. Its value in a row that is not `counted` may be anything."""
        assert self.of_step is not None
        values = self.of_step(step)
        if isinstance(values, np.ndarray) and values.shape == counted.shape:
            values = np.where(counted, values, 0)
        return checked_values(f"the metric '{self.name}'", values, counted.shape).astype(float)


@dataclasses.dataclass(frozen=True, eq=False)
class Scorable(EpisodeCurves):
    """Curves that were recorded for these metrics."""

    metrics: dict[str, Metric]


def _during_hold(name: str, how: OverTime) -> Callable[[EpisodeCurves], Floats]:
    return lambda curves: curves.over_time(name, how, max(curves.config.hold_steps, 1))


def _delivery_time(curves: EpisodeCurves) -> Floats:
    return curves.first_time(curves.stays_at_goal())


def _arrival_time(curves: EpisodeCurves) -> Floats:
    return curves.first_time(curves.distance <= curves.config.task.target_radius)


def _split(curves: EpisodeCurves) -> Flags:
    """Whether a flock that had been together later had a sheep beyond the pen's radius."""
    together = curves.farthest <= curves.config.pen_radius
    return np.asarray((np.logical_or.accumulate(together, axis=1) & ~together).any(axis=1))


_cost = functools.partial(Metric, better="lower")
_detail = functools.partial(_cost, is_headline=False)
_AT_GOAL = "When the goal is reached for good. If it never is, this is the horizon."
BUILT_IN = (
    Metric(
        "success",
        "Success",
        lambda curves: curves.successes,
        "share",
        "higher",
        definition="The share of episodes that end at the goal, after the whole hold time there.",
    ),
    # Times are skewed, and failures pile up at the horizon, so their median is the headline.
    _cost("delivery_time", "Delivery time", _delivery_time, "median", definition=_AT_GOAL),
    _detail(
        "arrival_time",
        "Arrival time",
        _arrival_time,
        "median",
        definition="When the flock's centre first comes within the target's radius. If it never "
        "does, this is the horizon.",
    ),
    _cost("gathering_time", "Gathering time", _delivery_time, "median", definition=_AT_GOAL),
    _cost(
        "hold_error",
        "Hold error",
        _during_hold("distance", "mean"),
        definition="The mean distance of the flock's centre from the target, during the hold "
        "time at the end.",
    ),
    _detail(
        "dispersion",
        "Dispersion",
        _during_hold("dispersion", "mean"),
        definition="The sheep's mean squared distance from their centre, during the hold time.",
    ),
    _detail(
        "farthest_sheep",
        "Farthest sheep",
        _during_hold("farthest", "max"),
        definition="The greatest distance of a sheep from the centre, during the hold time.",
    ),
    _cost(
        "time_inside",
        "Bird-time inside",
        lambda curves: curves.over_time("share_inside", "mean"),
        "share",
        definition="The share of all the birds' time that is spent in the protected cylinder.",
    ),
    _cost(
        "effort",
        "Effort",
        lambda curves: curves.over_time("effort", "sum"),
        definition="The squared force of each dog's action, integrated over time.",
    ),
    Metric(
        "return",
        "Return",
        lambda curves: curves.returns,
        better="higher",
        definition="The sum of an episode's rewards.",
    ),
    _cost(
        "split",
        "Flock split",
        _split,
        "share",
        definition="The share of flocks that were together, and later had a sheep beyond the "
        "pen's radius from their centre.",
    ),
)
