"""What a sweep found: its tidy table, its failures, and an estimate for each cell of the grid."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from herding_agents.evaluation.statistics import Estimate, estimate
from herding_agents.sweep.config import TRAIN
from herding_agents.sweep.folder import SWEEP_VERSION, run_path
from herding_agents.sweep.grid import Entry, Sweep
from herding_agents.sweep.jobs import Failure, Job, JobResult, Success

_COUNTS = ("success", "split")

Cell = tuple[tuple[int, ...], str]  # A point of the grid, and a policy.


def label_text(label: object) -> str:
    """As it is written in YAML."""
    return str(label).lower() if isinstance(label, bool) else str(label)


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
                rows.append(row | {"job": job.key, "run": run, "format_version": SWEEP_VERSION})
        return rows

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
        cells: dict[Cell, list[Success]] = {}
        for entry, _, success in self._successes():
            cells.setdefault((entry.point, entry.policy), []).append(success)
        return {
            cell: {
                name: estimate(metric, np.stack([own.scores[name] for own in seeds]))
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
