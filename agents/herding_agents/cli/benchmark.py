"""`herding benchmark`"""

import dataclasses
from pathlib import Path
from typing import Any

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.comparison import run_benchmark
from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.metrics import HEADLINE_METRICS, METRICS
from herding_agents.evaluation.results import save_results
from herding_agents.terminal import print_table, progress_bar

_COLUMNS = {name: METRICS[name] for name in HEADLINE_METRICS} | {"delivery_time": "Median delivery"}


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Compare policies on identical starts, and write the results and a report for the browser."""

    policies: tuple[str, ...] = ("heuristic", "ddpg")
    """Names, run folders or module:callable. Runs that differ only in their seed are pooled."""
    episodes: int = 200
    """How many of the suite's starts each policy meets."""
    out: Path = Path("out/benchmark")
    """The folder to write to."""


def run(options: Options) -> None:
    config = options.load()
    options.out.mkdir(parents=True, exist_ok=True)
    steps = len(options.policies) * options.episodes * config.episode_steps
    with progress_bar("Benchmarking", steps) as advance:
        benchmark = run_benchmark(options.policies, config, options.episodes, advance)
    save_results(benchmark, options.out)
    title = f"{config.scenario}: {options.episodes} starts, with 95 % intervals"
    print_table(title, ["Policy", *_COLUMNS.values()], map(_row, benchmark.summary["methods"]))
    _print_written(options.out / "results.csv", options.out / "summary.json")
    from herding_agents.evaluation.report import save_report  # Matplotlib is slow to import.

    save_report(benchmark, options.out)
    _print_written(options.out / "paths.png", options.out / "report.html")


def _print_written(*paths: Path) -> None:
    print("\n".join(f"Wrote {path}" for path in paths))


def _row(method: dict[str, Any]) -> list[str]:
    name = method["name"] + ("\n(sees every sheep)" if method["sees_every_sheep"] else "")
    estimates = {metric: method["metrics"][metric] for metric in _COLUMNS}
    return [name] + [
        f"{format_score(metric, estimate['value'])}\n{format_interval(metric, estimate)}"
        for metric, estimate in estimates.items()
    ]
