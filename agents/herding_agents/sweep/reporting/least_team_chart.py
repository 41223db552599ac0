"""The least team against the root of the flock's size, with a fitted line for each policy."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from herding_agents.sweep.least_team import Search, slope
from herding_env.drawing.charts import chart_figure
from herding_env.drawing.page import Series, chart


def least_team_chart(searches: list[Search]) -> dict[str, Any]:
    series, line = [], np.linspace(0, max(search.sheep for search in searches) ** 0.5, 51)
    for index, policy in enumerate(dict.fromkeys(search.policy for search in searches)):
        found = [s for s in searches if s.policy == policy and s.least_team is not None]
        label = f"{policy}: {slope(found):.2f}·√M" if found else f"{policy}: none"
        roots, teams = [s.sheep**0.5 for s in found], [s.least_team or 0 for s in found]
        series.append(Series(label, index, roots, teams, "point"))
        series += [Series(label, index, line, slope(found) * line)] if found else []
    return chart("The fewest dogs that succeed from most starts", "√M, for M sheep", series)


def least_team_figure(searches: list[Search]) -> Figure:
    figure = chart_figure(least_team_chart(searches))
    axes, sizes = figure.axes[0], sorted({search.sheep for search in searches})
    axes.set_xticks(np.sqrt(sizes), map(str, sizes))
    axes.set(xlabel="Sheep, M, on a scale of √M", ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    points = [line for line in axes.lines if line.get_marker() == "o"]
    for line, marker in zip(points, itertools.cycle("oxs+^v")):  # Two teams are often equal.
        line.set(marker=marker, markeredgewidth=1.6)
    return figure
