"""`herding benchmark`"""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.comparison import run_benchmark
from herding_agents.evaluation.formatting import format_interval, format_score, heading
from herding_agents.evaluation.results import save_results
from herding_agents.evaluation.summary import Benchmark
from herding_agents.policies.base import PolicyError
from herding_agents.policies.loading import check_policies
from herding_agents.terminal import print_table, print_written, progress_bar
from herding_env import Config
from herding_env.drawing.page import figure_formats
from herding_env.mdp.task import task_of
from herding_env.recording.output import output_folder


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Compare policies on identical starts, and write the results and a report for the browser."""

    policies: tuple[str, ...] | None = None
    """Names, run folders, module:callable or sb3:model.zip. Runs of one recipe are pooled.
    By default the baseline, and ddpg if it can run."""
    episodes: int = 200
    """How many of the benchmark's starts each policy meets."""
    baseline: str | None = None
    """The policy that the others are compared with. By default the task's own."""
    metrics: tuple[str, ...] = ()
    """More metrics to measure, by name, or keys of the env's info."""
    figures: tuple[str, ...] = ()
    """Also write each chart of the report as a file, in these formats: pdf, svg, png."""
    out: Path = Path("out/benchmark")
    """The folder to write to."""


def run(options: Options) -> None:
    config, formats = options.load(), figure_formats(options.figures)
    # Only now, as matplotlib is slow to import.
    from herding_agents.evaluation.report import report_files, save_report

    names = ["results.csv", "summary.json", "unfinished.csv", *report_files(config, formats)]
    with output_folder(options.out, "benchmark", names) as output:
        benchmark, failure = _compare(config, options)
        save_results(benchmark, output.draft)
        output.keep_unfinished = True
        if benchmark.methods:
            _print_scores(benchmark, options.metrics)
            save_report(benchmark, output.draft, formats)
        if failure:
            raise failure
    print_written(output.written)


def _compare(config: Config, options: Options) -> tuple[Benchmark, Exception | None]:
    """If a policy fails, the others' results come with its error."""
    policies, episodes = options.policies, options.episodes
    if policies is None:
        baseline = options.baseline or task_of(config).baseline_in(config) or "idle"
        policies = tuple(dict.fromkeys([baseline, *able_to_run(["ddpg"], config)]))
    choices: dict[str, Any] = {"metrics": options.metrics, "baseline": options.baseline}
    with progress_bar("Benchmarking", len(policies) * episodes * config.episode_steps) as advance:
        try:
            return run_benchmark(policies, config, episodes, advance, **choices), None
        except Exception as error:
            if not hasattr(error, "benchmark"):
                raise
            return error.benchmark, error


def able_to_run(names: Iterable[str], config: Config) -> Iterator[str]:
    for name in names:
        with contextlib.suppress(PolicyError):
            check_policies([name], config)
            yield name


def _print_scores(benchmark: Benchmark, asked_for: tuple[str, ...]) -> None:
    metrics = [m for m in benchmark.metrics.values() if m.is_headline or m.name in asked_for]
    summary, rows = benchmark.summary, []
    for method, summed_up in zip(benchmark.methods, summary["methods"], strict=True):
        remark = f"\n({text})" if (text := benchmark.remark(method)) else ""
        found = [(metric, summed_up["metrics"][metric.name]) for metric in metrics]
        cells = [f"{format_score(m, e['value'])}\n{format_interval(m, e)}" for m, e in found]
        rows.append([method.name + remark, *cells])
    title = f"{summary['scenario']}: {summary['episodes']} starts, with 95 % intervals"
    print_table(title, ["Policy", *map(heading, metrics)], rows)
