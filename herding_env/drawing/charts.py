"""The charts of pages as matplotlib figures, for PDF and SVG files."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from herding_env.drawing import figures
from herding_env.drawing.palette import LIGHT

_LEGEND_LETTERS = 60


def chart_figure(spec: Mapping[str, Any]) -> Figure:
    """The chart that `page.chart` describes, with a legend, and without its caption."""
    names = dict.fromkeys((series["policy"], series["name"]) for series in spec["series"])
    figure = figures.new_figure("", 5.5, 3.5 + 0.15 * len(names))
    axes = figure.add_subplot()
    figures.style_chart(axes, spec["title"], spec["xLabel"])
    for series in spec["series"]:
        _draw(axes, series)
    axes.update_datalim([(0, 0), (0, spec["yTop"])])
    axes.autoscale_view()
    axes.set_xlim(0 if axes.dataLim.xmin >= 0 else None)
    axes.xaxis.set_major_formatter(figures.short_number)
    if ticks := spec.get("xTicks"):
        axes.set_xticks(*zip(*ticks, strict=True))
    axes.yaxis.set_major_formatter(lambda value, _: figures.short_number(value) + spec["yUnit"])
    marks = [
        Line2D([], [], label=textwrap.fill(name, _LEGEND_LETTERS), **_style(policy))
        for policy, name in names
    ]
    figures.add_legend(figure, marks)
    return figure


def _style(policy: int) -> dict[str, Any]:
    """Once the colours run out they return, dashed."""
    is_repeat = policy >= len(LIGHT.policies)
    return {"color": LIGHT.policy(policy), "linestyle": "--" if is_repeat else "-"}


def _draw(axes: Axes, series: Mapping[str, Any]) -> None:
    x, y, style = np.array(series["x"]), np.array(series["y"]), _style(series["policy"])
    colour = style["color"]
    if series["mark"] == "line":
        if "yRange" in series:
            axes.fill_between(x, *series["yRange"], color=colour, alpha=0.15, linewidth=0)
        axes.plot(x, y, linewidth=1.6, **style)
    elif series["mark"] == "speck":
        axes.scatter(x, y, 8, colour, alpha=0.28, linewidths=0)
    else:
        if ends := series.get("xRange"):
            axes.hlines(y, ends[0], ends[1], colors=colour)
        if ends := series.get("yRange"):
            axes.vlines(x, ends[0], ends[1], colors=colour)
        face = colour if style["linestyle"] == "-" else LIGHT.paper
        axes.plot(x, y, "o", color=colour, markerfacecolor=face)
