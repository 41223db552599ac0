"""Every 95 % interval. docs/benchmarking.md explains them, and gives their measured coverage.

Scores have the shape (..., training seeds, starts), and every seed meets the same starts. Starts
and seeds are two sources of error. Each gets an interval, and their margins add as squares.
"""

import functools
import math
from typing import TypedDict

import numpy as np
import scipy  # Its slow submodules load on first use.
from numpy.typing import ArrayLike

from herding_env.arrays import Floats

Bounds = tuple[float, float]
Interval = tuple[Floats, Floats]

UNBOUNDED = (-math.inf, math.inf)
_UPPER = 0.975
# How Student's margin grows towards a long tail. These were set on simulated scores.
_SKEW_WEIGHT, _UNSEEN_SKEW, _MOST_GROWTH = 2.0, 0.5, 3.0


class Estimate(TypedDict):
    """An end is infinite if the scores are too few to place it, and the metric has no bound."""

    statistic: str
    value: float
    low: float
    high: float


def estimate(
    scores: ArrayLike,
    statistic: str = "mean",
    bounds: Bounds = UNBOUNDED,
    baseline: Floats | None = None,
) -> Estimate:
    """The "mean", "share" or "median" of scores that lie within `bounds`.

    Args:
        scores: (seeds, starts), or (starts,) for one policy.
        baseline: One policy's scores on the same starts, which are subtracted start by start.
    """
    table = np.atleast_2d(np.asarray(scores, float))
    bounds = min(bounds[0], table.min()), max(bounds[1], table.max())  # Rounding may pass them.
    differences, _ = _paired(table, bounds, baseline)
    is_median = statistic == "median"
    value = np.median(differences) if is_median else np.mean(differences)
    low, high = (median_interval if is_median else mean_interval)(table, bounds, baseline)
    name = "median" if is_median else "mean"
    return {"statistic": name, "value": float(value), "low": float(low), "high": float(high)}


def mean_interval(
    scores: Floats, bounds: Bounds = UNBOUNDED, baseline: Floats | None = None
) -> Interval:
    """With a `baseline`, (..., 1, starts), of the mean difference from it."""
    differences, limits = _paired(scores, bounds, baseline)
    by_start = differences.mean(axis=-2)
    over_starts = _bounded_margins if math.isfinite(limits[1] - limits[0]) else _skewed_margins
    margins = over_starts(by_start, limits)
    if scores.shape[-2] > 1:  # Subtracting the baseline shifts every seed's mean alike.
        margins = np.hypot(margins, _skewed_margins(scores.mean(axis=-1), bounds))
    return _around(by_start.mean(axis=-1), margins, limits)


def median_interval(
    scores: Floats, bounds: Bounds = UNBOUNDED, baseline: Floats | None = None
) -> Interval:
    """Between two order statistics. Seeds that disagree move them apart (Woodruff's method)."""
    differences, limits = _paired(scores, bounds, baseline)
    *shape, seeds, starts = scores.shape
    ordered = np.sort(differences.reshape(*shape, -1))
    median, reach = np.median(ordered, axis=-1), np.full((2, *shape), _median_reach(starts))
    if np.isnan(reach).any():
        return _around(median, np.full_like(reach, math.inf), limits)
    if seeds > 1:
        sides = [differences < median[..., None, None], differences > median[..., None, None]]
        reach = np.hypot(reach, _student_margin(np.mean(sides, axis=-1)))
    levels = np.stack([0.5 - reach[0], 0.5 + reach[1]], axis=-1)
    ranks = np.clip(levels * seeds * starts, 0, seeds * starts - 1).astype(int)
    low, high = np.moveaxis(np.take_along_axis(ordered, ranks, axis=-1), -1, 0)
    if seeds > 1:  # Further seeds may lie beyond every score at hand, where no rank reaches.
        beyond = _around(median, _skewed_margins(np.median(scores, axis=-1), bounds), limits)
        low, high = np.minimum(low, beyond[0]), np.maximum(high, beyond[1])
    return low, high


