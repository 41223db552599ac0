#!/usr/bin/env python3
"""Draws the README's animation of `sheepdog`, and the results page's replay of its failures."""

from pathlib import Path

from herding_agents.evaluation.rollout import record_level
from herding_agents.policies.loading import find_policy
from herding_agents.suite.levels import family_config
from herding_env import Trajectory
from herding_env.drawing.animation import save_gif
from herding_env.drawing.replay import save_replay

DOCS = Path(__file__).parents[1] / "docs"


def first_with(family: str, difficulty: float, success: bool) -> Trajectory:
    """The episode of the lowest seed that has this outcome. No such seed is a test level's."""
    policy, config = find_policy("sheepdog"), family_config(family)
    runs = (record_level(policy, config, seed, difficulty) for seed in range(100))
    return next(run for run in runs if run.info["is_success"][-1] == success)


if __name__ == "__main__":
    solved = [
        first_with(name, 0.5, True) for name in ("clutter", "muster", "trial", "gather-clutter")
    ]
    save_gif(solved, DOCS / "images/sheepdog.gif", width=340, seconds=8)
    failed = [first_with(name, 0.8, False) for name in ("maze", "search", "shed")]
    save_replay(failed, DOCS / "images/sheepdog-failures.html")
