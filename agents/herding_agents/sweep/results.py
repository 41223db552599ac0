"""What a sweep found: its tidy table, its failures, and an estimate for each cell of the grid."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.statistics import Estimate, estimate
from herding_agents.sweep.config import TRAIN
from herding_agents.sweep.folder import SWEEP_VERSION, run_path
from herding_agents.sweep.grid import Entry, Sweep
from herding_agents.sweep.jobs import Failure, Job, Outcome, Success

SHARES = ("success", "split")

Cell = tuple[tuple[int, ...], str]  # A point of the grid, and a policy.


def label_text(label: object) -> str:
    """As it is written in YAML."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def _scored_like(metric: str) -> str:
    return "success" if metric in SHARES else metric


def score_text(metric: str, value: float) -> str:
    return format_score(_scored_like(metric), value)


def interval_text(metric: str, found: Estimate) -> str:
    return format_interval(_scored_like(metric), found)


@dataclasses.dataclass(frozen=True, eq=False)
class SweepResults:
    sweep: Sweep
    outcomes: dict[str, Outcome]
    """By job key."""
    reused: int
    """How many of the jobs had finished before."""

    def rows(self) -> list[dict[str, Any]]:
        """One for each episode, in the grid's order, whatever order the jobs ended in."""
        rows = []
        for entry, job, success in self._successes():
            scores = {
                metric: values.astype(int if metric in SHARES else float).tolist()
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
            self._names(entry) | dataclasses.asdict(outcome)
            for entry in self.sweep.entries
            if isinstance(outcome := self._outcome(entry), Failure)
        ]

    @functools.cached_property
    def estimates(self) -> dict[Cell, dict[str, Estimate]]:
        """Of the chosen metrics, with training seeds pooled. A cell that failed has none."""
        cells: dict[Cell, list[Success]] = {}
        for entry, _, success in self._successes():
            cells.setdefault((entry.point, entry.policy), []).append(success)
        return {
            cell: {
                metric: estimate(_scored_like(metric), np.stack([s.scores[metric] for s in seeds]))
                for metric in self.sweep.config.metrics
            }
            for cell, seeds in cells.items()
        }

    def describe(self, row: dict[str, Any]) -> str:
        """Where in the sweep one of the rows or failures lies."""
        keys = [*self.sweep.axes, "policy", "training_seed"]
        return ", ".join(f"{key} {label_text(row[key])}" for key in keys if row[key] is not None)

    def _outcome(self, entry: Entry) -> Outcome:
        return self.outcomes[entry.job.key] if isinstance(entry.job, Job) else entry.job

    def _successes(self) -> Iterator[tuple[Entry, Job, Success]]:
        for entry in self.sweep.entries:
            if isinstance(entry.job, Job) and isinstance(outcome := self._outcome(entry), Success):
                yield entry, entry.job, outcome

    def _names(self, entry: Entry) -> dict[str, Any]:
        labels = self.sweep.labels(entry.point)
        return {**labels, "policy": entry.policy, "training_seed": entry.training_seed}
