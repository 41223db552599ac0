"""`herding simulate`"""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import metrics_of, score_trajectory
from herding_agents.evaluation.rollout import simulate
from herding_agents.policies.loading import check_policies
from herding_agents.terminal import print_rows, print_written, progress_bar
from herding_env import Trajectory
from herding_env.drawing.recordings import CURVES, check_count, curve_titles, name_of, title_of
from herding_env.drawing.replay import save_replay
from herding_env.recording.dump import write_dump
from herding_env.recording.output import Output, output_folder


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Run one episode, and write its trajectory and a replay for the browser."""

    policy: tuple[str, ...] = ("heuristic",)
    """A policy's name, a run folder, a plan, module:callable or sb3:model.zip; or several."""
    seed: int = 0
    """Draws the start."""
    out: Path = Path("out/simulate")
    """The folder to write to."""
    dump: bool = False
    """Also write each trajectory as a LAMMPS dump, which OVITO opens."""


def run(options: Options) -> None:
    config = options.load()
    check_count(options.policy)
    check_policies(options.policy, config)
    names = episode_files(len(options.policy), options.dump)
    steps = config.episode_steps * len(options.policy)
    with (
        output_folder(options.out, "simulate", names) as output,
        progress_bar("Simulating", steps) as advance,
    ):
        episodes = (simulate(name, config, options.seed, advance) for name in options.policy)
        trajectories = write_episodes(episodes, output, options.dump)
    print_scores(trajectories)
    print_written(output.written)


def episode_files(count: int, dump: bool = False) -> list[str]:
    """The names that `write_episodes` gives."""
    suffixes = [".npz", ".dump"] if dump else [".npz"]
    return ["replay.html", *(_stem(n) + suffix for n in range(count) for suffix in suffixes)]


def write_episodes(
    episodes: Iterable[Trajectory], output: Output, dump: bool = False
) -> list[Trajectory]:
    """Writes each episode as it ends, so that a later policy's failure spares it, then a replay."""
    trajectories = []
    for number, trajectory in enumerate(episodes):
        trajectory.save(output.draft / f"{_stem(number)}.npz")
        if dump:
            write_dump(trajectory, output.draft / f"{_stem(number)}.dump")
        trajectories.append(trajectory)
        output.keep_unfinished = True
    save_replay(trajectories, output.draft / "replay.html")
    return trajectories


def _stem(number: int) -> str:
    return f"trajectory-{number + 1}" if number else "trajectory"


def print_scores(trajectories: list[Trajectory]) -> None:
    """With no dog there is no task to score, so the table says how the flock ended up."""
    if trajectories[0].config.dogs.count:
        rows = [{"Policy": name_of(run)} | score_cells(run) for run in trajectories]
    else:
        titles, rows = CURVES | curve_titles(trajectories), []
        for run in trajectories:
            ends = {
                titles[name]: f"{curve[-1]:.4g}"
                for name, curve in (run.order | run.reported).items()
            }
            rows.append({"At the end": name_of(run)} | ends)
    print_rows(title_of(trajectories), rows)


def score_cells(trajectory: Trajectory, only_headline: bool = False) -> dict[str, str]:
    """An episode's scores as text, by their labels."""
    scores, metrics = score_trajectory(trajectory), metrics_of(trajectory.config).values()
    shown = (metric for metric in metrics if metric.is_headline or not only_headline)
    return {metric.label: format_score(metric, scores[metric.name]) for metric in shown}
