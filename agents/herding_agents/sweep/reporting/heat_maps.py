"""A metric over the grid. The first two axes span a panel, and the others make the panels.

In every map, on the page and in the files, the deeper colour is the better score.
"""

import dataclasses
import itertools
import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from herding_agents.evaluation.formatting import format_score
from herding_agents.sweep.reporting.results import SweepResults
from herding_agents.sweep.reporting.table import label_text
from herding_agents.sweep.running.jobs import TRAIN, Job
from herding_env.arrays import Floats
from herding_env.drawing.figures import new_figure, short_number
from herding_env.drawing.palette import LIGHT
from herding_env.metrics import Metric

MAX_PANELS = 24
_MAX_TICKS = 20
_TICK_LETTERS = 24
_LETTERS_PER_INCH = 11
_BEST, _WORST = "★", "▼"
_COLOURS = LinearSegmentedColormap.from_list("metric", [LIGHT.page, LIGHT.policy(1)])

Axis = tuple[str, list[str]]


@dataclasses.dataclass(frozen=True, eq=False)
class HeatMap:
    metric: Metric
    title: str
    across: Axis
    up: Axis
    panels: list[tuple[list[str], Floats]]
    """The lines of each one's title, and its values, (up, across). A failed cell is NaN."""
    scale: Normalize
    marks: dict[float, str]
    """The best and the worst value, each with its sign, unless all are equal."""
    never: set[float]
    """The horizons at which cells of a time stand, since that time never came."""

    @property
    def notes(self) -> str:
        """What the signs and the horizons mean."""
        signs = f"{_BEST} marks the best, and {_WORST} the worst." if self.marks else ""
        times = " or ".join(format_score(self.metric, value) for value in sorted(self.never))
        return f"{signs} {times} is the horizon, and means never.".strip() if times else signs

    def text(self, value: float) -> str:
        return self.marks.get(value, "") + format_score(self.metric, value)

    def depth(self, value: float) -> float:
        """Of the value's colour, from 0 to 1."""
        share = float(self.scale(value))
        return 1 - share if self.metric.better == "lower" else share


def heat_map_of(results: SweepResults, name: str) -> HeatMap:
    metric = results.sweep.metrics[name]
    values, (across, up, *others) = _table(results, name)
    places = list(itertools.product(*(range(len(labels)) for _, labels in others)))
    title = f"{metric.label}, {metric.statistic}"
    title += f" ({metric.better} is better)" if metric.better else ""
    if len(places) > MAX_PANELS:
        title += f", the first {MAX_PANELS} of {len(places)} panels"
    panels = []
    for place in places[:MAX_PANELS]:
        lines = [f"{key}: {labels[at]}" for (key, labels), at in zip(others, place, strict=True)]
        panels.append((lines, values.T[place[::-1]]))
    known, marks = sorted({*values[~np.isnan(values)].tolist()}), {}
    if metric.better and len(known) > 1:
        signs = (_BEST, _WORST) if metric.better == "lower" else (_WORST, _BEST)
        marks = dict(zip([known[0], known[-1]], signs, strict=True))
    never = _horizons_reached(results, metric)
    return HeatMap(metric, title, across, up, panels, _scale(values, metric), marks, never)


