"""A sweep's results as files: its tables, its pictures, and `report.html`, which has both."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.sweep.least_team import LEAST_TEAM, Search, searches, slope
from herding_agents.sweep.reporting.heat_maps import heat_map, heat_map_of
from herding_agents.sweep.reporting.results import SweepResults, table_of
from herding_agents.tables import write_csv
from herding_env.config.files.yaml_files import yaml_text
from herding_env.drawing.charts import chart_figure
from herding_env.drawing.figures import save_figure
from herding_env.drawing.page import Series, chart, save_page

_TEMPLATE = Path(__file__).parent / "templates" / "sweep.html"


def write_report(results: SweepResults, folder: Path, figures: Sequence[str] = ()) -> None:
    """`figures` are formats beside PNG."""
    sweep, config, table = results.sweep, results.sweep.config, table_of(results)
    write_csv(folder / "results.csv", table.rows)
    if results.failures:
        write_csv(folder / "failures.csv", results.failures)
    found = searches(sweep, results.outcomes)  # They leave too many gaps for a heat map.
    for name in [LEAST_TEAM] if found else sweep.metrics:
        figure = _least_team_figure(found) if found else heat_map(results, name)
        for suffix in dict.fromkeys(["png", *figures]):
            save_figure(figure, folder / f"{name}.{suffix}")
    save_page(
        _TEMPLATE,
        folder / "report.html",
        title=config.title,
        subtitle=f"Every cell is the same {config.episodes:,} {config.starts} starts.",
        maps=[] if found else [heat_map_of(results, name) for name in sweep.metrics],
        least_team=_least_team_chart(found) if found else None,
        policies=config.policies,
        axes=table.shown_axes,
        metrics=sweep.metrics.values(),
        lines=list(table.lines([*sweep.metrics.values()])),
        format_score=format_score,
        format_interval=format_interval,
        failures=[(results.describe(failure), failure["cause"]) for failure in results.failures],
        settings=yaml_text(sweep.settings),
    )


def _least_team_chart(found: list[Search]) -> dict[str, Any]:
    """Against the root of the flock's size, with a fitted line for each policy."""
    series, line = [], np.linspace(0, max(search.sheep for search in found) ** 0.5, 51)
    for index, policy in enumerate(dict.fromkeys(search.policy for search in found)):
        ended = [s for s in found if s.policy == policy and s.least_team is not None]
        label = f"{policy}: {slope(ended):.2f}·√M" if ended else f"{policy}: none"
        roots, teams = [s.sheep**0.5 for s in ended], [s.least_team or 0 for s in ended]
        series.append(Series(label, index, roots, teams, "point"))
        series += [Series(label, index, line, slope(ended) * line)] if ended else []
    ticks = [(size**0.5, f"{size:,}") for size in sorted({search.sheep for search in found})]
    title = "The fewest dogs that succeed from most starts"
    return chart(title, "Sheep, M", series) | {"xTicks": ticks}


def _least_team_figure(found: list[Search]) -> Figure:
    figure = chart_figure(_least_team_chart(found))
    axes = figure.axes[0]
    axes.set(xlabel="Sheep, M, spaced by their square root", ylim=(0, None))
    axes.set_ylabel(
        "Dogs", color=axes.xaxis.label.get_color(), size=axes.xaxis.label.get_fontsize()
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    points = [line for line in axes.lines if line.get_marker() == "o"]
    for line, marker in zip(points, itertools.cycle("oxs+^v")):  # Two teams are often equal.
        line.set(marker=marker, markeredgewidth=1.6)
    return figure
