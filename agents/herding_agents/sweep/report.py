"""A sweep's heat maps as PNG files, and `report.html`, which holds them and its table."""

import base64
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml
from matplotlib.figure import Figure

from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.metrics import METRICS
from herding_agents.sweep.heat_maps import heat_map, metric_title
from herding_agents.sweep.least_team import searches
from herding_agents.sweep.least_team_chart import TITLE, least_team_chart
from herding_agents.sweep.results import SweepResults, label_text
from herding_env.drawing.figures import save_figure
from herding_env.drawing.page import save_page

_TEMPLATE = Path(__file__).parent / "templates" / "sweep.html"
_LEAST_TEAM = "least_team"


def write_report(results: SweepResults, folder: Path, earlier: Iterable[str] = ()) -> None:
    """`earlier` are the metrics that the folder's last report showed."""
    sweep, config = results.sweep, results.sweep.config
    pictures, drawn = {}, set()
    for name, title, figure in _figures(results):
        save_figure(figure, path := folder / f"{name}.png")
        pictures[title] = base64.b64encode(path.read_bytes()).decode()
        drawn.add(name)
    for name in {*METRICS, *earlier, _LEAST_TEAM} - drawn:
        (folder / f"{name}.png").unlink(missing_ok=True)  # It would show an earlier grid.
    rows = [
        {
            "policy": policy,
            "colour": config.policies.index(policy),
            "labels": [*map(label_text, sweep.labels(point).values())],
            "scores": [
                (format_score(metric, found["value"]), format_interval(metric, found))
                for metric, found in zip(sweep.metrics.values(), estimates.values(), strict=True)
            ],
        }
        for (point, policy), estimates in results.estimates.items()
    ]
    seeds = f" Trained policies pool {len(config.seeds)} seeds." if len(config.seeds) > 1 else ""
    save_page(
        _TEMPLATE,
        folder / "report.html",
        title=config.title,
        subtitle=f"Every cell is the same {config.episodes:,} {config.starts} starts.{seeds}",
        pictures=pictures,
        columns=[*sweep.axes, *map(metric_title, sweep.metrics.values())],
        rows=rows,
        failures=[(results.describe(failure), failure["cause"]) for failure in results.failures],
        settings=yaml.safe_dump(
            sweep.settings, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def _figures(results: SweepResults) -> Iterator[tuple[str, str, Figure]]:
    """Each with its file's name and its title. A search leaves too many gaps for a heat map."""
    if results.sweep.config.least_team:
        yield _LEAST_TEAM, TITLE, least_team_chart(searches(results.sweep, results.outcomes))
        return
    for name, metric in results.sweep.metrics.items():
        yield name, metric_title(metric), heat_map(results, name)
