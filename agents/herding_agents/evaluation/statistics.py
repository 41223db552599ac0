"""Estimates with 95 % intervals, from scores of shape (training seeds, episodes)."""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np

from herding_env.arrays import Floats
from herding_env.metrics import Metric

RESAMPLES = 2000


class Estimate(TypedDict):
    statistic: str
    value: float
    low: float
    high: float


def sum_up(metric: Metric, scores: Floats) -> float:
    return float(np.median(scores) if metric.statistic == "median" else np.mean(scores))


def estimate(metric: Metric, scores: Floats) -> Estimate:
    """With Wilson's interval for a share of episodes, and otherwise the bootstrap's."""
    if metric.statistic != "share" or not np.isin(scores, (0, 1)).all():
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


def bootstrap(metric: Metric, scores: Floats) -> Estimate:
    """A percentile interval from resampling both axes, which scipy's bootstrap cannot do."""
    name = "median" if metric.statistic == "median" else "mean"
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
