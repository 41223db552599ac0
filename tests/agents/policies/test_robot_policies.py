"""Rules and networks with robot dogs, and the car of docs/robots.md."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from herding_agents import DogFrame, load_policy, run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.results import load_results
from herding_agents.policies.base import PolicyError
from herding_agents.training.trainer import train
from herding_env import HerdingEnv, InputError, load_config

PAGE = (Path(__file__).parents[3] / "docs/robots.md").read_text("utf-8")
UNICYCLE = {"dogs.model": "unicycle"}
FACING_NORTH = {"dog_headings": [np.pi / 2]}


@pytest.mark.parametrize(
    ("delay", "action", "expected"),
    [
        (0, [0, 0], [0, 0]),
        (0, [0, 0.5], [12 / 20, 0]),  # The point dog would settle at 0.5 · 120 / 5.
        (0, [0, 9], [1, 0]),
        (0, [-0.5, 0], [0.6 * np.cos(np.pi / 4), np.pi / 4]),
        (0, [1e-9, -0.5], [0.6 * np.cos(np.pi - 1), -1]),
        (1, [0.5, 0], [0.6 * np.cos(np.pi / 4), -np.pi / 12]),
    ],
)
def test_the_conversion_is_the_documented_one(delay, action, expected):
    with HerdingEnv(config=UNICYCLE | {"sensing.delay": delay}) as env:
        env.reset(seed=0, options=FACING_NORTH)
        assert env.batch.from_point_dog(action) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("policy", ["heuristic", "pathfinder", "ddpg"])
def test_a_policy_is_converted_once(policy):
    with HerdingEnv(config=UNICYCLE) as robot, HerdingEnv() as point:
        actions = [
            load_policy(policy, env).predict(env.reset(seed=0)[0])[0] for env in (robot, point)
        ]
        assert actions[0] == pytest.approx(robot.batch.from_point_dog(actions[1]), abs=1e-6)


@pytest.mark.slow
def test_rules_and_networks_for_a_point_dog_herd_with_a_unicycle():
    methods = run_benchmark(["tuned", "ddpg"], UNICYCLE, 4).methods
    assert all(method.scores["success"].all() for method in methods)


def test_the_dogs_frame_converts_and_leaves_nan_to_the_env():
    with DogFrame(HerdingEnv(config=UNICYCLE)) as env:
        start = {"sheep": np.mgrid[-2:3, -2.5:3].reshape(2, -1).T * 8, "dogs": [[0, 300]]}
        env.reset(seed=0, options=start | FACING_NORTH)
        env.step(np.array([0.5, 0]))  # Straight away from the flock.
        assert env.unwrapped.state.dog_positions[0] == pytest.approx([0, 312], abs=1e-4)
        with pytest.raises(InputError, match="finite"):
            env.step(np.array([np.nan, 0]))


def test_what_cannot_serve_a_robot_says_so():
    with HerdingEnv(config=UNICYCLE) as env:
        with pytest.raises(PolicyError, match=r"does not cover dogs\.model"):
            load_policy("mpc", env)
        with pytest.raises(PolicyError, match="a point dog's actions"):
            load_policy("ddpg", env).to_torch()


@pytest.mark.slow
def test_a_network_trained_on_a_robots_view_steers_it_directly(tiny, tmp_path):
    view = {"task.observation": "entities", "flock.size": 3}
    train(tiny(UNICYCLE | view, steps=200, evaluation_interval=200), tmp_path / "run")
    with HerdingEnv(config=UNICYCLE | view) as env:
        policy, observation = load_policy(tmp_path / "run", env), env.reset(seed=0)[0]
        outputs = policy.actor.network(observation[None])[0]
        assert policy.predict(observation)[0] == pytest.approx(outputs)
    with pytest.raises(PolicyError, match=r"trained with dogs\.model unicycle"):
        simulate(tmp_path / "run", load_config(None, view))


@pytest.mark.slow
def test_the_pages_car_is_short_and_is_trained_and_benchmarked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    code, commands = re.search(r"(# car\.py\n.*?)```\n\n```sh\n(.*?)```", PAGE, re.S).groups()
    assert len(code.splitlines()) < 25
    Path("car.py").write_text(code)
    brief = "--steps 300 --training.envs 4 --training.warm_up 100 --training.evaluation_episodes 2"
    try:
        for line, rest in zip(
            commands.splitlines(), [brief, "--episodes 2 --out out"], strict=True
        ):
            assert main(shlex.split(f"{line} --task.horizon 20 {rest}")[1:]) == 0
    finally:
        sys.modules.pop("car", None)
    rows, summary = load_results("out")
    assert [row["policy"] for row in rows] == ["ddpg"] * 2 + ["runs/car"] * 2
    assert summary["config"]["dogs"]["wheelbase"] == 12
    run = simulate("runs/car", summary["config"])
    speeds, steering = run.actions[:, 0].T * [[20], [0.7]]
    turns = np.diff(np.unwrap(run.states.dog_headings[:, 0]))
    assert turns == pytest.approx(speeds * np.tan(steering) / 12)
    assert [record["kind"] for record in run.config.plugins()] == ["dog model"]


@pytest.mark.slow
def test_a_network_trained_on_a_point_dogs_view_is_shown_one(tiny, tmp_path):
    """A robot that faces north is to it a point dog that faces east, in a world turned to match."""
    view = {"task.observation": "entities", "flock.size": 2}
    train(tiny(view, steps=200, evaluation_interval=200), tmp_path / "run")
    places = {"sheep": np.array([[10, 50], [-20, 80]]), "dogs": np.array([[30, -40]])}
    turned = {name: rows[:, ::-1] * [1, -1] for name, rows in places.items()}
    with HerdingEnv(config=UNICYCLE | view) as robot, HerdingEnv(config=view) as point:
        starts = {robot: places | FACING_NORTH, point: turned | {"dog_headings": [0]}}
        steered, (x, y) = (
            load_policy(tmp_path / "run", env).predict(env.reset(options=start)[0])[0]
            for env, start in starts.items()
        )
        assert steered == pytest.approx(robot.batch.from_point_dog([-y, x]), abs=1e-4)
