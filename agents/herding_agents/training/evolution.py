"""The algorithm `es`: an evolution strategy (Salimans and others, 2017), for small networks.

A generation plays one episode in every env, each with its own copy of the weights. The envs come
in pairs that share a start and its noise, and whose weights are shifted by opposite random steps.
The difference of a pair's returns says how far to move along its step. No gradient passes through
the network, so its features may choose among rows, and a team of any size gives one return.
"""

import contextlib
import itertools
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from herding_agents.evaluation.seeds import MAX_SEED
from herding_agents.policies.features import Features
from herding_agents.policies.networks import ACTIVATIONS, Arrays, Perceptron
from herding_agents.policies.team_features import TeamFeatures
from herding_agents.training.algorithms import Algorithm, register_algorithm
from herding_agents.training.initial_policy import load_initial
from herding_agents.training.learner import AnyVectorEnv, Learner, Setup
from herding_agents.training.settings import Width
from herding_env import Config, ConfigError, HerdingVectorEnv
from herding_env.arrays import Floats, Floats32
from herding_env.config.fields import Count, Positive
from herding_env.envs.base import batch_of

_UNUSED = (
    "leash critic_observation discount batch_size buffer_size warm_up return_steps target_rate "
    "compiled_update rollout_steps"
)
_MOMENTUM, _SCALE_MOMENTUM = 0.8, 0.99


@register_algorithm
class EvolutionStrategy(Algorithm):
    """With the observation `local`, it trains one network that every dog runs on its own view."""

    on_policy = True

    algorithm: str = "es"
    """ddpg, td3, sac, ppo, es or a registered name."""
    steps: Count = 20_000_000
    """Or total_timesteps. Env steps in all, summed over the envs."""
    envs: Annotated[Count, Field(le=4096)] = 256
    """Or n_envs. The episodes of one generation, which come in pairs for each variant."""
    network: Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)] = (16,)
    """Or net_arch. The widths of the hidden layers."""
    learning_rate: Positive = 0.05
    """Adam's step at the start. It falls linearly to a twentieth."""
    exploration: Positive = 0.07
    """The standard deviation of the random shift of each weight."""
    evaluation_interval: Count = 5_000_000
    """Env steps between evaluations, each of which saves a checkpoint. The first few are closer."""

    def learner(self, setup: Setup) -> Learner:
        if self.envs % (2 * len(self.variants)):
            raise ConfigError(
                f"training.envs must be a multiple of {2 * len(self.variants)}, "
                "since each of training.variants gets whole pairs of them"
            )
        return _Evolution(self, setup)

    def features(self, config: Config, size: int | None = None) -> Features:
        if config.task.observation == "local" and config.dimensions == 2 and size is None:
            return TeamFeatures.of(config)
        return super().features(config, size)

    def unused_keys(self) -> dict[str, str]:
        return {f"training.{key}": "training.algorithm is es" for key in _UNUSED.split()}


