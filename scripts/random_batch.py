#!/usr/bin/env python3
"""What the random batch method saves and loses: `mpc` on large flocks, with and without groups."""

import functools
import time

import tyro

from herding_agents.evaluation.metrics import score
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.planning.mpc import ModelPredictive
from herding_agents.terminal import print_table, progress_bar
from herding_env import load_config
from herding_env.arrays import Floats, Floats32


class Timed(ModelPredictive):
    seconds = 0.0

    def act(self, observations: Floats32) -> Floats:
        began = time.process_time()
        actions = super().act(observations)
        Timed.seconds += time.process_time() - began
        return actions


def compare(
    sheep: int = 200, episodes: int = 10, groups: tuple[int, ...] = (32, 8), horizon: float = 120
) -> None:
    """Runs mpc on the benchmark's first starts of `random`, and times its planning alone."""
    config = load_config(
        "random", {"flock.size": sheep, "task.horizon": horizon, "task.hold_time": horizon / 4}
    )
    roll_out("mpc", load_config("random", {"task.horizon": 1}), [0])  # Compiles, off the clock.
    seeds, runs = benchmark_seeds(episodes), {}
    with progress_bar("Herding", (1 + len(groups)) * episodes * config.episode_steps) as advance:
        for size in (None, *groups):
            Timed.seconds = 0.0
            policy = functools.partial(Timed, settings=Timed.Settings(group_size=size))
            runs[size] = score(roll_out(policy, config, seeds, advance)), Timed.seconds / episodes
    whole, whole_seconds = runs[None]
    rows = [
        [
            str(size or "none"),
            f"{scores['success'].sum():.0f} of {episodes}",
            f"{scores['delivery_time'].mean():.1f}",
            f"{scores['delivery_time'].mean() / whole['delivery_time'].mean() - 1:+.1%}",
            f"{seconds:.2f}",
            f"{whole_seconds / seconds:.1f}",
        ]
        for size, (scores, seconds) in runs.items()
    ]
    columns = ["Groups of", "Success", "Mean delivery", "Loss", "CPU s per episode", "Speed-up"]
    print_table(f"mpc with {sheep:,} sheep", columns, rows)


if __name__ == "__main__":
    tyro.cli(compare)
