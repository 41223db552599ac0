"""A benchmark's files: `results.csv`, one row per episode, and `summary.json`."""

import json
from pathlib import Path
from typing import Any

from herding_agents.evaluation.seeds import SUITE_VERSION
from herding_agents.evaluation.summary import Benchmark, Method
from herding_agents.tables import read_csv, write_csv
from herding_env.recording.storage import PathLike, check_format, format_header, reading, write_text

RESULTS_VERSION = 2


def save_results(benchmark: Benchmark, folder: PathLike) -> None:
    """Writes `results.csv` and `summary.json`, and `unfinished.csv` if a policy failed midway."""
    path = Path(folder)
    path.mkdir(parents=True, exist_ok=True)
    if benchmark.methods:
        write_csv(path / "results.csv", _with_versions(benchmark.rows()))
        summary = {**format_header("summary", RESULTS_VERSION), **benchmark.summary}
        write_text(path / "summary.json", json.dumps(summary, indent=2) + "\n")
    # These are kept apart, since a mean over them is not one over the same starts.
    partial = [Method([own.finished]) for own in benchmark.failures if own.finished]
    if rows := [row for method in partial for row in method.rows()]:
        write_csv(path / "unfinished.csv", _with_versions(rows))
    else:
        (path / "unfinished.csv").unlink(missing_ok=True)


def _with_versions(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        row | {"suite_version": SUITE_VERSION, "format_version": RESULTS_VERSION} for row in rows
    ]


def load_results(folder: PathLike) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The rows and the summary that `save_results` wrote."""
    summary_path, rows_path = Path(folder) / "summary.json", Path(folder) / "results.csv"
    with reading(summary_path):
        summary = json.loads(summary_path.read_text(encoding="utf-8"))
    check_format(summary, "summary", RESULTS_VERSION, summary_path)
    with reading(summary_path):
        metrics = summary["methods"][0]["metrics"]
    kinds = {
        **dict.fromkeys(metrics, float),
        **dict.fromkeys(["episode", "seed", "success", "suite_version", "format_version"], int),
    }
    with reading(rows_path):
        rows = [
            row | {name: kind(row[name]) for name, kind in kinds.items()}
            for row in read_csv(rows_path)
        ]
    return rows, summary
