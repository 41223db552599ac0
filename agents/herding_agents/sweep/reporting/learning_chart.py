"""The figure of learning curves. It has no title, since a paper gives it a caption."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from herding_agents.evaluation.formatting import heading
from herding_agents.sweep.reporting.method_curves import MethodCurves
from herding_env.drawing import figures
from herding_env.drawing.palette import LIGHT
from herding_env.metrics import Metric

_TEXT_WIDTH_INCHES = 6.75
# Seven markers beside six hues tell 42 methods apart, and seven of them in a grey print.
_MARKERS = "os^Dv<>"
_MARKERS_PER_CURVE = 15
_LEGEND_LETTERS = 55


def learning_chart(metrics: Sequence[Metric], methods: Sequence[MethodCurves]) -> Figure:
    """A panel for each metric. Each method has a hue and a marker."""
    columns = 2 if len(metrics) == 4 else min(len(metrics), 3)
    rows = math.ceil(len(metrics) / columns)
    legend_lines = sum(len(method.label) for method in methods) / _LEGEND_LETTERS
    height = 2.4 * rows + 0.3 + 0.2 * legend_lines
    figure = figures.new_figure("", min(4.2 * columns, _TEXT_WIDTH_INCHES), height)
    for number, metric in enumerate(metrics, start=1):
        axes = figure.add_subplot(rows, columns, number)
        figures.style_chart(axes, heading(metric), "Training steps")
        marks = [_draw_curve(axes, metric, method, at) for at, method in enumerate(methods)]
        _draw_references(axes, metric, methods)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(7 - columns))
        axes.margins(x=0)
        if metric.statistic == "share":
            axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
            axes.set_ylim(0, 1.03)
        else:
            axes.yaxis.set_major_formatter(figures.short_number)
            axes.set_ylim(0 if axes.dataLim.ymin >= 0 else None)
    for name in dict.fromkeys(method.reference for method in methods if method.reference):
        marks.append(Line2D([], [], color=LIGHT.muted, linestyle="--", linewidth=1.2, label=name))
    figures.add_legend(figure, marks)
    return figure


def _draw_curve(axes: Axes, metric: Metric, method: MethodCurves, index: int) -> Line2D:
    steps, (mean, low, high), colour = method.steps, method.band(metric), LIGHT.policy(index)
    axes.fill_between(steps, low, high, color=colour, alpha=0.17, linewidth=0)
    label = textwrap.fill(method.label, _LEGEND_LETTERS)
    (line,) = axes.plot(steps, mean, color=colour, linewidth=1.5, label=label, clip_on=False)
    every = math.ceil(len(steps) / _MARKERS_PER_CURVE)
    line.set(marker=_MARKERS[index % len(_MARKERS)], markersize=3.5, markevery=every)
    return line


def _draw_references(axes: Axes, metric: Metric, methods: Sequence[MethodCurves]) -> None:
    """One grey line or, where the methods' envs differ in it, one in the hue of each."""
    levels = {
        index: method.reference_scores[metric.name]
        for index, method in enumerate(methods)
        if metric.name in method.reference_scores
    }
    lines = [(level, LIGHT.policy(index)) for index, level in levels.items()]
    if len(set(levels.values())) == 1:
        lines = [(lines[0][0], LIGHT.muted)]
    for level, colour in lines:
        axes.axhline(level, color=colour, linestyle="--", linewidth=1.2, zorder=1.5)
