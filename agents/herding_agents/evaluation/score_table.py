"""Scores with their intervals as a table of text, for benchmarks and sweeps, new or stored."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from herding_agents.evaluation.formatting import format_estimate, heading
from herding_agents.evaluation.intervals import Estimate
from herding_agents.evaluation.metrics import recorded_metric
from herding_agents.policies.base import Policy
from herding_agents.tables import TableStyle, table_text
from herding_env import InputError
from herding_env.errors import suggest
from herding_env.metrics import Metric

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
    lines = [
        [*names, *(format_estimate(m, found[m.name]) if m.name in found else "" for m in metrics)]
        for names, found in rows
    ]
    return table_text([*keys, *map(heading, metrics)], lines, style)


def summary_table(
    summary: Mapping[str, Any], style: TableStyle, metrics: Iterable[str] | None = None
) -> str:
    """`Benchmark.table`, from the benchmark's summary."""
    measured = metrics_in(summary)
    if metrics is None:
        metrics = [name for name, metric in measured.items() if metric.is_headline]
    rows = []
    for method in summary["methods"]:
        remark = remark_on(method, summary["config"]["task"]["observation"])
        rows.append(([method["name"] + f" ({remark})" * bool(remark)], method["metrics"]))
    return score_table(["Policy"], chosen_metrics(measured, metrics), rows, style)


def metrics_in(summary: Mapping[str, Any]) -> dict[str, Metric]:
    """The metrics of a benchmark's summary. Format version 1 has only their names."""
    records = summary.get("metrics", {})
    names = records or summary["methods"][0]["metrics"]
    return {name: recorded_metric(name, records) for name in names}


def knowledge_of(policy: Policy) -> dict[str, Any]:
    """What a summary says of what a policy knows."""
    return {
        "observation": policy.config.task.observation,
        "sees_every_sheep": policy.sees_every_sheep or policy.reads_true_state,
        "reads_true_state": policy.reads_true_state,
    }


def remark_on(method: Mapping[str, Any], observation: str) -> str:
    """What a method of a summary knows, where that is not simply the env's `observation`."""
    if method.get("reads_true_state"):
        return "reads the true state"
    if method["sees_every_sheep"]:
        return "sees every sheep"
    seen = method.get("observation", observation)
    return f"sees {seen}" if seen != observation else ""
