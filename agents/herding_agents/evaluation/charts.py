"""The charts of a benchmark's report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from herding_agents.evaluation.comparison import Benchmark, Method
from herding_env.arrays import Floats
from herding_env.drawing.page import Series, chart
from herding_env.drawing.scene import evenly

_MAX_TIMES = 451
_MAX_SPECKS = 300


def delivery_chart(benchmark: Benchmark) -> dict[str, Any]:
    """The share of flocks that are penned at each time, and stay so until the horizon."""
    series = []
    for index, method in enumerate(benchmark.methods):
        backwards = _pooled(method, "penned")[:, ::-1]
        delivered = np.logical_and.accumulate(backwards, axis=1)[:, ::-1]
        series.append(Series(method.name, index, *_in_time(benchmark, 100 * delivered.mean(0))))
    return chart("Flocks delivered", "Time", series, " %", y_top=100)


def distance_chart(benchmark: Benchmark) -> dict[str, Any]:
    series = []
    for index, method in enumerate(benchmark.methods):
        percentiles = np.percentile(_pooled(method, "distance"), [10, 50, 90], axis=0)
        times, (low, median, high) = _in_time(benchmark, percentiles)
        series.append(Series(method.name, index, times, median, y_range=(low, high)))
    return chart("Distance to target", "Time", series)


def effort_chart(benchmark: Benchmark) -> dict[str, Any]:
    return chart(
        "Delivery time against effort", "Effort", [*_specks(benchmark), *_points(benchmark)]
    )


def _specks(benchmark: Benchmark) -> Iterator[Series]:
    for index, method in enumerate(benchmark.methods):
        x, y = (
            method.scores[metric].T.ravel()[:_MAX_SPECKS] for metric in ("effort", "delivery_time")
        )
        yield Series(method.name, index, x, y, "speck")


def _points(benchmark: Benchmark) -> Iterator[Series]:
    for index, method in enumerate(benchmark.summary["methods"]):
        x, y = method["metrics"]["effort"], method["metrics"]["delivery_time"]
        x_range, y_range = (([own["low"]], [own["high"]]) for own in (x, y))
        yield Series(method["name"], index, [x["value"]], [y["value"]], "point", y_range, x_range)


def _pooled(method: Method, curve: str) -> Floats:
    return np.concatenate([getattr(rollout, curve) for rollout in method.rollouts])


def _in_time(benchmark: Benchmark, curves: Floats) -> tuple[Floats, Floats]:
    steps = evenly(curves.shape[-1], _MAX_TIMES)
    return np.asarray(steps * benchmark.config.engine.control_period, float), curves[..., steps]
