"""A sweep's episodes, new or stored, summed up as the lines of a table."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from herding_agents.evaluation.intervals import Estimate, estimate
from herding_agents.evaluation.metrics import recorded_metric
from herding_agents.evaluation.score_table import chosen_metrics, score_table
from herding_agents.sweep.running.jobs import TRAIN
from herding_agents.sweep.storing import DESCRIPTION, JobStore, read_sweep
from herding_agents.tables import TableStyle
from herding_env import FormatError
from herding_env.metrics import Metric
from herding_env.recording.storage import reading

_ALGORITHM = "training.algorithm"
_NOT_METRICS = ("policy", "training_seed", "episode", "seed", "job", "run", "format_version")

Row = Mapping[str, Any]
Episodes = dict[str, list[Any]]  # Rows by job, of which a cell has one for each training seed.


class Line(NamedTuple):
    policy: str
    cells: list[str]
    """The method's name, and its value of each axis."""
    estimates: dict[str, Estimate]


class Table(NamedTuple):
    """The rows of `results.csv`, and by each job's key its entry in `sweep.json`."""

    rows: Sequence[Row]
    axes: Sequence[str]
    notes: Mapping[str, Row]

    @property
    def shown_axes(self) -> list[str]:
        """A trained policy goes by its algorithm, which therefore needs no column."""
        return [axis for axis in self.axes if axis != _ALGORITHM]

    def text(self, metrics: Sequence[Metric], style: TableStyle) -> str:
        lines = [line[1:] for line in self.lines(metrics)]
        return score_table(["Policy", *self.shown_axes], metrics, lines, style)

    def lines(self, metrics: Sequence[Metric]) -> Iterator[Line]:
        """One for each policy at each point, or for all the values of an axis that it ignores."""
        cells: dict[str, dict[tuple[str, ...], Episodes]] = {}
        for row in self.rows:
            point = tuple(label_text(row[axis]) for axis in self.axes)
            cell = cells.setdefault(row["policy"], {}).setdefault(point, {})
            cell.setdefault(row["job"], []).append(row)
        for policy, by_point in cells.items():
            alike: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
            for point, episodes in by_point.items():
                alike.setdefault(tuple(episodes), []).append(point)
            for jobs, points in alike.items():
                values = dict(zip(self.axes, map(set, zip(*points, strict=True)), strict=True))
                labels = [min(values[a]) if len(values[a]) == 1 else "any" for a in self.shown_axes]
                notes = self.notes[jobs[0]]
                seeds = seed_count(len(jobs)) if policy == TRAIN else ""
                remarks = ", ".join(filter(None, [seeds, notes["remark"]]))
                name = notes["method"] + f" ({remarks})" * bool(remarks)
                found = estimates_of(by_point[points[0]], metrics, self.notes)
                yield Line(policy, [name, *labels], found)


def stored_table(folder: Path, style: TableStyle, metrics: Iterable[str] | None = None) -> str:
    """As `SweepResults.table`, but it needs neither the sweep's file nor its users' code."""
    description, rows, axes = read_sweep(folder)
    names = [name for name in rows[0] if name not in (*axes, *_NOT_METRICS)]
    with reading(folder / DESCRIPTION):
        records, notes = description.get("metric_records", {}), description.get("jobs", {})
        measured = {name: recorded_metric(name, records) for name in names}
        shown = [name for name in description.get("metrics", []) if name in measured]
    chosen = chosen_metrics(measured, (shown or names[:2]) if metrics is None else metrics)
    with reading(folder / "results.csv"):
        for row in rows:
            if row["job"] not in notes:
                notes[row["job"]] = _earlier_notes(folder, row)
        return Table(rows, axes, notes).text(chosen, style)


def estimates_of(
    jobs: Episodes, metrics: Sequence[Metric], notes: Mapping[str, Row]
) -> dict[str, Estimate]:
    """Of one cell. A job of another task, or of an earlier release, may lack a metric."""
    found, horizon = {}, notes[next(iter(jobs))]["horizon"]
    for metric in metrics:
        scores = [[row.get(metric.name, "") for row in job] for job in jobs.values()]
        if all(job[0] != "" for job in scores):
            table = np.array(scores, float)
            found[metric.name] = estimate(table, metric.statistic, metric.bounds(horizon))
    return found


def label_text(label: object) -> str:
    """As it is written in YAML."""
    return str(label).lower() if str(label) in ("True", "False") else str(label)


def seed_count(seeds: int) -> str:
    return f"{seeds} seed{'s' * (seeds > 1)}"


def _earlier_notes(folder: Path, row: Row) -> Row:
    """Before format version 3, only the job's own file knew its algorithm and horizon."""
    try:
        config = JobStore(folder).read(row["job"])[0]["config"]
    except FormatError:
        config = {"task": {"horizon": math.inf}}
    method = config.get("training", {}).get("algorithm", row["policy"])
    return {"method": method, "remark": "", "horizon": config["task"]["horizon"]}
