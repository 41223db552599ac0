"""A benchmark's files: `results.csv`, one row per episode, and `summary.json`."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from herding_agents.evaluation.seeds import STARTS_VERSION, benchmark_seeds
from herding_agents.evaluation.summary import Benchmark, Method, Scores, set_estimates
from herding_agents.tables import read_csv, write_csv
from herding_env.formats import FORMAT_VERSION
from herding_env.recording.storage import PathLike, check_format, format_header, reading, write_text

Row = dict[str, Any]

_VERSIONS = {"suite_version": STARTS_VERSION, "format_version": FORMAT_VERSION}


def save_results(benchmark: Benchmark, folder: PathLike) -> None:
    """Writes `results.csv` and `summary.json`, and `unfinished.csv` if a policy failed midway."""
    path = Path(folder)
    path.mkdir(parents=True, exist_ok=True)
    # These are kept apart, since a mean over them is not one over the same starts.
    partial = [Method([one.finished], one.name) for one in benchmark.failures if one.finished]
    for name, methods in [("results.csv", benchmark.methods), ("unfinished.csv", partial)]:
        if methods:
            write_csv(path / name, [row | _VERSIONS for one in methods for row in one.rows()])
    if benchmark.methods:
        text = json.dumps(format_header("summary", FORMAT_VERSION) | benchmark.summary, indent=2)
        # JSON has no word for infinity, but its readers take 1e999 for it.
        write_text(path / "summary.json", re.sub(r"Infinity(?=,?\n)", "1e999", text) + "\n")


def load_results(folder: PathLike) -> tuple[list[Row], dict[str, Any]]:
    """The rows and the summary that `save_results` wrote.

    The intervals of format versions 1 and 2 were too narrow, so they are computed anew.
    """
    summary_path, rows_path = Path(folder) / "summary.json", Path(folder) / "results.csv"
    with reading(summary_path):
        summary = json.loads(summary_path.read_bytes())
        check_format(summary, "summary", FORMAT_VERSION, summary_path)
        metrics, seeds = summary["methods"][0]["metrics"], benchmark_seeds(summary["episodes"])
    kinds = dict.fromkeys(metrics, float) | dict.fromkeys(["episode", "success", *_VERSIONS], int)
    with reading(rows_path):
        rows: list[Row] = list(read_csv(rows_path))
        for row in rows:
            row |= {name: kind(row[name]) for name, kind in kinds.items()}
            row["seed"] = seeds[row["episode"]]  # A spreadsheet may have rounded an older one.
        if summary["format_version"] < 3:
            scores = {one["name"]: _scores(rows, one, len(seeds)) for one in summary["methods"]}
            summary.setdefault("heuristic", "heuristic" if "heuristic" in scores else None)
            set_estimates(summary, scores)
    return rows, summary


def _scores(rows: list[Row], method: dict[str, Any], episodes: int) -> Scores:
    found = {
        (row["policy"], row["episode"]): row for row in rows if row["method"] == method["name"]
    }
    table = [[found[policy, at] for at in range(episodes)] for policy in method["policies"]]
    return {
        name: np.array([[row[name] for row in line] for line in table], float)
        for name in method["metrics"]
    }