def seeds_interval(values: Floats, bounds: Bounds = UNBOUNDED, starts: int = 0) -> Interval:
    """For the mean of (..., seeds) values, such as the points of learning curves.

    Args:
        starts: If each value is a share of episodes, their number. That error is then added.
    """
    mean, margins = values.mean(axis=-1), _skewed_margins(values, bounds)
    if starts:
        outcomes = np.clip(mean[..., None] * starts - np.arange(starts), 0, 1)
        margins = np.hypot(margins, _bounded_margins(outcomes, bounds))
    return _around(mean, margins, bounds)


def _paired(scores: Floats, bounds: Bounds, baseline: Floats | None) -> tuple[Floats, Bounds]:
    if baseline is None:
        return scores, bounds
    return scores - baseline, (bounds[0] - bounds[1], bounds[1] - bounds[0])


def _around(value: Floats, margins: Floats, bounds: Bounds) -> Interval:
    return np.clip(value - margins[0], *bounds), np.clip(value + margins[1], *bounds)


def _bounded_margins(values: Floats, bounds: Bounds) -> Floats:
    """The margins below and above the mean: Clopper and Pearson's, for scores of 0 and 1.

    For each end, one more score is imagined at that bound, and the scores get random weights that
    sum to 1. The weighted mean of two distinct values has a beta distribution. For more values,
    such as the differences of paired successes, the beta with its mean and variance stands in.
    """
    margins = []
    for bound in bounds:
        gaps = np.abs(values - bound)
        padded = np.insert(gaps, 0, 0, axis=-1)
        span = padded.max(axis=-1)
        with np.errstate(invalid="ignore"):  # Every score may be at the bound.
            mean, variance = padded.mean(axis=-1) / span, padded.var(axis=-1) / span**2
            size = mean * (1 - mean) / variance * (padded.shape[-1] + 1) - 1
        least = scipy.stats.beta.ppf(1 - _UPPER, mean * size, (1 - mean) * size)
        margins.append(gaps.mean(axis=-1) - span * np.nan_to_num(least))
    return np.array(margins)


def _skewed_margins(values: Floats, bounds: Bounds) -> Floats:
    """The margins below and above the mean: Student's, each grown if a long tail lies that way.

    A skew of γ calls for a margin that grows with γ/√n, but a few scores hide their skew. So a
    bound that is near on the other side counts as a sign of it, and with no bound some is assumed.
    """
    count, mean = values.shape[-1], values.mean(axis=-1)
    if count < 2:
        return np.full((2, *mean.shape), math.inf)
    margin, gaps = _student_margin(values), values - mean[..., None]
    with np.errstate(divide="ignore", invalid="ignore"):  # The scores may all be equal.
        skew = np.mean(gaps * gaps**2, axis=-1) / values.std(axis=-1) ** 3
        lean = margin * math.sqrt(count) * (1 / (mean - bounds[0]) - 1 / (bounds[1] - mean))
    tails = np.nan_to_num(np.fmax([-skew, skew], [-lean, lean]), posinf=0).clip(0)
    tails += _UNSEEN_SKEW * bool(np.isinf(bounds).all())
    growth = np.minimum(1 + _SKEW_WEIGHT * tails / math.sqrt(count), _MOST_GROWTH)
    return np.asarray(margin * growth)


def _student_margin(values: Floats) -> Floats:
    count = values.shape[-1]
    error = values.std(axis=-1, ddof=1) / math.sqrt(count)
    return np.asarray(scipy.stats.t.ppf(_UPPER, count - 1) * error)


@functools.cache
def _median_reach(starts: int) -> float:
    """How far in rank, as a share, the median's exact interval reaches. NaN under 6 starts."""
    ranks = (np.arange(starts) + 0.5) / starts
    return float(scipy.stats.quantile_test(ranks).confidence_interval().high) - 0.5
