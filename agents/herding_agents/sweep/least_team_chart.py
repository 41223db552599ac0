"""The least team against the root of the flock's size, with a fitted line for each policy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from herding_agents.sweep.least_team import Search, slope
from herding_env.drawing import figures
from herding_env.drawing.page import Series, chart
from herding_env.drawing.palette import LIGHT

TITLE = "The least team that succeeds from most starts"


def least_team_chart(searches: list[Search]) -> Figure:
    figure = figures.new_figure(TITLE, 6.4, 4.6)
    axes, sizes, marks = figure.add_subplot(), sorted({own.sheep for own in searches}), []
    figures.style_chart(axes, "Dogs", "Sheep, M, on a scale of √M")
    ends = np.array([0, sizes[-1] ** 0.5])
    for index, (label, found) in enumerate(_fits(searches)):
        colour, marker = LIGHT.policy(index), "oxs+^v"[index % 6]
        if found:
            roots, teams = np.transpose([(own.sheep**0.5, own.least_team) for own in found])
            axes.plot(roots, teams, marker, color=colour, markeredgewidth=1.6, clip_on=False)
            axes.plot(ends, slope(found) * ends, color=colour, linewidth=1.2)
        marks.append(Line2D([], [], color=colour, marker=marker, label=label))
    axes.set_xticks(np.sqrt(sizes), map(str, sizes))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlim=(0, None), ylim=(0, None))
    figures.add_legend(figure, marks)
    return figure


def least_team_series(searches: list[Search]) -> dict[str, Any]:
    """The same chart for a page, which draws it in the reader's theme."""
    series, line = [], np.linspace(0, max(own.sheep for own in searches) ** 0.5, 51)
    for index, (label, found) in enumerate(_fits(searches)):
        roots, teams = [own.sheep**0.5 for own in found], [own.least_team or 0 for own in found]
        series.append(Series(label, index, roots, teams, "point"))
        series += [Series(label, index, line, slope(found) * line)] if found else []
    return chart(TITLE, "√M, for M sheep", series)


def _fits(searches: list[Search]) -> Iterator[tuple[str, list[Search]]]:
    """For each policy, its label and the searches that found a team."""
    for policy in dict.fromkeys(own.policy for own in searches):
        found = [own for own in searches if own.policy == policy and own.least_team is not None]
        yield f"{policy}: {slope(found):.2f}·√M" if found else f"{policy}: none", found
