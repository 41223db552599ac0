"""What a sweep found: its tidy table, its failures, and an estimate for each cell of the grid."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import Any

from herding_agents.evaluation.intervals import Estimate, estimate
from herding_agents.evaluation.score_table import chosen_metrics
from herding_agents.sweep.grid import Entry, Sweep
from herding_agents.sweep.reporting.table import Table, label_text
from herding_agents.sweep.running.jobs import TRAIN, Failure, Job, JobResult, Success
from herding_agents.sweep.storing.description import job_notes
from herding_agents.sweep.storing.job_store import run_path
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
        rows = []
        for entry, job, success in self._successes():
            scores = {
                metric: values.astype(int if metric in _COUNTS else float).tolist()
                for metric, values in success.scores.items()
            }
            for episode, seed in enumerate(job.seeds):
                row = self._names(entry) | {"episode": episode, "seed": seed}
                row |= {metric: values[episode] for metric, values in scores.items()}
                run = run_path(job) if job.policy == TRAIN else None
                rows.append(row | {"job": job.key, "run": run, "format_version": FORMAT_VERSION})
        return rows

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
            if isinstance(result := self._result(entry), Failure)
        ]

    @functools.cached_property
    def estimates(self) -> dict[Cell, dict[str, Estimate]]:
        """Of the chosen metrics, with training seeds pooled. A cell that failed has none."""
        cells: dict[Cell, list[tuple[Job, Success]]] = {}
        for entry, job, success in self._successes():
            cells.setdefault((entry.point, entry.policy), []).append((job, success))
        return {
            cell: {
                name: estimate(
                    [success.scores[name] for _, success in seeds],
                    metric.statistic,
                    metric.bounds(seeds[0][0].config["task"]["horizon"]),
                )
                for name, metric in self.sweep.metrics.items()
            }
            for cell, seeds in cells.items()
        }

    def describe(self, row: dict[str, Any]) -> str:
        """Where in the sweep one of the rows or failures lies."""
        keys = [*self.sweep.axes, "policy", "training_seed"]
        return ", ".join(f"{key} {label_text(row[key])}" for key in keys if row[key] is not None)

    def _result(self, entry: Entry) -> JobResult | None:
        """None for a job that a search for the least team had no need of."""
        return self.outcomes.get(entry.job.key) if isinstance(entry.job, Job) else entry.job

    def _successes(self) -> Iterator[tuple[Entry, Job, Success]]:
        for entry in self.sweep.entries:
            if isinstance(entry.job, Job) and isinstance(result := self._result(entry), Success):
                yield entry, entry.job, result

    def _names(self, entry: Entry) -> dict[str, Any]:
        labels = self.sweep.labels(entry.point)
        return {**labels, "policy": entry.policy, "training_seed": entry.training_seed}


def table_of(results: SweepResults) -> Table:
    return Table(results.rows(), list(results.sweep.axes), job_notes(results.sweep))
