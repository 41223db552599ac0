"""`herding benchmark`"""

import dataclasses
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.cli.output import output_folder
from herding_agents.evaluation.comparison import run_benchmark
from herding_agents.evaluation.formatting import format_interval, format_score, heading
from herding_agents.evaluation.results import save_results
from herding_agents.evaluation.summary import Benchmark
from herding_agents.terminal import print_table, progress_bar
from herding_env.drawing.page import figure_formats


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Compare policies on identical starts, and write the results and a report for the browser."""

    policies: tuple[str, ...] = ("heuristic", "ddpg")
    """Names, run folders, module:callable or sb3:model.zip. Runs of one recipe are pooled."""
    episodes: int = 200
    """How many of the suite's starts each policy meets."""
    metrics: tuple[str, ...] = ()
    """More metrics to measure, by name, or keys of the env's info."""
    figures: tuple[str, ...] = ()
    """Also write each chart of the report as a file, in these formats: pdf, svg, png."""
    out: Path = Path("out/benchmark")
    """The folder to write to."""


def run(options: Options) -> None:
    config, failure = options.load(), None
    figure_formats(options.figures)
    steps = len(options.policies) * options.episodes * config.episode_steps
    with output_folder(options.out, "benchmark") as clear:
        try:
            with progress_bar("Benchmarking", steps) as advance:
                benchmark = run_benchmark(
                    options.policies, config, options.episodes, advance, metrics=options.metrics
                )
        except Exception as error:
            if not hasattr(error, "benchmark"):
                raise
            benchmark, failure = error.benchmark, error
        if benchmark.methods or any(own.finished for own in benchmark.failures):
            clear()
            _write(benchmark, options)
    if failure:
        raise failure


def _write(benchmark: Benchmark, options: Options) -> None:
    save_results(benchmark, options.out)
    if benchmark.methods:
        _print_scores(benchmark, options.metrics)
    _print_written(options.out, "results.csv", "summary.json", "unfinished.csv")
    if benchmark.methods:
        from herding_agents.evaluation.report import save_report  # Matplotlib is slow to import.

        save_report(benchmark, options.out, options.figures)
        drawn = sorted([*options.out.glob("chart-*.*"), *options.out.glob("paths.*")])
        _print_written(options.out, *(path.name for path in drawn), "report.html")


def _print_written(folder: Path, *names: str) -> None:
    for name in names:
        if (folder / name).exists():
            print(f"Wrote {folder / name}")


def _print_scores(benchmark: Benchmark, asked_for: tuple[str, ...]) -> None:
    metrics = [
        own for own in benchmark.metrics.values() if own.is_headline or own.name in asked_for
    ]
    summary, rows = benchmark.summary, []
    for method, own in zip(benchmark.methods, summary["methods"], strict=True):
        remark = f"\n({text})" if (text := benchmark.remark(method)) else ""
        found = [(metric, own["metrics"][metric.name]) for metric in metrics]
        cells = [f"{format_score(m, e['value'])}\n{format_interval(m, e)}" for m, e in found]
        rows.append([method.name + remark, *cells])
    title = f"{summary['scenario']}: {summary['episodes']} starts, with 95 % intervals"
    print_table(title, ["Policy", *map(heading, metrics)], rows)
