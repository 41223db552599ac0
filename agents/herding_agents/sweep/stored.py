"""A finished sweep, read from its folder. That needs neither its file nor its users' code."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from herding_agents.evaluation.metrics import recorded_metric
from herding_agents.evaluation.score_table import chosen_metrics
from herding_agents.evaluation.scoring import Metric
from herding_agents.sweep.folder import read_description
from herding_agents.sweep.table import sweep_table
from herding_agents.tables import TableStyle, read_csv
from herding_env import InputError
from herding_env.recording.storage import PathLike, reading

_NOT_METRICS = ("policy", "training_seed", "episode", "seed", "job", "run", "format_version")


@dataclasses.dataclass(frozen=True, eq=False)
class StoredSweep:
    path: Path
    rows: list[dict[str, str]] = dataclasses.field(repr=False)
    axes: list[str]
    measured: dict[str, Metric] = dataclasses.field(repr=False)
    shown: list[str]
    """The metrics of its heat maps."""

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        path = Path(folder)
        description, results = read_description(path), path / "results.csv"
        with reading(results):
            rows = read_csv(results) if results.exists() else []
        if not rows:
            raise InputError(f"the sweep in {path} has no results yet; run it again to resume")
        with reading(results):
            columns = list(rows[0])
            axes = columns[: columns.index("policy")]
        with reading(path / "sweep.json"):
            records = description.get("metric_records", {})
            names = [name for name in columns if name not in (*axes, *_NOT_METRICS)]
            measured = {name: recorded_metric(name, records) for name in names}
            shown = [name for name in description.get("metrics", []) if name in measured]
        return cls(path, rows, axes, measured, shown or names[:2])

    @property
    def runs(self) -> list[Path]:
        """The run folders of its grid. The folder `runs` may also hold those of earlier grids."""
        return [self.path / run for run in dict.fromkeys(row["run"] for row in self.rows) if run]

    def table(self, style: TableStyle = "markdown", metrics: Iterable[str] | None = None) -> str:
        """As `SweepResults.table`."""
        chosen = chosen_metrics(self.measured, self.shown if metrics is None else metrics)
        with reading(self.path / "results.csv"):
            return sweep_table(self.rows, self.axes, chosen, style)
