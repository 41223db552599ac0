"""Where the frame has no side to choose, NumPy, torch and ONNX must choose alike."""

import numpy as np
import onnxruntime
import pytest
import torch

from herding_agents import load_policy
from herding_agents.training.trainer import train
from herding_env import HerdingVectorEnv

pytestmark = pytest.mark.slow

GRID = 8.0 * np.mgrid[-2.5:3, -2:3].reshape(2, -1).T
DIRECTIONS = np.array([[1, 1], [1, 2], [3, 4], [-1, 1], [0, 1], [-5, -2]])


def assert_alike(policy, observations, path):
    expected = policy.predict(observations)[0]
    in_torch = policy.to_torch()(torch.tensor(observations)).detach().numpy()
    assert in_torch == pytest.approx(expected, abs=1e-5)
    policy.to_onnx(path)
    (actions,) = onnxruntime.InferenceSession(path).run(None, {"observations": observations})
    assert actions == pytest.approx(expected, abs=1e-5)


def in_line(env, sheep, centre, dog):
    """Observations with the dog and the flock's centre on one line through the target."""
    starts = [{"sheep": sheep + centre * way, "dogs": [dog * way]} for way in DIRECTIONS]
    return np.concatenate([env.reset(options=start)[0] for start in starts])


def test_a_dog_in_line_with_the_flock_and_the_target(tmp_path):
    env = HerdingVectorEnv(1)
    assert_alike(load_policy("ddpg", env), in_line(env, GRID, 100, 20), tmp_path / "a.onnx")


def test_sheep_that_are_equally_far_along_the_dogs_axis(tiny, tmp_path):
    experiment = tiny({"task.observation": "full"}, steps=4)
    env = HerdingVectorEnv(1, config=experiment.env)
    policy = load_policy(train(experiment, tmp_path / "run").run.path, env)
    assert_alike(policy, in_line(env, GRID, 100, 200), tmp_path / "a.onnx")


def test_a_team_in_line_with_its_sheep(tmp_path):
    env = HerdingVectorEnv(1, "gather", {"dogs.count": 1, "flock.size": 1})
    observations = in_line(env, np.zeros((1, 2)), 3, 2)
    assert_alike(load_policy("gather-team", env), observations, tmp_path / "a.onnx")


def test_a_falcon_in_line_with_the_intruder(tmp_path):
    env = HerdingVectorEnv(1, "falcon")
    columns, observations = env.batch.observer.layout.columns, env.reset(seed=0)[0].repeat(60, 0)
    ways = np.random.default_rng(0).uniform(-1, 1, (60, 2)).astype(np.float32)
    observations[:, columns["inward"][:2]], observations[:, columns["intruder"][:2]] = (
        ways,
        2 * ways,
    )
    starts = HerdingVectorEnv(40, "falcon").reset(seed=0)[0]
    observations = np.concatenate([observations, starts])
    assert_alike(load_policy("ddpg-falcon", env), observations, tmp_path / "a.onnx")
