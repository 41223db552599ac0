"""Scores with their intervals as a table of text, for benchmarks and sweeps, new or stored."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from herding_agents.evaluation.formatting import format_interval, format_score, heading
from herding_agents.evaluation.metrics import recorded_metric
from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.statistics import Estimate
from herding_agents.tables import TableStyle, table_text
from herding_env import InputError
from herding_env.errors import suggest

# The text of a row's first columns, and its estimate of each metric that it has.
ScoreRow = tuple[Sequence[str], Mapping[str, Estimate]]


def chosen_metrics(measured: Mapping[str, Metric], names: Iterable[str]) -> list[Metric]:
    """Those of the `measured` metrics that have these names, in any letter case."""
    spellings = {name.lower(): metric for name, metric in measured.items()}
    chosen = []
    for name in [names] if isinstance(names, str) else names:
        if name.lower() not in spellings:
            raise InputError(f"'{name}' was not measured; {suggest(name, measured)}")
        chosen.append(measured.get(name) or spellings[name.lower()])
    return chosen


def score_table(
    keys: Sequence[str], metrics: Sequence[Metric], rows: Iterable[ScoreRow], style: TableStyle
) -> str:
    """`keys` are the titles of the columns that name a row."""

    def cell(metric: Metric, found: Estimate | None) -> str:
        if found is None:
            return ""
        return f"{format_score(metric, found['value'])} ({format_interval(metric, found)})"

    lines = [
        [*names, *(cell(own, found.get(own.name)) for own in metrics)] for names, found in rows
    ]
    return table_text([*keys, *map(heading, metrics)], lines, style)


def summary_table(
    summary: Mapping[str, Any], style: TableStyle, metrics: Iterable[str] | None = None
) -> str:
    """`Benchmark.table`, from the benchmark's summary."""
    methods, records = summary["methods"], summary.get("metrics", {})
    measured = {name: recorded_metric(name, records) for name in methods[0]["metrics"]}
    if metrics is None:
        metrics = [name for name, metric in measured.items() if metric.is_headline]
    rows = []
    for method in methods:
        remark = remark_on(method, summary["config"]["task"]["observation"])
        rows.append(([method["name"] + f" ({remark})" * bool(remark)], method["metrics"]))
    return score_table(["Policy"], chosen_metrics(measured, metrics), rows, style)


def remark_on(method: Mapping[str, Any], observation: str) -> str:
    """What a method of a summary knows, where that is not simply the env's `observation`."""
    if method.get("reads_true_state"):
        return "reads the true state"
    if method["sees_every_sheep"]:
        return "sees every sheep"
    own = method.get("observation", observation)
    return f"sees {own}" if own != observation else ""