class _Evolution(Learner):
    def __init__(self, settings: EvolutionStrategy, setup: Setup) -> None:
        self._settings, self._closing, self.step = settings, contextlib.ExitStack(), 0
        with contextlib.ExitStack() as opened:
            self._envs = [self._open(config, setup, opened) for config in setup.variants]
            first = self._envs[0]
            size = int(np.prod(first.single_observation_space.shape or ()))
            self.sees_wrapped_observations = size != batch_of(first).observer.size
            wrapped_size = size if self.sees_wrapped_observations else None
            self.features = settings.features(setup.config, wrapped_size)
            inputs = len(self.features.input_names(setup.config))
            self._shapes = list(
                itertools.pairwise([inputs, *settings.network, self.features.outputs])
            )
            last = "linear" if isinstance(self.features, TeamFeatures) else "tanh"
            self._activations = ["relu"] * len(settings.network) + [last]
            self._weights = self._first_weights(setup.config)
            self._closing = opened.pop_all()
        self._moments, self._generation = np.zeros((2, len(self._weights))), 0

    def learn(self, steps: int) -> Mapping[str, float]:
        last_step, returns = self.step + steps, []
        while self.step < last_step:
            returns.append(self._evolve())
        return {"rollout/ep_rew_mean": float(np.mean(returns))}

    def network(self) -> Perceptron:
        layers = [(own[0], biases[0, 0]) for own, biases in self._layers(self._weights[None])]
        return Perceptron(layers, self._activations)

    def state(self) -> tuple[dict[str, int], Arrays]:
        arrays = {"weights": self._weights, "moments": self._moments}
        return {"generation": self._generation}, arrays

    def restore(self, step: int, counters: Mapping[str, int], arrays: Arrays) -> None:
        self.step, self._generation = step, counters["generation"]
        self._weights[:], self._moments[:] = arrays["weights"], arrays["moments"]

    def close(self) -> None:
        self._closing.close()

    def _evolve(self) -> float:
        """One generation. Returns its mean return."""
        settings, self._generation = self._settings, self._generation + 1
        rate = settings.learning_rate * (1 - 0.95 * min(self.step / settings.steps, 1))
        random = np.random.default_rng([settings.seed, self._generation])
        gradient, means = np.zeros(len(self._weights)), []
        for env in self._envs:
            shifts = random.standard_normal((env.num_envs // 2, len(self._weights)))
            weights = self._weights + settings.exploration * np.concatenate([shifts, -shifts])
            seeds = random.integers(MAX_SEED, size=len(shifts)).tolist()
            returns = self._play(env, weights, seeds * 2).reshape(2, -1)
            # Scaled for each variant on its own, so that the hardest does not drown the others.
            gains = returns[0] - returns[1]
            gradient += (gains / (abs(gains).mean() or 1)).clip(-2, 2) @ shifts
            means.append(returns.mean())
        decay = np.array([[_MOMENTUM], [_SCALE_MOMENTUM]])
        self._moments = decay * self._moments + (1 - decay) * [gradient, gradient**2]
        mean, square = self._moments / (1 - decay**self._generation)
        self._weights += rate * mean / (np.sqrt(square) + 1e-8)
        return float(np.mean(means))

    def _play(self, env: AnyVectorEnv, weights: Floats, seeds: Any) -> Floats:
        """Each env's return until its episode terminates, or for `episode_time`."""
        batch, layers = batch_of(env), self._layers(weights)
        steps = max(round(self._settings.episode_time / batch.config.engine.control_period), 1)
        observations, returns = env.reset(seed=seeds)[0], np.zeros(env.num_envs)
        is_running = np.ones(env.num_envs, bool)
        for _ in range(steps):
            inputs, to_actions = self.features.encode(observations, batch.observer, batch.config)
            values = np.asarray(inputs, np.float32).reshape(env.num_envs, -1, inputs.shape[1])
            for (matrices, biases), activation in zip(layers, self._activations, strict=True):
                values = ACTIVATIONS[activation](values @ matrices + biases)
            actions = to_actions(values.reshape(len(inputs), -1))
            observations, rewards, terminated, _, _ = env.step(actions)
            returns += rewards * is_running
            is_running &= ~terminated
            self.step += env.num_envs
            if not is_running.any():
                break
        return returns

    def _layers(self, weights: Floats) -> list[tuple[Floats32, Floats32]]:
        """For each row of `weights`, a layer's matrix, and its biases as a row."""
        ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in self._shapes])
        blocks = [
            block.astype(np.float32).reshape(len(weights), inputs + 1, outputs)
            for block, (inputs, outputs) in zip(
                np.hsplit(weights, ends), self._shapes, strict=False
            )
        ]
        return [(block[:, :-1].copy(), block[:, -1:].copy()) for block in blocks]

    def _first_weights(self, config: Config) -> Floats:
        if name := self._settings.init:
            actor = load_initial(name)
            layers = getattr(actor.network, "layers", [])
            if (
                actor.features.observation != self.features.observation
                or actor.features.input_names(config) != self.features.input_names(config)
                or [own.shape for own, _ in layers] != self._shapes
                or actor.network.activations != self._activations  # type: ignore[union-attr]
            ):
                raise ConfigError(
                    f"cannot start from '{name}': es needs a network that es trained, "
                    "with the same training.network and task.observation"
                )
            return np.concatenate([np.vstack(layer).ravel() for layer in layers], dtype=float)
        random = np.random.default_rng([self._settings.seed, 0])
        blocks = [
            random.normal(0, (3 / rows) ** 0.5, (rows + 1, width)) for rows, width in self._shapes
        ]
        blocks[-1][:] = 0  # So that the first generation's shifts alone decide what it does.
        return np.concatenate(blocks, axis=None)

    def _open(self, config: Config, setup: Setup, opened: contextlib.ExitStack) -> AnyVectorEnv:
        count = self._settings.envs // len(setup.variants)
        inner = HerdingVectorEnv(count, config=config, autoreset_mode="Disabled")
        opened.callback(inner.close)
        return setup.wrapper(inner) if setup.wrapper else inner
