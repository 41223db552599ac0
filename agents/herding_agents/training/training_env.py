"""The envs as a learner meets them: features in, the network's outputs out, and short episodes."""

import collections
import contextlib
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from herding_agents.evaluation.seeds import training_seed
from herding_agents.training.learner import Setup
from herding_agents.training.settings import TrainingConfig
from herding_agents.training.variant import FeaturesFor, Variant
from herding_env import ConfigError
from herding_env.arrays import Flags, Floats, Floats32
from herding_env.envs.base import action_box, observation_box

# A resumed run's seeds lie this far apart for each step, beyond those of validation and benchmark.
_RESUMED = 10**16


class TrainingEnv(VecEnv):
    """A vector env for each variant, as one `VecEnv` with a row for each agent.

    An observation has the actor's inputs, `actor_inputs` of them, and then the critic's own.

    Args:
        training: The settings of the run.
        setup: What to train on.
        features: Gives the features for a config, and for the size of a wrapped observation.
    """

    render_mode = None

    def __init__(self, training: TrainingConfig, setup: Setup, features: FeaturesFor) -> None:
        self._variants: list[Variant] = []
        self._first_seed = training_seed(training.seed) + setup.first_step * _RESUMED
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            for index in range(len(setup.variants)):
                self._variants.append(Variant(training, setup, features, index))
            rows, size = self._start().shape
            on_failure.pop_all()
        first = self._variants[0]
        self.features, self.is_reshaped = first.features, first.wrapped_size is not None
        self.actor_inputs = len(self.features.input_names(setup.config))
        self.turns_actions = bool(first.view and first.view.turns_actions)
        self._agents = rows // training.envs
        self._returns, self._lengths = np.zeros(training.envs), np.zeros(training.envs, int)
        self._episodes: collections.deque[tuple[float, int]] = collections.deque(maxlen=100)
        self._logged: list[tuple[tuple[str, ...], Floats, Floats, Floats]] = []
        super().__init__(rows, observation_box(size), action_box(self.features.outputs, 1))

    def reset(self) -> Floats32:
        return self._look()

    def step_async(self, actions: Any) -> None:
        if not np.isfinite(actions).all():
            raise FloatingPointError("the network's actions are not finite")
        self._outputs = np.asarray(actions, float).reshape(-1, self._agents, self.features.outputs)

    def step_wait(self) -> tuple[Floats32, Floats32, Flags, list[dict[str, Any]]]:
        outcomes = []
        for variant in self._variants:
            outputs, batch = self._outputs[variant.rows], variant.batch
            outcomes.append(variant.step(outputs.reshape(-1, outputs.shape[-1])))
            copies = batch.rewards.copy(), outcomes[-1][0], batch.actions.copy()
            self._logged.append((batch.reward_keys, *copies))
        rewards, terminated, ended = map(np.concatenate, zip(*outcomes, strict=True))
        self._returns += rewards
        self._lengths += 1
        observations, dones = self._look(), ended.repeat(self._agents)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        if ended.any():
            for row in np.flatnonzero(dones).tolist():
                infos[row] = {
                    "TimeLimit.truncated": not terminated[row // self._agents],
                    "terminal_observation": observations[row],
                }
            observations = self._restart(ended)
        return observations, rewards.astype(np.float32).repeat(self._agents), dones, infos

    def take_means(self) -> dict[str, float]:
        """Means since the last call, and of the last 100 episodes, under TensorBoard's tags."""
        columns = collections.defaultdict(list)
        for first in range(min(len(self._variants), len(self._logged))):
            keys, *parts = zip(*self._logged[first :: len(self._variants)], strict=True)
            terms, rewards, actions = map(np.concatenate, parts)
            lengths = np.linalg.norm(actions, axis=2).mean(axis=1)
            names = [key.replace("_", "/", 1) for key in keys[0]]
            own = dict(zip(names, terms.T, strict=False)) | {"reward/total": rewards}
            own |= {"action/length": lengths, "action/saturation": lengths > 0.99}
            for tag, values in own.items():
                columns[tag].append(values)
        self._logged.clear()
        means = {tag: float(np.concatenate(parts).mean()) for tag, parts in columns.items()}
        if self._episodes:
            reward, length = np.mean(self._episodes, axis=0)
            means |= {"rollout/ep_rew_mean": reward, "rollout/ep_len_mean": length}
        return means

    def close(self) -> None:
        for variant in self._variants:
            variant.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("the envs of a training run have no attributes of their own")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        raise NotImplementedError("the envs of a training run have no methods of their own")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _start(self) -> Floats32:
        for variant in self._variants:
            seeds = [self._first_seed + row for row in variant.rows.tolist()]
            variant.reset(np.ones(len(seeds), bool), seeds)
        if len({len(own.look()) // len(own.rows) for own in self._variants}) > 1:
            raise ConfigError("only training.algorithm es takes variants that differ in dogs.count")
        if len({variant.look().shape[1] for variant in self._variants}) > 1:
            raise ConfigError("training.variants differ in the size of what the critic sees")
        return self._look()

    def _restart(self, ended: Flags) -> Floats32:
        self._episodes.extend(zip(self._returns[ended], self._lengths[ended], strict=True))
        self._returns[ended] = self._lengths[ended] = 0
        for variant in self._variants:
            if ended[variant.rows].any():
                variant.reset(ended[variant.rows])
        return self._look()

    def _look(self) -> Floats32:
        return np.concatenate([variant.look() for variant in self._variants], dtype=np.float32)
