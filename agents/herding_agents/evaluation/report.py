"""A benchmark's `report.html` and `paths.png`."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from herding_agents.evaluation import charts
from herding_agents.evaluation.comparison import Benchmark, Method
from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.metrics import METRICS
from herding_agents.evaluation.paths import paths_figure, sample_paths
from herding_env.arrays import Complexes
from herding_env.drawing import figures, replay, scene
from herding_env.drawing.page import save_page
from herding_env.recording.storage import PathLike

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"
_MAP_SIDE = 1000


def save_report(benchmark: Benchmark, folder: PathLike) -> None:
    """The episodes that it shows are run again from their recorded actions."""
    summary, methods, maps = benchmark.summary, benchmark.methods, sample_paths(benchmark)
    figures.save_figure(paths_figure(maps), Path(folder) / "paths.png")
    positions = replay.PAGE_POSITIONS // len(methods)
    save_page(
        _TEMPLATE,
        Path(folder) / "report.html",
        title=f"Benchmark: {summary['scenario']}",
        subtitle=f"{replay.describe_cast(benchmark.config)}. Every policy meets the same "
        f"{summary['episodes']:,} starts, from version {summary['suite_version']} of the suite.",
        config=benchmark.config,
        config_text=yaml.safe_dump(summary["config"], sort_keys=False, default_flow_style=None),
        methods=summary["methods"],
        metrics=METRICS,
        format_score=format_score,
        format_interval=format_interval,
        delivery_chart=charts.delivery_chart(benchmark),
        distance_chart=charts.distance_chart(benchmark),
        effort_chart=charts.effort_chart(benchmark),
        maps=maps,
        map_side=_MAP_SIDE,
        bar=scene.round_length(maps.view.width / 6),
        map_points=functools.partial(_map_points, maps.view),
        replays=[_replay(method, index, positions) for index, method in enumerate(methods)],
    )


def _replay(method: Method, policy: int, positions: int) -> dict[str, Any]:
    """Episodes are ranked by delivery time, and then by hold error."""
    scores = method.scores
    ranked = np.lexsort((scores["hold_error"].ravel(), scores["delivery_time"].ravel()))
    trajectories, labels = [], []
    for rank, chosen in [("Median", ranked[len(ranked) // 2]), ("Worst", ranked[-1])]:
        row, episode = divmod(int(chosen), scores["success"].shape[1])
        rollout = method.rollouts[row]
        time = format_score("delivery_time", scores["delivery_time"][row, episode])
        outcome = f"delivered at {time}" if rollout.penned[episode, -1] else "not delivered"
        trajectories.append(rollout.trajectory(episode))
        caption = f"{rank} episode: {outcome}, seed {rollout.seeds[episode]}"
        labels.append({"name": rollout.policy.name, "policy": policy, "caption": caption})
    return replay.replay_data(trajectories, labels, positions)


def _map_points(view: scene.View, points: Complexes) -> str:
    """As SVG's `points`, in a square about the origin. Repeats are left out."""
    pixels = np.round((points - view.centre).conj() * _MAP_SIDE / view.width)
    moved = np.append(True, np.diff(pixels) != 0)
    return " ".join(f"{point.real:.0f},{point.imag:.0f}" for point in pixels[moved])
