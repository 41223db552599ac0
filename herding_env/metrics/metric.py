"""What a metric is, and the registry of metrics by name."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Flags, Floats, checked_values
from herding_env.errors import PluginError, suggest
from herding_env.mdp.plugin_names import check_name_is_free, summary_of
from herding_env.mdp.step import Step
from herding_env.metrics.curves import EpisodeCurves, OverTime
from herding_env.plugins import Registry

Statistic = Literal["mean", "median", "share"]
Better = Literal["higher", "lower"] | None
Bounds = tuple[float, float | Literal["horizon"]] | None
Function = TypeVar("Function", bound=Callable[[Any], ArrayLike])

# The columns that tables of episodes have beside the metrics.
_TAKEN = {"policy", "method", "scenario", "episode", "seed", "training_seed"}
_TAKEN |= {"job", "run", "step", "seconds", "cost"}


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
    limits: Bounds = None

    @property
    def function(self) -> Callable[[Any], ArrayLike]:
        return self.of_step or self.score

    @property
    def curve(self) -> str:
        return f"metric {self.name}"

    @property
    def is_time(self) -> bool:
        """It is when something happened, and the horizon if that never did."""
        return self.limits is not None and self.limits[1] == "horizon"

    def bounds(self, horizon: float) -> tuple[float, float]:
        """The least and the most that an episode can score, if it lasts up to `horizon`."""
        low, high = self.limits or ((0, 1) if self.statistic == "share" else (-math.inf, math.inf))
        return float(low), float(horizon if high == "horizon" else high)

    def measure(self, step: Step, counted: Flags) -> Floats:
        """`of_step`, checked. Its value in a row that is not `counted` may be anything."""
        assert self.of_step is not None
        values = self.of_step(step)
        if isinstance(values, np.ndarray) and values.shape == counted.shape:
            values = np.where(counted, values, 0)
        return checked_values(f"the metric '{self.name}'", values, counted.shape).astype(float)


METRICS = Registry[Metric]("metric")


@overload
def register_metric(function: Function) -> Function: ...
@overload
def register_metric(
    *,
    name: str | None = ...,
    label: str | None = ...,
    over_time: OverTime | None = ...,
    statistic: Statistic = ...,
    better: Better = ...,
    bounds: Bounds = ...,
    is_headline: bool = ...,
) -> Callable[[Function], Function]: ...
def register_metric(
    function: Any = None,
    *,
    name: str | None = None,
    label: str | None = None,
    over_time: OverTime | None = "mean",
    statistic: Statistic = "mean",
    better: Better = None,
    bounds: Bounds = None,
    is_headline: bool = True,
) -> Any:
    """Adds a metric to every benchmark, sweep and evaluation. It works as a decorator.

    A metric that some task names is shown for those tasks alone.

    Args:
        function: Takes a `Step`, after each step, and gives a number for each env. The first
            paragraph of its docstring defines the metric in reports.
        name: Its column in the results. By default the function's name.
        label: Its title in tables and reports. By default made from the name.
        over_time: How an episode's steps become one number: mean, sum, max, min or last. With None,
            the function takes the `EpisodeCurves` instead, and gives a number for each episode.
        statistic: How episodes are summed up: mean, median, or share, a mean shown in per cent.
        better: "higher" or "lower", if one is.
        bounds: The least and the most that an episode can score, which for a time is
            `(0, "horizon")`. No interval reaches further. A share is from 0 to 1 by default.
        is_headline: Whether tables that are short of room show it.
    """
    for key, value, choices in [
        ("over_time", over_time or "mean", get_args(OverTime)),
        ("statistic", statistic, get_args(Statistic)),
        ("better", better or "higher", ("higher", "lower")),
    ]:
        if value not in choices:
            raise PluginError(f"a metric's {key} cannot be '{value}'; {suggest(value, choices)}")

    def register(function: Function) -> Function:
        known = name or function.__name__
        if known in _TAKEN:
            raise PluginError(f"a metric cannot be called '{known}': results have such a column")
        check_name_is_free(METRICS, known)
        score: Any = function
        definition = summary_of(function)
        if over_time:
            score = functools.partial(
                EpisodeCurves.over_time, name=f"metric {known}", how=over_time
            )
            definition = definition or f"The {over_time} of {known} over an episode's steps."
        shown = statistic, better, function if over_time else None, is_headline, definition, bounds
        METRICS.add(known, Metric(known, label or title_of(known), score, *shown), function)
        return function

    return register(function) if function else register


def title_of(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
