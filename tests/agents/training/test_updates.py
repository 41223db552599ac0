"""The lean update against autograd and against Stable-Baselines3's own."""

import numpy as np
import pytest
import torch
from stable_baselines3 import TD3
from stable_baselines3.common.logger import Logger

from herding_agents.training import updates
from herding_agents.training.learners import build_learner
from herding_agents.training.perceptron import Perceptron
from herding_agents.training.training_env import TrainingEnv


def test_gradients_equal_those_of_autograd():
    torch.manual_seed(0)
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    network = torch.nn.Sequential(linear(5, 9), relu(), linear(9, 7), relu(), linear(7, 2))
    inputs, by_output = torch.randn(11, 5, requires_grad=True), torch.randn(11, 2)
    outputs = network(inputs)
    by_input, *by_parameters = torch.autograd.grad(
        outputs, [inputs, *network.parameters()], by_output
    )
    lean = Perceptron(network)
    assert lean(inputs.detach().numpy()) == pytest.approx(outputs.detach().numpy(), abs=1e-6)
    assert lean.input_gradient(by_output.numpy()) == pytest.approx(by_input.numpy(), abs=1e-6)
    lean.set_gradients(by_output.numpy())
    for parameter, expected in zip(network.parameters(), by_parameters, strict=True):
        torch.testing.assert_close(parameter.grad, expected)


@pytest.mark.parametrize("algorithm", ["ddpg", "td3"])
def test_updates_equal_those_of_stable_baselines3(algorithm, tiny, monkeypatch):
    monkeypatch.setattr(updates, "SATURATION_PENALTY", 0.0)
    experiment = tiny(algorithm=algorithm, warm_up=1000)
    results = []
    for update in (updates.LeanTD3.train, TD3.train):
        learner = build_learner(experiment.training, TrainingEnv(experiment), seed=0)
        learner.set_logger(Logger(None, []))
        learner.target_policy_noise = 1e-30  # The two draw it from different generators.
        learner.learn(400)
        before = learner.policy.parameters_to_vector()
        update(learner, gradient_steps=10, batch_size=64)
        results.append(learner.policy.parameters_to_vector() - before)
    assert np.abs(results[0]).max() > 1e-3
    assert results[0] == pytest.approx(results[1], abs=2e-5)
