"""A benchmark's `report.html` and `paths.png`."""

import functools
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from herding_agents.evaluation import charts
from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.metrics import summary_of
from herding_agents.evaluation.paths import paths_figure, sample_paths
from herding_agents.evaluation.rollout import Rollout
from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.summary import Benchmark, Method
from herding_env.arrays import Complexes
from herding_env.drawing import replay, scene
from herding_env.drawing.charts import chart_figure
from herding_env.drawing.figures import save_figure
from herding_env.drawing.page import figure_formats, save_page
from herding_env.plugins import Plugin
from herding_env.recording.storage import PathLike

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"
_MAP_SIDE = 1000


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
    paths, shown = paths_figure(maps), charts.charts_of(benchmark)
    for suffix in {"png", *formats}:
        save_figure(paths, Path(folder) / f"paths.{suffix}")
    for (name, (spec, _)), suffix in itertools.product(shown.items(), formats):
        save_figure(chart_figure(spec), Path(folder) / f"chart-{name}.{suffix}")
    positions = replay.PAGE_POSITIONS // len(methods)
    ranking = [own for own in benchmark.metrics.values() if own.is_headline and own.better][:3]
    save_page(
        _TEMPLATE,
        Path(folder) / "report.html",
        title=f"Benchmark: {summary['scenario']}",
        subtitle=f"{replay.describe_animals(benchmark.config)}. Every policy meets the same "
        f"{summary['episodes']:,} starts, from version {summary['suite_version']} of the suite.",
        config=benchmark.config,
        goal=summary_of(type(benchmark.config.task)),
        config_text=yaml.safe_dump(summary["config"], sort_keys=False, default_flow_style=None),
        methods=summary["methods"],
        metrics=benchmark.metrics,
        remarks=[benchmark.remark(method) for method in methods],
        heuristic=summary["heuristic"],
        failures=summary["failures"],
        plugins=_plugins(summary),
        ranking=[metric.label.lower() for metric in ranking],
        format_score=format_score,
        format_interval=format_interval,
        charts=shown.values(),
        maps=maps,
        map_side=_MAP_SIDE,
        bar=scene.round_length(maps.view.width / 6),
        map_points=functools.partial(_map_points, maps.view),
        replays=[_replay(own, index, ranking, positions) for index, own in enumerate(methods)],
    )


def _plugins(summary: dict[str, Any]) -> list[Plugin]:
    used = summary["plugins"] + [own for method in summary["methods"] for own in method["plugins"]]
    return [own for at, own in enumerate(used) if own not in used[:at]]


def _replay(method: Method, policy: int, ranking: list[Metric], positions: int) -> dict[str, Any]:
    scores = method.scores
    losses = [scores[own.name].ravel() * (-1 if own.better == "higher" else 1) for own in ranking]
    ranked = np.lexsort(losses[::-1])
    trajectories, labels = [], []
    for rank, chosen in [("Median", ranked[len(ranked) // 2]), ("Worst", ranked[-1])]:
        row, episode = divmod(int(chosen), scores["success"].shape[1])
        rollout = method.rollouts[row]
        trajectories.append(rollout.trajectory(episode))
        caption = f"{rank} episode: {_outcome(rollout, episode)}, seed {rollout.seeds[episode]}"
        name = rollout.policy.name if len(method.rollouts) > 1 else method.name
        labels.append({"name": name, "policy": policy, "caption": caption})
    return replay.replay_data(trajectories, labels, positions)


def _outcome(rollout: Rollout, episode: int) -> str:
    is_drive = rollout.config.task.kind == "drive"
    if not rollout.successes[episode]:
        return "not delivered" if is_drive else "failed"
    time = format_score("delivery_time", rollout.first_time(rollout.stays_at_goal())[episode])
    return f"delivered at {time}" if is_drive else f"at the goal from {time}"


def _map_points(view: scene.Viewport, points: Complexes) -> str:
    """As SVG's `points`, in a square about the origin. Repeats are left out."""
    pixels = np.round((points - view.centre).conj() * _MAP_SIDE / view.width)
    moved = np.append(True, np.diff(pixels) != 0)
    return " ".join(f"{point.real:.0f},{point.imag:.0f}" for point in pixels[moved])
