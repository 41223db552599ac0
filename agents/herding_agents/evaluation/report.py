"""A benchmark's `report.html` and `paths.png`."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from herding_agents.evaluation.charts import charts_for
from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.paths import paths_figure, sample_paths
from herding_agents.evaluation.summary import Benchmark, Method
from herding_env import Config
from herding_env.config.files.yaml_files import yaml_text
from herding_env.drawing import replay
from herding_env.drawing.charts import chart_figure
from herding_env.drawing.figures import save_figure
from herding_env.drawing.outcome import aim_of
from herding_env.drawing.page import figure_formats, save_page
from herding_env.metrics import Metric
from herding_env.recording.storage import PathLike

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"


def report_files(config: Config, formats: Iterable[str] = ()) -> list[str]:
    """The names of the files that `save_report` writes, with `formats` as its `figures`."""
    figures = ["paths", *(f"chart-{name}" for name in charts_for(config))]
    return ["report.html", "paths.png", *(f"{one}.{end}" for end in formats for one in figures)]


def save_report(benchmark: Benchmark, folder: PathLike, figures: Iterable[str] = ()) -> None:
    """Writes `report.html` and `paths.png`. The episodes in them are run again from their actions.

    Args:
        benchmark: From `run_benchmark`.
        folder: Where to write.
        figures: Formats in which to write each chart as a file too: pdf, svg or png.
    """
    formats = figure_formats(figures)
    Path(folder).mkdir(parents=True, exist_ok=True)
    summary, methods, maps = benchmark.summary, benchmark.methods, sample_paths(benchmark)
    paths = paths_figure(maps)
    shown = {name: make(benchmark) for name, make in charts_for(benchmark.config).items()}
    for suffix in {"png", *formats}:
        save_figure(paths, Path(folder) / f"paths.{suffix}")
    for (name, (spec, _)), suffix in itertools.product(shown.items(), formats):
        save_figure(chart_figure(spec), Path(folder) / f"chart-{name}.{suffix}")
    positions = replay.PAGE_POSITIONS // len(methods)
    ranking = [one for one in benchmark.metrics.values() if one.is_headline and one.better][:3]
    save_page(
        _TEMPLATE,
        Path(folder) / "report.html",
        title=f"Benchmark: {summary['scenario']}",
        subtitle=f"{replay.describe_animals(benchmark.config)}. Every policy meets the same "
        f"{summary['episodes']:,} starts.",
        config=benchmark.config,
        goal=aim_of(benchmark.config),
        config_text=yaml_text(summary["config"]),
        summary=summary,
        methods=summary["methods"],
        metrics=benchmark.metrics,
        remarks=[benchmark.remark(method) for method in methods],
        ranking=[metric.label.lower() for metric in ranking],
        format_score=format_score,
        format_interval=format_interval,
        charts=shown.values(),
        maps=maps,
        replays=[_replay(one, index, ranking, positions) for index, one in enumerate(methods)],
    )


def _replay(method: Method, policy: int, ranking: list[Metric], positions: int) -> dict[str, Any]:
    scores = method.scores
    losses = [scores[one.name].ravel() * (-1 if one.better == "higher" else 1) for one in ranking]
    ranked = np.lexsort(losses[::-1])
    trajectories, labels = [], []
    for rank, chosen in [("Median", ranked[len(ranked) // 2]), ("Worst", ranked[-1])]:
        row, episode = divmod(int(chosen), scores["success"].shape[1])
        rollout = method.rollouts[row]
        trajectories.append(rollout.trajectory(episode))
        caption = f"{rank} episode, seed {rollout.seeds[episode]}"
        name = rollout.policy.name if len(method.rollouts) > 1 else method.name
        labels.append({"name": name, "policy": policy, "caption": caption})
    return replay.replay_data(trajectories, labels, positions)
