"""Networks that were trained before observations marked an unseen flock get their old inputs."""

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from herding_agents import load_policy
from herding_agents.policies.features import Features
from herding_agents.policies.networks import Perceptron
from herding_agents.policies.networks.actor import Actor
from herding_agents.policies.networks.learned import LearnedPolicy
from herding_env import HerdingVectorEnv

pytestmark = pytest.mark.slow

# A dog at (900, 0) that sees no sheep, as the release before format version 3 showed it.
BEFORE = np.array([[9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]], np.float32)


def blind(observation):
    env = HerdingVectorEnv(1, config={"sensing.sight": 10, "task.observation": observation})
    return env, env.reset(seed=0, options={"dogs": [[900, 0]]})[0]


def test_a_shipped_network():
    env, observations = blind("summary")
    policy = load_policy("ddpg", env)
    assert not np.array_equal(observations, BEFORE)
    expected = policy.predict(BEFORE)[0]
    assert np.array_equal(policy.predict(observations)[0], expected)
    in_torch = policy.to_torch()(torch.tensor(observations)).detach().numpy()
    assert in_torch == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("observation", "size"), [("centre", 8), ("summary", 11)])
def test_networks_on_plain_observations(observation, size):
    env, observations = blind(observation)
    weights = np.random.default_rng(0).normal(0, 0.1, (size, 2)).astype(np.float32)
    network = Perceptron([(weights, np.zeros(2, np.float32))], ["linear"])
    features = Features(observation=observation, dogs=1, size=size)
    experiment = {**env.config.model_dump(), "training": {"seed": 0}}
    policy = LearnedPolicy(env.batch, Actor(features, network, experiment))
    assert policy.predict(observations)[0] == pytest.approx(BEFORE[:, :size] @ weights)

    spaces = gymnasium.Env()
    spaces.observation_space = gymnasium.spaces.Box(-1e6, 1e6, (size,))
    spaces.action_space = env.single_action_space
    model = PPO("MlpPolicy", spaces, seed=0)
    expected = model.predict(BEFORE[:, :size], deterministic=True)[0]
    assert load_policy(model, env).predict(observations)[0] == pytest.approx(expected, abs=1e-8)
