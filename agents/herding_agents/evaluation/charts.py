"""The charts of a benchmark's report, each with its caption."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.summary import Benchmark
from herding_env.arrays import Floats
from herding_env.drawing.page import Series, chart
from herding_env.drawing.scene import evenly
from herding_env.tasks.task import task_of

_MAX_TIMES = 451
_MAX_SPECKS = 300

Chart = tuple[dict[str, Any], str]


def charts_of(benchmark: Benchmark) -> dict[str, Chart]:
    """Each under a name for its file."""
    task, curves = task_of(benchmark.config), benchmark.methods[0].rollouts[0].values
    labels = {name: label for name, label in task.labels.items() if name in curves}
    charts = {"success": _success_chart(benchmark)}
    for name, label in (labels or {"distance": "Distance to target"}).items():
        charts[re.sub(r"\W", "_", name)] = _curve_chart(benchmark, name, label)
    # A task lists first what it asks for, and last what that costs.
    own = [benchmark.metrics[name] for name in task.metrics if name != "success"]
    if len(own) > 1:
        charts["trade-off"] = _trade_off_chart(benchmark, own[-1], own[0])
    return charts


def _success_chart(benchmark: Benchmark) -> Chart:
    """An episode that fails never counts, even if it ends at the goal."""
    series = []
    for index, method in enumerate(benchmark.methods):
        done = [own.stays_at_goal() & own.successes[:, None] for own in method.rollouts]
        times, flags = _in_time(benchmark, done)
        series.append(Series(method.name, index, times, 100 * flags.mean(axis=0)))
    title = "Flocks delivered" if benchmark.config.task.kind == "drive" else "Goals reached"
    caption = "The share of episodes that have reached the goal for good, and end in success."
    return chart(title, "Time", series, " %", y_top=100), caption


def _curve_chart(benchmark: Benchmark, name: str, label: str) -> Chart:
    series = []
    for index, method in enumerate(benchmark.methods):
        times, curves = _in_time(benchmark, [own.values[name] for own in method.rollouts])
        low, median, high = np.percentile(curves, [10, 50, 90], axis=0)
        series.append(Series(method.name, index, times, median, y_range=(low, high)))
    caption = "The median, in a band from the 10th to the 90th percentile."
    if better := {"distance": "lower", **task_of(benchmark.config).better}.get(name):
        caption += f" {better.capitalize()} is better."
    return chart(label, "Time", series), caption


def _trade_off_chart(benchmark: Benchmark, x: Metric, y: Metric) -> Chart:
    series = [*_specks(benchmark, x, y), *_points(benchmark, x, y)]
    caption = "Specks are episodes, and dots the scores above with their intervals."
    if x.better and y.better:
        corner = {"lower": "Lower", "higher": "Upper"}[y.better]
        caption += f" {corner} {'left' if x.better == 'lower' else 'right'} is better."
    return chart(f"{y.label} against {x.label.lower()}", x.label, series), caption


def _specks(benchmark: Benchmark, *metrics: Metric) -> Iterator[Series]:
    for index, method in enumerate(benchmark.methods):
        x, y = (method.scores[metric.name].T.ravel()[:_MAX_SPECKS] for metric in metrics)
        yield Series(method.name, index, x, y, "speck")


def _points(benchmark: Benchmark, *metrics: Metric) -> Iterator[Series]:
    for index, method in enumerate(benchmark.summary["methods"]):
        x, y = (method["metrics"][metric.name] for metric in metrics)
        x_range, y_range = (([own["low"]], [own["high"]]) for own in (x, y))
        yield Series(method["name"], index, [x["value"]], [y["value"]], "point", y_range, x_range)


def _in_time(benchmark: Benchmark, curves: list[Any]) -> tuple[Floats, Floats]:
    """Several rollouts' curves as one array, up to the end of the benchmark's longest episode."""
    longest = max(own.lengths.max() for method in benchmark.methods for own in method.rollouts)
    steps = evenly(longest + 1, _MAX_TIMES)
    pooled = np.concatenate([rows.take(steps, axis=1, mode="clip") for rows in curves])
    return np.asarray(steps * benchmark.config.engine.control_period, float), pooled
