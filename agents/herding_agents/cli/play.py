"""`herding play`"""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from tabulate import tabulate

from herding_agents.cli.benchmark import able_to_run
from herding_agents.cli.options import EnvOptions
from herding_agents.cli.simulate import episode_files, print_scores, score_cells, write_episodes
from herding_agents.evaluation.rollout import simulate
from herding_agents.policies.loading import check_policies
from herding_agents.policies.networks.actor import SHIPPED, load_actor
from herding_agents.policies.registry import PolicyMaker
from herding_agents.policies.rules.mouse import MouseDog, check_playable
from herding_agents.terminal import print_written
from herding_env import Config, InputError, Trajectory
from herding_env.config.task import TASKS
from herding_env.drawing.recordings import check_count, name_of
from herding_env.drawing.window import Window
from herding_env.envs.base import FPS
from herding_env.mdp.task import Task, task_of
from herding_env.recording.output import output_folder

# How fast a running dog crosses the screen by default, and the bounds on a game's length.
_LENGTHS_PER_SECOND = 4
_SECONDS = (30, 180)


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Steer the dog with the mouse, and then see your score beside others' from the same start."""

    seed: int = 0
    """Draws the start."""
    against: tuple[str, ...] = ()
    """Policies to compare with. By default the task's heuristic, and a shipped network."""
    seconds: float | None = None
    """How long the whole horizon takes to play. By default 30 to 180, by the dog's speed."""
    out: Path = Path("out/play")
    """The folder for the trajectories and their replay."""


def run(options: Options) -> None:
    config, seed = options.load(), options.seed
    check_playable(config)
    rivals = options.against or usual_rivals(config)
    check_count(["you", *rivals])
    check_policies(rivals, config)
    steps_per_second = config.episode_steps / _seconds(config, options.seconds)
    stride = math.ceil(steps_per_second / FPS)

    def episodes(window: Window) -> Iterator[Trajectory]:
        yield simulate(PolicyMaker(lambda batch: MouseDog(batch, window, stride)), config, seed)
        window.say("The others are playing…")
        yield from (simulate(name, config, seed) for name in rivals)

    with contextlib.ExitStack() as stack:
        with output_folder(options.out, "simulate", episode_files(1 + len(rivals))) as output:
            title = f"herding: {config.scenario}"
            window = Window(title, steps_per_second / stride, "herding play")
            stack.callback(window.close)
            runs = write_episodes(episodes(window), output)
        print_scores(runs)
        print_written(output.written)
        window.wait_for_click(f"{_scoreboard(runs)}\n\nClick to close.", covers=True)


def usual_rivals(config: Config) -> list[str]:
    """The task's heuristic, and the shipped network that fits best, as far as there are any."""
    task = task_of(config)
    trained = {path.stem: load_actor(path).experiment for path in sorted(SHIPPED.glob("*.npz"))}
    # A network is a rival in any task that has the baseline of the one that it learnt.
    kinds = {name: run["task"].get("kind", TASKS.default) for name, run in trained.items()}
    networks = [n for n in trained if cast(type[Task], TASKS[kinds[n]]).baseline == task.baseline]
    networks.sort(key=lambda name: (trained[name]["scenario"] != config.scenario, name != "ddpg"))
    rule = task.baseline_in(config) or ""
    return [*able_to_run([rule], config), *itertools.islice(able_to_run(networks, config), 1)]


def _seconds(config: Config, asked: float | None) -> float:
    if asked is None:
        lengths = config.task.horizon * config.scale.dog_speed / config.scale.length
        return min(max(lengths / _LENGTHS_PER_SECOND, _SECONDS[0]), _SECONDS[1])
    if not 0.1 <= asked <= 3600:
        raise InputError(f"--seconds must be from 0.1 to 3600, got {asked:g}")
    return asked


def _scoreboard(runs: list[Trajectory]) -> str:
    """A line for each headline metric, and a column for each dog."""
    columns = [score_cells(run, only_headline=True) for run in runs]
    rows = [[label, *(cells[label] for cells in columns)] for label in columns[0]]
    headings = ["", *map(name_of, runs)]
    return str(tabulate(rows, headings, "plain", stralign="right", disable_numparse=True))
