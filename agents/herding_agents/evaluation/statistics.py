"""Estimates with 95 % intervals, from scores of shape (training seeds, episodes)."""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np

from herding_env.arrays import Floats

RESAMPLES = 2000
# Times are skewed, and failures pile up at the horizon, so their median is the headline.
MEDIAN_METRICS = ("delivery_time", "arrival_time")


class Estimate(TypedDict):
    statistic: str
    value: float
    low: float
    high: float


def estimate(metric: str, scores: Floats) -> Estimate:
    if metric != "success":
        return bootstrap(metric, scores)
    from scipy.stats import binomtest  # Slow to import.

    # Several seeds meet the same starts, so they add no independent trials. Where the seeds
    # disagree, the bootstrap widens the interval.
    episodes = scores.shape[1]
    wilson = binomtest(round(scores.mean() * episodes), episodes).proportion_ci(method="wilson")
    result = bootstrap(metric, scores)
    if len(scores) == 1:
        return {**result, "low": float(wilson.low), "high": float(wilson.high)}
    low, high = min(wilson.low, result["low"]), max(wilson.high, result["high"])
    return {**result, "low": float(low), "high": float(high)}


def bootstrap(metric: str, scores: Floats) -> Estimate:
    """A percentile interval from resampling both axes, which scipy's bootstrap cannot do."""
    name = "median" if metric in MEDIAN_METRICS else "mean"
    statistic: Callable[..., Any] = getattr(np, name)
    random = np.random.default_rng(0)
    seeds, episodes = scores.shape
    rounds = max(1, RESAMPLES * scores.size // 5_000_000)  # To bound the memory.
    replicas = []
    for _ in range(rounds):
        rows = random.integers(seeds, size=(RESAMPLES // rounds + 1, seeds, 1))
        columns = random.integers(episodes, size=(len(rows), 1, episodes))
        replicas.append(statistic(scores[rows, columns], axis=(1, 2)))
    low, high = np.percentile(np.concatenate(replicas), [2.5, 97.5]).tolist()
    return {"statistic": name, "value": float(statistic(scores)), "low": low, "high": high}
