"""A policy's action in one env does not depend on the envs beside it."""

import itertools

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from herding_agents import load_policy, register_algorithm, run_benchmark
from herding_agents.training.algorithms import DDPG
from herding_agents.training.config import load_experiment
from herding_agents.training.trainer import train
from herding_env import HerdingEnv, HerdingVectorEnv

ROWS = 70


def assert_rows_are_independent(policy, config):
    env = HerdingVectorEnv(1, config=config)
    shape = ROWS, *env.single_observation_space.shape
    observations = np.random.default_rng(0).uniform(0.05, 1, shape).astype(np.float32)
    together = load_policy(policy, env).act(observations)
    assert len(np.unique(together, axis=0)) > ROWS / 2
    for size in (1, 2, 7):
        parts = [
            load_policy(policy, env).act(part) for part in np.split(observations, ROWS // size)
        ]
        assert np.array_equal(np.concatenate(parts), together)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("heuristic", {"dogs.count": 3}),
        ("pathfinder", {"scenario": "obstacles"}),
        ("ddpg", {}),
        ("ddpg-falcon", {"scenario": "falcon"}),
        ("gather-team", {"scenario": "gather", "dogs.count": 1}),
    ],
)
def test_a_shipped_policy(name, config):
    assert_rows_are_independent(name, config)


@pytest.mark.slow
def test_a_stable_baselines3_model():
    narrow = {"net_arch": [30, 7]}
    assert_rows_are_independent(PPO("MlpPolicy", HerdingEnv(), policy_kwargs=narrow, seed=0), {})


@pytest.mark.slow
def test_a_network_of_any_torch_layers(tiny, tmp_path):
    @register_algorithm
    class Smooth(DDPG):
        algorithm: str = "smooth"

        def policy_kwargs(self):
            return {"activation_fn": torch.nn.GELU}

    assert_rows_are_independent(train(tiny(algorithm="smooth", steps=4), tmp_path).run.path, {})


@pytest.mark.slow
def test_a_starts_scores_do_not_depend_on_the_number_of_episodes(request):
    file = request.config.rootpath / "configs/strombom-local.yaml"
    config = load_experiment(None, file, {"task.horizon": 150}).env
    few, many = (run_benchmark(["ddpg-strombom-local"], config, count).rows() for count in (1, 9))
    assert few[0] == many[0]


@pytest.mark.slow
@pytest.mark.parametrize("widths", [(5, 1), (17, 70, 3), (19, 9, 2)])
def test_a_perceptron_and_its_copies_compute_what_torch_does(widths):
    from herding_agents.policies.networks import Perceptron

    random = np.random.default_rng(0)
    layers = [
        (random.normal(0, 0.3, (3, *shape)), random.normal(0, 0.3, (3, shape[1])))
        for shape in itertools.pairwise(widths)
    ]
    activations = ["relu"] * (len(layers) - 1) + ["tanh"]
    inputs = random.normal(size=(3, 11, widths[0])).astype(np.float32)
    stacked = Perceptron(layers, activations)(inputs.reshape(33, -1)).reshape(3, 11, -1)
    for copy in range(3):
        one = Perceptron([(weights[copy], biases[copy]) for weights, biases in layers], activations)
        assert np.array_equal(one(inputs[copy]), stacked[copy])
        expected = one.to_torch()(torch.tensor(inputs[copy])).detach().numpy()
        assert stacked[copy] == pytest.approx(expected, abs=1e-5)
