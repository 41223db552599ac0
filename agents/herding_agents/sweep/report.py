"""A sweep's heat maps as files, and `report.html`, which has them again and the table."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml

from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.metrics import METRICS
from herding_agents.sweep.heat_maps import heat_map, heat_map_of
from herding_agents.sweep.least_team import searches
from herding_agents.sweep.least_team_chart import least_team_chart, least_team_series
from herding_agents.sweep.results import SweepResults
from herding_agents.sweep.table import label_text
from herding_env.drawing.figures import save_figure
from herding_env.drawing.page import FIGURE_FORMATS, save_page

_TEMPLATE = Path(__file__).parent / "templates" / "sweep.html"
_LEAST_TEAM = "least_team"


def write_report(
    results: SweepResults, folder: Path, earlier: Iterable[str] = (), figures: Sequence[str] = ()
) -> None:
    """`earlier` are the metrics of the folder's last report, and `figures` formats beside PNG."""
    sweep, config = results.sweep, results.sweep.config
    for name in {*METRICS, *earlier, _LEAST_TEAM}:  # They would show an earlier grid.
        for suffix in FIGURE_FORMATS:
            (folder / f"{name}.{suffix}").unlink(missing_ok=True)
    # A search leaves too many gaps for a heat map.
    found = searches(sweep, results.outcomes) if config.least_team else []
    for name in [_LEAST_TEAM] if found else sweep.metrics:
        figure = least_team_chart(found) if found else heat_map(results, name)
        for suffix in dict.fromkeys(["png", *figures]):
            save_figure(figure, folder / f"{name}.{suffix}")
    rows = [
        {
            "policy": policy,
            "colour": config.policies.index(policy),
            "labels": [*map(label_text, sweep.labels(point).values())],
            "estimates": estimates,
        }
        for (point, policy), estimates in results.estimates.items()
    ]
    seeds = f" Trained policies pool {len(config.seeds)} seeds." if len(config.seeds) > 1 else ""
    save_page(
        _TEMPLATE,
        folder / "report.html",
        title=config.title,
        subtitle=f"Every cell is the same {config.episodes:,} {config.starts} starts.{seeds}",
        maps=[] if found else [heat_map_of(results, name) for name in sweep.metrics],
        least_team=least_team_series(found) if found else None,
        axes=sweep.axes,
        metrics=sweep.metrics.values(),
        rows=rows,
        format_score=format_score,
        format_interval=format_interval,
        failures=[(results.describe(failure), failure["cause"]) for failure in results.failures],
        settings=yaml.safe_dump(
            sweep.settings, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )
