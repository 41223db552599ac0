"""A benchmark's files: `results.csv`, one row per episode, and `summary.json`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from herding_agents.evaluation.comparison import Benchmark
from herding_agents.evaluation.metrics import METRICS
from herding_agents.evaluation.seeds import SUITE_VERSION
from herding_agents.tables import read_csv, write_csv
from herding_env.recording.storage import PathLike, check_format, format_header, reading, write_text

RESULTS_VERSION = 1


def episode_rows(benchmark: Benchmark) -> Iterator[dict[str, Any]]:
    for method in benchmark.methods:
        for index, rollout in enumerate(method.rollouts):
            for episode, seed in enumerate(rollout.seeds):
                scores = {name: float(method.scores[name][index, episode]) for name in METRICS}
                yield {
                    "policy": rollout.policy.name,
                    "method": method.name,
                    "scenario": benchmark.config.scenario,
                    "episode": episode,
                    "seed": seed,
                    **scores,
                    "success": int(scores["success"]),
                    "suite_version": SUITE_VERSION,
                    "format_version": RESULTS_VERSION,
                }


def save_results(benchmark: Benchmark, folder: PathLike) -> None:
    write_csv(Path(folder) / "results.csv", list(episode_rows(benchmark)))
    summary = {**format_header("summary", RESULTS_VERSION), **benchmark.summary}
    write_text(Path(folder) / "summary.json", json.dumps(summary, indent=2) + "\n")


def load_results(folder: PathLike) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The rows and the summary that `save_results` wrote."""
    summary_path, rows_path = Path(folder) / "summary.json", Path(folder) / "results.csv"
    with reading(summary_path):
        summary = json.loads(summary_path.read_text(encoding="utf-8"))
    check_format(summary, "summary", RESULTS_VERSION, summary_path)
    kinds = {
        **dict.fromkeys(METRICS, float),
        **dict.fromkeys(["episode", "seed", "success", "suite_version", "format_version"], int),
    }
    with reading(rows_path):
        rows = [
            row | {name: kind(row[name]) for name, kind in kinds.items()}
            for row in read_csv(rows_path)
        ]
    return rows, summary
