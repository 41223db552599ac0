"""A finished sweep, read from its folder. That needs neither its file nor its users' code."""

import contextlib
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

from herding_agents.evaluation.metrics import recorded_metric
from herding_agents.evaluation.score_table import chosen_metrics
from herding_agents.sweep.reporting.table import Row, Table
from herding_agents.sweep.storing.description import DESCRIPTION, read_description
from herding_agents.sweep.storing.job_store import JobStore
from herding_agents.tables import TableStyle, read_csv
from herding_env import FormatError, InputError
from herding_env.recording.storage import PathLike, reading

_NOT_METRICS = ("policy", "training_seed", "episode", "seed", "job", "run", "format_version")


class StoredSweep(NamedTuple):
    path: Path
    description: dict[str, Any]
    rows: list[dict[str, str]]
    axes: list[str]

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        description, results = read_description(Path(folder)), Path(folder) / "results.csv"
        with reading(results):
            rows = read_csv(results) if results.exists() else []
            axes = list(rows[0])[: list(rows[0]).index("policy")] if rows else []
        if not rows:
            raise InputError(f"the sweep in {folder} has no results yet; run it again to resume")
        return cls(Path(folder), description, rows, axes)

    @property
    def runs(self) -> list[Path]:
        """The run folders of its grid. The folder `runs` may also hold those of earlier grids."""
        return [self.path / run for run in dict.fromkeys(row["run"] for row in self.rows) if run]

    def table(self, style: TableStyle = "markdown", metrics: Iterable[str] | None = None) -> str:
        """As `SweepResults.table`."""
        names = [name for name in self.rows[0] if name not in (*self.axes, *_NOT_METRICS)]
        with reading(self.path / DESCRIPTION):
            records = self.description.get("metric_records", {})
            measured = {name: recorded_metric(name, records) for name in names}
            shown = [name for name in self.description.get("metrics", []) if name in measured]
        chosen = chosen_metrics(measured, (shown or names[:2]) if metrics is None else metrics)
        with reading(self.path / "results.csv"):
            notes = {key: self._notes(row) for key, row in {r["job"]: r for r in self.rows}.items()}
            return Table(self.rows, self.axes, notes).text(chosen, style)

    def _notes(self, row: Row) -> Row:
        """Before format version 3, only the job's own file knew its algorithm and horizon."""
        if notes := self.description.get("jobs", {}).get(row["job"]):
            return dict(notes)
        notes = {"method": row["policy"], "remark": "", "horizon": math.inf}
        with contextlib.suppress(FormatError):
            config = JobStore(self.path).config_of(row["job"])
            notes["method"] = config.get("training", {}).get("algorithm", row["policy"])
            notes["horizon"] = config["task"]["horizon"]
        return dict(notes)
