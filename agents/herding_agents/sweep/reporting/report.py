"""A sweep's results as files: its tables, its pictures, and `report.html`, which has both."""

from collections.abc import Sequence
from pathlib import Path

from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.sweep.least_team import LEAST_TEAM, searches
from herding_agents.sweep.reporting.heat_maps import heat_map, heat_map_of
from herding_agents.sweep.reporting.least_team_chart import least_team_chart, least_team_figure
from herding_agents.sweep.reporting.results import SweepResults, table_of
from herding_agents.tables import write_csv
from herding_env.config.files.yaml_files import yaml_text
from herding_env.drawing.figures import save_figure
from herding_env.drawing.page import save_page

_TEMPLATE = Path(__file__).parent / "templates" / "sweep.html"


def write_report(results: SweepResults, folder: Path, figures: Sequence[str] = ()) -> None:
    """`figures` are formats beside PNG."""
    sweep, config, table = results.sweep, results.sweep.config, table_of(results)
    write_csv(folder / "results.csv", results.rows())
    if results.failures:
        write_csv(folder / "failures.csv", results.failures)
    # A search leaves too many gaps for a heat map.
    found = searches(sweep, results.outcomes) if config.least_team else []
    for name in [LEAST_TEAM] if found else sweep.metrics:
        figure = least_team_figure(found) if found else heat_map(results, name)
        for suffix in dict.fromkeys(["png", *figures]):
            save_figure(figure, folder / f"{name}.{suffix}")
    save_page(
        _TEMPLATE,
        folder / "report.html",
        title=config.title,
        subtitle=f"Every cell is the same {config.episodes:,} {config.starts} starts.",
        maps=[] if found else [heat_map_of(results, name) for name in sweep.metrics],
        least_team=least_team_chart(found) if found else None,
        policies=config.policies,
        axes=table.shown_axes,
        metrics=sweep.metrics.values(),
        lines=list(table.lines([*sweep.metrics.values()])),
        format_score=format_score,
        format_interval=format_interval,
        failures=[(results.describe(failure), failure["cause"]) for failure in results.failures],
        settings=yaml_text(sweep.settings),
    )
