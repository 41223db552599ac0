"""`herding simulate`"""

import dataclasses
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.cli.output import output_folder
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import metrics_of, score_trajectory
from herding_agents.evaluation.rollout import simulate
from herding_agents.policies.loading import check_policies
from herding_agents.terminal import print_table, progress_bar
from herding_env import Trajectory
from herding_env.drawing.recordings import CURVES, check_count, curve_titles, name_of, title_of
from herding_env.drawing.replay import save_replay
from herding_env.recording.dump import write_dump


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
    trajectories: list[Trajectory] = []
    with output_folder(options.out, "simulate") as clear:
        try:
            with progress_bar("Simulating", config.episode_steps * len(options.policy)) as advance:
                for name in options.policy:
                    trajectories.append(simulate(name, config, options.seed, advance))
        finally:
            if trajectories:  # Also those before a policy that failed.
                clear()
                write_episodes(trajectories, options.out, options.dump)


def write_episodes(trajectories: list[Trajectory], folder: Path, dump: bool = False) -> None:
    """Writes each trajectory and their replay, and prints their scores."""
    written = []
    for number, trajectory in enumerate(trajectories, start=1):
        path = folder / f"trajectory{f'-{number}' if number > 1 else ''}.npz"
        trajectory.save(path)
        written.append(path)
        if dump:
            written.append(path.with_suffix(".dump"))
            write_dump(trajectory, written[-1])
    written.append(folder / "replay.html")
    save_replay(trajectories, written[-1])
    _print_scores(trajectories)
    for path in written:
        print(f"Wrote {path}")


def _print_scores(trajectories: list[Trajectory]) -> None:
    """With no dog there is no task to score, so the table says how the flock ended up."""
    if trajectories[0].config.dogs.count:
        metrics, scores = (
            metrics_of(trajectories[0].config).values(),
            map(score_trajectory, trajectories),
        )
        columns = ["Policy", *(metric.label for metric in metrics)]
        cells = [[format_score(metric, own[metric.name]) for metric in metrics] for own in scores]
    else:
        curves = [run.order | run.reported for run in trajectories]
        titles = CURVES | curve_titles(trajectories)
        columns = ["At the end", *(titles[name] for name in curves[0])]
        cells = [[f"{curve[-1]:.4g}" for curve in own.values()] for own in curves]
    rows = ([name_of(run), *row] for run, row in zip(trajectories, cells, strict=True))
    print_table(title_of(trajectories), columns, rows)
