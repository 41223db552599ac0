"""Metrics that serve any task. A time that never came counts as the horizon."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from herding_env.arrays import Flags, Floats
from herding_env.metrics.curves import EpisodeCurves
from herding_env.metrics.metric import Function, register_metric


def _of_episodes(**shown: Any) -> Callable[[Function], Function]:
    return register_metric(over_time=None, **shown)


_cost = functools.partial(_of_episodes, better="lower", bounds=(0, math.inf))
# Times are skewed, and failures pile up at the horizon, so their median is the headline.
_time = functools.partial(_cost, statistic="median", bounds=(0, "horizon"))


@_of_episodes(statistic="share", better="higher")
def success(curves: EpisodeCurves) -> Flags:
    """The share of episodes that end at the goal, after the whole hold time there."""
    return curves.successes


@_time()
def delivery_time(curves: EpisodeCurves) -> Floats:
    """When the goal is reached for good. If it never is, this is the horizon."""
    return curves.first_time(curves.stays_at_goal())


@_time(is_headline=False)
def arrival_time(curves: EpisodeCurves) -> Floats:
    """When the flock's centre first comes within the target's radius. If it never does, this is
    the horizon.
    """
    return curves.first_time(curves.distance <= curves.config.task.target_radius)


@_cost()
def hold_error(curves: EpisodeCurves) -> Floats:
    """The mean distance of the flock's centre from the target, during the hold time at the end."""
    return curves.during_hold("distance", "mean")


@_cost(is_headline=False)
def dispersion(curves: EpisodeCurves) -> Floats:
    """The sheep's mean squared distance from their centre, during the hold time."""
    return curves.during_hold("dispersion", "mean")


@_cost(is_headline=False)
def farthest_sheep(curves: EpisodeCurves) -> Floats:
    """The greatest distance of a sheep from the centre, during the hold time."""
    return curves.during_hold("farthest", "max")


@_cost()
def effort(curves: EpisodeCurves) -> Floats:
    """The squared force of each dog's action, integrated over time."""
    return curves.over_time("effort", "sum")


@_of_episodes(name="return", better="higher")
def episode_return(curves: EpisodeCurves) -> Floats:
    """The sum of an episode's rewards."""
    return curves.returns


@_of_episodes(label="Flock split", statistic="share", better="lower")
def split(curves: EpisodeCurves) -> Flags:
    """The share of flocks that were together, and later had a sheep beyond the pen's radius from
    their centre.
    """
    together = curves.farthest <= curves.config.pen_radius
    return np.asarray((np.logical_or.accumulate(together, axis=1) & ~together).any(axis=1))
