"""What a sweep found: its tidy table, its failures, and an estimate for each cell of the grid."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

from herding_agents.evaluation.intervals import Estimate
from herding_agents.evaluation.score_table import chosen_metrics
from herding_agents.sweep.grid import Entry, Sweep
from herding_agents.sweep.reporting.table import Episodes, Table, estimates_of, label_text
from herding_agents.sweep.running.jobs import TRAIN, Failure, Job, JobResult, Success
from herding_agents.sweep.storing import job_notes
from herding_agents.tables import TableStyle
from herding_env.formats import FORMAT_VERSION

_COUNTS = ("success", "split")

Cell = tuple[tuple[int, ...], str]  # A point of the grid, and a policy.


@dataclasses.dataclass(frozen=True, eq=False)
class SweepResults:
    sweep: Sweep
    outcomes: dict[str, JobResult]
    """By job key."""
    reused: int
    """How many of the jobs had finished before."""

    def rows(self) -> list[dict[str, Any]]:
        """One for each episode, in the grid's order, whatever order the jobs ended in."""
        return [row for entry in self.sweep.entries for row in self._rows(entry)]

    def table(self, style: TableStyle = "markdown", metrics: Iterable[str] | None = None) -> str:
        """A row for each policy at each point, with its scores and their 95 % intervals.

        Args:
            style: "markdown", "html", or "latex", which needs the package booktabs.
            metrics: The columns. By default those of the heat maps.
        """
        sweep = self.sweep
        chosen = chosen_metrics(sweep.measured, sweep.metrics if metrics is None else metrics)
        return table_of(self).text(chosen, style)

    def __repr__(self) -> str:
        return f"<SweepResults of {self.sweep!r}, {len(self.failures):,} failed>"

    def _repr_html_(self) -> str:
        """A notebook shows the table."""
        return self.table("html")

    @functools.cached_property
    def failures(self) -> list[dict[str, Any]]:
        return [
            self._names(entry) | dataclasses.asdict(result)
            for entry in self.sweep.entries
            if isinstance(result := entry.result(self.outcomes), Failure)
        ]

    @functools.cached_property
    def estimates(self) -> dict[Cell, dict[str, Estimate]]:
        """Of the chosen metrics, with training seeds pooled. A cell that failed has none."""
        cells: dict[Cell, Episodes] = {}
        for entry in self.sweep.entries:
            if rows := self._rows(entry):
                cells.setdefault((entry.point, entry.policy), {})[rows[0]["job"]] = rows
        metrics, notes = [*self.sweep.metrics.values()], job_notes(self.sweep)
        return {cell: estimates_of(episodes, metrics, notes) for cell, episodes in cells.items()}

    def describe(self, row: dict[str, Any]) -> str:
        """Where in the sweep one of the rows or failures lies."""
        keys = [*self.sweep.axes, "policy", "training_seed"]
        return ", ".join(f"{key} {label_text(row[key])}" for key in keys if row[key] is not None)

    def _rows(self, entry: Entry) -> list[dict[str, Any]]:
        job, result = entry.job, entry.result(self.outcomes)
        if not (isinstance(job, Job) and isinstance(result, Success)):
            return []
        scores = {
            metric: values.astype(int if metric in _COUNTS else float).tolist()
            for metric, values in result.scores.items()
        }
        run = f"runs/{job.key}" if job.policy == TRAIN else None
        return [
            self._names(entry)
            | {"episode": episode, "seed": seed}
            | {metric: values[episode] for metric, values in scores.items()}
            | {"job": job.key, "run": run, "format_version": FORMAT_VERSION}
            for episode, seed in enumerate(job.seeds)
        ]

    def _names(self, entry: Entry) -> dict[str, Any]:
        labels = self.sweep.labels(entry.point)
        return {**labels, "policy": entry.policy, "training_seed": entry.training_seed}


def table_of(results: SweepResults) -> Table:
    return Table(results.rows(), list(results.sweep.axes), job_notes(results.sweep))