def heat_map(results: SweepResults, name: str) -> Figure:
    """The figure of the metric `name`, which must be one of `sweep.metrics`."""
    shown = heat_map_of(results, name)
    across, up = _wrapped(shown.across), _wrapped(shown.up)
    inner = max(0.52 * min(len(across[1]), _MAX_TICKS), 2.2)
    width = inner + 0.08 * min(max(map(len, up[1])), _TICK_LETTERS) + 0.8
    letters = int(inner * _LETTERS_PER_INCH)
    titles = ["\n".join(_wrap(line, letters) for line in lines) for lines, _ in shown.panels]
    height = max(0.36, 0.18 * _lines(up[1])) * min(len(up[1]), _MAX_TICKS)
    height += 0.7 + 0.2 * (_lines(titles) + _lines(across[1]))
    rows = math.ceil(len(titles) / max(1, int(12 // width)))
    columns = math.ceil(len(titles) / rows)
    full_width = max(width * columns + 0.8, 0.135 * len(shown.title))
    figure = new_figure(shown.title, full_width, height * rows + 0.6)
    for number, (title, (_, values)) in enumerate(zip(titles, shown.panels, strict=True), start=1):
        axes = figure.add_subplot(rows, columns, number)
        image = _draw_panel(axes, values, shown)
        _name_axis(axes.xaxis, across, slant=max(map(len, across[1])) > 6)
        _name_axis(axes.yaxis, up)
        axes.set_title(title, loc="left", size=10, color=LIGHT.ink, parse_math=False)
    if shown.notes:
        figure.supxlabel(shown.notes, size=9, color=LIGHT.muted)
    bar: Any = figure.colorbar(image, ax=figure.axes, aspect=12 * height * rows / 2)
    bar.outline.set_visible(False)
    is_share = shown.metric.statistic == "share"
    bar.ax.yaxis.set_major_formatter(
        lambda value, _: format_score(shown.metric, value) if is_share else short_number(value)
    )
    bar.ax.minorticks_off()
    bar.ax.tick_params(colors=LIGHT.muted, labelsize=8, length=0)
    return figure


def _table(results: SweepResults, metric: str) -> tuple[Floats, list[Axis]]:
    """The policy is the last axis. Axes with one value are dropped, as long as two are left."""
    sweep = results.sweep
    policies = sweep.config.policies
    axes = [(key, [*map(label_text, labels)]) for key, labels in sweep.axes.items()]
    axes.append(("policy", [_policy_label(results, policy) for policy in policies]))
    values = np.full([len(labels) for _, labels in axes], np.nan)
    for (point, policy), estimates in results.estimates.items():
        values[*point, policies.index(policy)] = estimates[metric]["value"]
    kept = [axis for axis in axes if len(axis[1]) > 1]
    if len(kept) < 2 and len(policies) == 1:
        kept.append(axes[-1])
    kept = [("", [""])] * (2 - len(kept)) + kept
    return values.reshape([len(labels) for _, labels in kept]), kept


def _horizons_reached(results: SweepResults, metric: Metric) -> set[float]:
    found = set()
    for entry in results.sweep.entries:
        cell = results.estimates.get((entry.point, entry.policy))
        if cell and isinstance(entry.job, Job):
            horizon = entry.job.config["task"]["horizon"]
            if metric.is_time and cell[metric.name]["value"] >= horizon:
                found.add(horizon)
    return found


def _policy_label(results: SweepResults, policy: str) -> str:
    method, *others = {job.method for job in results.sweep.jobs if job.policy == policy}
    return policy if others else f"{method}, trained" if policy == TRAIN else method


def _scale(values: Floats, metric: Metric) -> Normalize:
    known = values[~np.isnan(values)]
    if metric.statistic == "share" or not known.any():
        return Normalize(0, 1)
    low, high = known.min(), known.max()
    return LogNorm(low, high) if 0 < 50 * low < high else Normalize(min(low, 0), high)


def _draw_panel(axes: Axes, values: Floats, shown: HeatMap) -> Any:
    edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
    has_room = max(values.shape) <= _MAX_TICKS
    colours = _COLOURS.reversed() if shown.metric.better == "lower" else _COLOURS
    image = axes.pcolormesh(
        *edges, values, cmap=colours, norm=shown.scale, edgecolors=LIGHT.paper, lw=float(has_room)
    )
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if has_room else ():
        if np.isnan(value):
            text, colour = "failed", LIGHT.policy(0)
        else:
            text = shown.text(value)
            colour = LIGHT.paper if shown.depth(value) > 0.75 else LIGHT.ink
        axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
    return image


def _wrap(text: str, letters: int) -> str:
    return textwrap.fill(text, letters, max_lines=5, placeholder="…")


def _wrapped(axis: Axis) -> Axis:
    return axis[0], [_wrap(label, _TICK_LETTERS) for label in axis[1]]


def _lines(texts: list[str]) -> int:
    """In the tallest of them."""
    return max(len(text.splitlines()) for text in texts)


def _name_axis(axis: Any, named: Axis, slant: bool = False) -> None:
    key, labels = named
    ticks = range(0, len(labels), math.ceil(len(labels) / _MAX_TICKS))
    style = {"rotation": 90 if _lines(labels) > 1 else 30, "ha": "right"} if slant else {}
    axis.set_ticks(ticks, [labels[at] for at in ticks], parse_math=False, **style)
    axis.set_tick_params(colors=LIGHT.muted, labelsize=9, length=0)
    axis.set_label_text(key, color=LIGHT.muted, size=9, parse_math=False)
