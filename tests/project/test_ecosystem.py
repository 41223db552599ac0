"""The env in other libraries' hands. Each must give what the plain env gives."""

import functools
import json
import multiprocessing

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

ID = "herding_env:Herding-v0"
CONFIG = {"task": {"horizon": 8}}
ACTIONS = np.random.default_rng(0).uniform(-1, 1, (6, 2, 2)).astype(np.float32)


def play(env, seed, actions):
    env.reset(seed=seed)
    return [env.step(action)[0] for action in actions]


@pytest.fixture
def expected():
    """The observations of seeds 5 and 6, from an env that stays open in this process meanwhile."""
    with gymnasium.make(ID, config=CONFIG) as env:
        yield np.stack([play(env, 5 + index, ACTIONS[:, index]) for index in range(2)], axis=1)


@pytest.mark.parametrize(
    ("mode", "arguments"),
    [
        ("sync", {}),
        ("async", {"context": "fork"}),
    ],
)
def test_gymnasiums_vector_envs(expected, mode, arguments, capfd):
    envs = gymnasium.make_vec(ID, 2, mode, vector_kwargs=arguments, config=CONFIG)
    try:
        assert np.array_equal(play(envs, 5, ACTIONS), expected)
    finally:
        envs.close()
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", [DummyVecEnv, SubprocVecEnv, functools.partial(SubprocVecEnv, start_method="fork")]
)
def test_stable_baselines_vector_envs(expected, kind):
    # A process has one fork server, which the tests of killed training use too.
    multiprocessing.set_forkserver_preload(["herding_agents.training.trainer", "torch._dynamo"])
    envs = make_vec_env(ID, 2, seed=5, env_kwargs={"config": CONFIG}, vec_env_cls=kind)
    try:
        envs.reset()
        assert np.array_equal([envs.step(actions)[0] for actions in ACTIONS], expected)
        model = PPO("MlpPolicy", envs, n_steps=16, batch_size=32, n_epochs=1).learn(32)
        assert [episode["l"] for episode in model.ep_info_buffer] == [8] * 4
    finally:
        envs.close()


def test_an_env_is_recovered_from_its_spec_as_json(expected):
    """This is how Minari stores the env of a data set."""
    text = gymnasium.make(ID, config=CONFIG).spec.to_json()
    assert json.loads(text)["kwargs"] == {"config": CONFIG}
    with gymnasium.make(EnvSpec.from_json(text)) as env:
        assert np.array_equal(play(env, 5, ACTIONS[:, 0]), expected[:, 0])
