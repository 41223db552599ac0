"""A result bears the name of the experiment that was run, and a flag changes that experiment."""

import json
from pathlib import Path

import numpy as np
import pytest

from herding_agents import run_benchmark
from herding_agents.cli import main
from herding_env import Config, Trajectory, load_config

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.slow


def simulated(folder, *arguments):
    assert main(["simulate", *arguments, "--task.horizon", "20", "--out", str(folder)]) == 0
    return Trajectory.load(folder / "trajectory.npz").states


def test_a_config_that_names_the_pen_is_benchmarked_with_its_walls():
    """The heuristic knows no walls, and always succeeds without them."""
    result = run_benchmark(["heuristic"], Config(scenario="pen"), 8)
    assert result.config == load_config("pen")
    assert result.summary["methods"][0]["metrics"]["success"]["value"] <= 0.25


def test_a_released_runs_config_under_another_scenario(tmp_path):
    stored = ["--config", str(ROOT / "tests/fixtures/v1/run/config.yaml"), "--scenario", "pen"]
    brief = ["--policies", "idle", "--episodes", "1", "--out", str(tmp_path)]
    assert main(["benchmark", *stored, *brief]) == 0
    config = Config.parse(json.loads((tmp_path / "summary.json").read_text())["config"])
    assert config == load_config("pen", {"flock.size": 5, "task.horizon": 10})


def test_a_flag_takes_the_place_of_a_files_range(tmp_path):
    """Only the dog moves the flock's centre, at first in proportion to its strength."""
    robust = ["--config", str(ROOT / "configs/robust.yaml"), "--dogs.repulsion_strength"]
    runs = (simulated(tmp_path / value, *robust, value) for value in ("25", "5"))
    strong, weak = (states.sheep_velocities[1].mean(axis=0) for states in runs)
    assert strong == pytest.approx(5 * weak, rel=0.01)


def test_a_bearing_moves_the_articles_dog_and_leaves_its_sheep(tmp_path):
    states = simulated(tmp_path, "--scenario", "article", "--start.dog_bearing", "180")
    centre = np.mean(load_config("article").start.sheep, axis=0)
    assert states.sheep_positions[0].mean(axis=0) == pytest.approx(centre)
    assert states.dog_positions[0, 0] == pytest.approx(centre * (1 - 100 / np.hypot(*centre)))
