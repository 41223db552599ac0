"""The charts of a benchmark's report, each with its caption."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from herding_agents.evaluation.intervals import Estimate
from herding_agents.evaluation.summary import Benchmark
from herding_env import Config
from herding_env.arrays import Floats
from herding_env.drawing.page import Series, chart
from herding_env.drawing.scene import evenly
from herding_env.mdp.task import task_of

_MAX_TIMES = 451
_MAX_SPECKS = 300

Chart = tuple[dict[str, Any], str]


def charts_for(config: Config) -> dict[str, Callable[[Benchmark], Chart]]:
    """What makes each chart, under a name for its file."""
    charts: dict[str, Callable[[Benchmark], Chart]] = {"success": _success_chart}
    task = task_of(config)
    for name, label in (task.labels or {"distance": "Distance to target"}).items():
        charts[re.sub(r"\W", "_", name)] = functools.partial(_curve_chart, name, label)
    # A task lists first what it asks for, and last what that costs.
    if len(names := [name for name in task.metrics if name != "success"]) > 1:
        charts["trade-off"] = functools.partial(_trade_off_chart, names[-1], names[0])
    return charts


def _success_chart(benchmark: Benchmark) -> Chart:
    """An episode that fails never counts, even if it ends at the goal."""
    series = []
    for index, method in enumerate(benchmark.methods):
        done = [one.stays_at_goal() & one.successes[:, None] for one in method.rollouts]
        times, flags = _in_time(benchmark, done)
        series.append(Series(method.name, index, times, 100 * flags.mean(axis=0)))
    caption = "The share of episodes that have reached the goal for good, and end in success."
    return chart("Goals reached", "Time", series, " %", y_top=100), caption


def _curve_chart(name: str, label: str, benchmark: Benchmark) -> Chart:
    series = []
    for index, method in enumerate(benchmark.methods):
        times, curves = _in_time(benchmark, [one.values[name] for one in method.rollouts])
        low, median, high = np.percentile(curves, [10, 50, 90], axis=0)
        series.append(Series(method.name, index, times, median, y_range=(low, high)))
    caption = "The median, in a band from the 10th to the 90th percentile."
    if better := {"distance": "lower", **task_of(benchmark.config).better}.get(name):
        caption += f" {better.capitalize()} is better."
    return chart(label, "Time", series), caption


def _trade_off_chart(x_name: str, y_name: str, benchmark: Benchmark) -> Chart:
    x, y, specks, points = benchmark.metrics[x_name], benchmark.metrics[y_name], [], []
    for index, method in enumerate(benchmark.methods):
        xs, ys = (method.scores[metric.name].T.ravel()[:_MAX_SPECKS] for metric in (x, y))
        specks.append(Series(method.name, index, xs, ys, "speck"))
        found = benchmark.summary["methods"][index]["metrics"]
        at, bars = [[found[m.name]["value"]] for m in (x, y)], [_bar(found[m.name]) for m in (y, x)]
        points.append(Series(method.name, index, at[0], at[1], "point", *bars))
    caption = "Specks are episodes, and dots the scores above with their intervals."
    if x.better and y.better:
        corner = {"lower": "Lower", "higher": "Upper"}[y.better]
        caption += f" {corner} {'left' if x.better == 'lower' else 'right'} is better."
    return chart(f"{y.label} against {x.label.lower()}", x.label, specks + points), caption


def _bar(estimate: Estimate) -> tuple[list[float], list[float]] | None:
    low, high = estimate["low"], estimate["high"]
    return ([low], [high]) if np.isfinite(high - low) else None


def _in_time(benchmark: Benchmark, curves: list[Any]) -> tuple[Floats, Floats]:
    """Several rollouts' curves as one array, up to the end of the benchmark's longest episode."""
    longest = max(one.lengths.max() for method in benchmark.methods for one in method.rollouts)
    steps = evenly(longest + 1, _MAX_TIMES)
    pooled = np.concatenate([rows.take(steps, axis=1, mode="clip") for rows in curves])
    return np.asarray(steps * benchmark.config.engine.control_period, float), pooled
