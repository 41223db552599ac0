"""An evolution strategy (Salimans and others, 2017), for small networks.

A generation plays one episode in every env, each with its own copy of the weights. The envs come
in pairs that share a start and its noise, and whose weights are shifted by opposite random steps.
The difference of a pair's returns says how far to move along its step. No gradient passes through
the network, so its features may choose among rows, and a team of any size gives one return.
"""

from collections.abc import Mapping

import numpy as np

from herding_agents.evaluation.seeds import MAX_SEED
from herding_agents.policies.networks import Arrays, Perceptron
from herding_agents.training.envs import Experience
from herding_agents.training.initial_policy import initial_network
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.learners.perceptron import Perceptrons, adam, flat, layers_of
from herding_agents.training.settings import TrainingConfig
from herding_env.arrays import Floats32
from herding_env.kernels.jit import compiled

_BETAS = 0.8, 0.99
_adam = compiled(adam)


class Evolution(Learner):
    def __init__(self, settings: TrainingConfig, setup: Setup) -> None:
        self._settings, self._envs = settings, setup.envs
        features, random = setup.envs.features, np.random.default_rng([settings.seed, 0])
        widths = [setup.envs.actor_inputs, *settings.net_arch, features.outputs]
        self._activations = ["relu"] * len(settings.net_arch) + [features.last_activation]
        self._mean = Perceptrons.draw(widths, 1, random)
        weights = self._mean.parameters[0]
        *hidden, last = layers_of(self._mean.widths, weights)
        for matrix, biases in hidden:
            drawn = random.normal(0, (3 / len(matrix)) ** 0.5, (len(matrix) + 1, len(biases)))
            matrix[:], biases[:] = drawn[:-1], drawn[-1]
        last[0][:] = last[1][:] = 0  # So that the first shifts alone decide what it does.
        if setup.initial:
            weights[:] = flat(initial_network(settings, setup, self.network()).layers)
        self._begin_generation()

    def act(self, observations: Floats32) -> Floats32:
        pairs = zip(self._populations, self._envs.by_variant(observations), strict=True)
        return np.concatenate([population(inputs) for population, inputs in pairs])

    def store(self, experience: Experience) -> None:
        rows = self._envs.first_rows
        self._returns += experience.rewards[rows] * self._is_running
        self._is_running &= ~(experience.terminated | experience.truncated)[rows]
        self.wants_more = bool(self._is_running.any())

    def update(self) -> Mapping[str, float]:
        # Scaled for each variant on its own, so that the hardest does not drown the others.
        returns = self._returns.reshape(len(self._shifts), 2, -1)
        gains = returns[:, 0] - returns[:, 1]
        scales = np.abs(gains).mean(axis=1, keepdims=True)
        shares = (gains / np.where(scales, scales, 1)).clip(-2, 2)
        gradient = np.einsum("vp,vpw->w", shares, self._shifts).astype(np.float32)
        _adam(self._mean, 0, gradient, -self._rate, _BETAS)  # Uphill.
        values = {"rollout/ep_rew_mean": returns.mean(), "train/learning_rate": self._rate}
        self._begin_generation()
        return values

    def network(self) -> Perceptron:
        weights = self._mean.parameters[0].copy()
        return Perceptron(layers_of(self._mean.widths, weights), self._activations)

    def state(self) -> Arrays:
        mean = self._mean
        moments = np.concatenate([mean.first_moments, mean.second_moments])
        return {"weights": mean.parameters[0], "moments": moments, "generation": mean.steps[0]}

    def restore(self, state: Arrays) -> None:
        mean = self._mean
        mean.parameters[0], mean.steps[0] = state["weights"], state["generation"]
        mean.first_moments[0], mean.second_moments[0] = state["moments"]
        self._begin_generation()

    def _begin_generation(self) -> None:
        settings, envs, mean = self._settings, self._envs, self._mean
        random = np.random.default_rng([settings.seed, mean.steps[0] + 1])
        pairs = len(settings.variants), settings.n_envs // len(settings.variants) // 2
        self._shifts = random.standard_normal((*pairs, mean.parameters.size))
        both = np.concatenate([self._shifts, -self._shifts], axis=1)
        weights = (mean.parameters + settings.exploration * both).astype(np.float32)
        self._populations = [
            Perceptron(layers_of(mean.widths, rows), self._activations) for rows in weights
        ]
        envs.reset(np.tile(random.integers(MAX_SEED, size=pairs), 2).ravel().tolist())
        self._returns, self._is_running = np.zeros(settings.n_envs), np.ones(settings.n_envs, bool)
        self._rate = settings.learning_rate_at(envs.steps)
