"""A metric over the grid. The first two axes span a panel, and the others make the panels."""

import itertools
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.scoring import Metric
from herding_agents.sweep.results import SweepResults, label_text
from herding_env.arrays import Floats
from herding_env.drawing.figures import new_figure
from herding_env.drawing.palette import LIGHT

MAX_PANELS = 24
_MAX_TICKS = 20
_COLOURS = LinearSegmentedColormap.from_list("metric", [LIGHT.page, LIGHT.policy(1), LIGHT.ink])

Axis = tuple[str, list[str]]


def metric_title(metric: Metric) -> str:
    return f"{metric.label}, {metric.statistic}" + f" ({metric.better} is better)" * bool(
        metric.better
    )


def heat_map(results: SweepResults, name: str) -> Figure:
    metric = results.sweep.metrics[name]
    values, (across, up, *others) = _table(results, name)
    panels = list(itertools.product(*(range(len(labels)) for _, labels in others)))
    title = metric_title(metric)
    if len(panels) > MAX_PANELS:
        title += f" (the first {MAX_PANELS} of {len(panels)} panels)"
        panels = panels[:MAX_PANELS]
    width = 0.52 * min(len(across[1]), _MAX_TICKS) + 0.08 * min(max(map(len, up[1])), 24) + 0.8
    height = 0.36 * min(len(up[1]), _MAX_TICKS) + 0.8 + 0.2 * len(others)
    most = max(1, int(12 // width))
    rows = math.ceil(len(panels) / most)
    columns = math.ceil(len(panels) / rows)
    figure = new_figure(title, max(width * columns + 0.8, 5), height * rows + 0.6)
    scale = _scale(values, metric)
    for number, panel in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, number)
        image = _draw_panel(axes, values.T[panel[::-1]], metric, scale)
        _name_axis(axes.xaxis, across, slant=max(map(len, across[1])) > 6)
        _name_axis(axes.yaxis, up)
        names = [
            f"{key}: {labels[at]:.40}" for (key, labels), at in zip(others, panel, strict=True)
        ]
        axes.set_title("\n".join(names), loc="left", size=10, color=LIGHT.ink, parse_math=False)
    bar: Any = figure.colorbar(image, ax=figure.axes, aspect=12 * height * rows / 2)
    bar.outline.set_visible(False)
    bar.ax.yaxis.set_major_formatter(
        lambda value, _: (
            format_score(metric, value) if metric.statistic == "share" else f"{value:,.10g}"
        )
    )
    bar.ax.minorticks_off()
    bar.ax.tick_params(colors=LIGHT.muted, labelsize=8, length=0)
    return figure


def _table(results: SweepResults, metric: str) -> tuple[Floats, list[Axis]]:
    """The policy is the last axis. Axes with one value are dropped, as long as two are left."""
    sweep = results.sweep
    policies = sweep.config.policies
    axes = [(key, [*map(label_text, labels)]) for key, labels in sweep.axes.items()]
    axes.append(("policy", list(policies)))
    values = np.full([len(labels) for _, labels in axes], np.nan)
    for (point, policy), estimates in results.estimates.items():
        values[*point, policies.index(policy)] = estimates[metric]["value"]
    kept = [axis for axis in axes if len(axis[1]) > 1]
    if len(kept) < 2 and len(policies) == 1:
        kept.append(axes[-1])
    kept = [("", [""])] * (2 - len(kept)) + kept
    return values.reshape([len(labels) for _, labels in kept]), kept


def _scale(values: Floats, metric: Metric) -> Normalize:
    known = values[~np.isnan(values)]
    if metric.statistic == "share" or not known.any():
        return Normalize(0, 1)
    low, high = known.min(), known.max()
    return LogNorm(low, high) if 0 < 50 * low < high else Normalize(min(low, 0), high)


def _draw_panel(axes: Axes, values: Floats, metric: Metric, scale: Normalize) -> Any:
    edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
    has_room = max(values.shape) <= _MAX_TICKS
    image = axes.pcolormesh(
        *edges, values, cmap=_COLOURS, norm=scale, edgecolors=LIGHT.paper, lw=float(has_room)
    )
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if has_room else ():
        if np.isnan(value):
            text, colour = "failed", LIGHT.policy(0)
        else:
            text = format_score(metric, value)
            colour = LIGHT.paper if scale(value) > 0.43 else LIGHT.ink
        axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
    return image


def _name_axis(axis: Any, named: Axis, slant: bool = False) -> None:
    key, labels = named
    ticks = range(0, len(labels), math.ceil(len(labels) / _MAX_TICKS))
    shown = [labels[at] if len(labels[at]) <= 24 else f"…{labels[at][-23:]}" for at in ticks]
    style = {"rotation": 30, "ha": "right"} if slant else {}
    axis.set_ticks(ticks, shown, parse_math=False, **style)
    axis.set_tick_params(colors=LIGHT.muted, labelsize=9, length=0)
    axis.set_label_text(key, color=LIGHT.muted, size=9, parse_math=False)
