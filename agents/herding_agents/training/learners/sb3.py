"""A Stable-Baselines3 model as a `Learner`. It keeps its policy, its buffer and its `train`.

Its own files are pickles, which can run code when they are opened, so its state is plain arrays.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import ActionNoise, VectorizedActionNoise
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv
from torch.distributions import Distribution

from herding_agents.policies.networks import Arrays, Perceptron, TorchNetwork
from herding_agents.policies.networks.module import one_torch_thread
from herding_agents.training.attributes import Attributes
from herding_agents.training.envs import Experience
from herding_agents.training.initial_policy import CATCH_UP, anchor_weight, initial_network
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.learners import sb3_networks
from herding_agents.training.learners.optimisers import optimiser_state, restore_optimiser
from herding_agents.training.learners.td3_update import ReplayBuffer
from herding_agents.training.settings import TrainingConfig
from herding_env import ConfigError
from herding_env.arrays import Floats, Floats32


class NoiseOfEachEnv(ActionNoise):
    def __init__(self, scales: Floats, shape: tuple[int, ...]) -> None:
        self._scales = scales * np.ones(shape)

    def __call__(self) -> Floats:
        return np.random.normal(0, self._scales)  # noqa: NPY002


def model_learner(
    settings: TrainingConfig,
    setup: Setup,
    build: Callable[[VecEnv, int], BaseAlgorithm],
    actor: Callable[[BaseAlgorithm], torch.nn.Module],
) -> Learner:
    """The learner of the model that `build` makes, whose saved part `actor` gives."""
    rows, inputs = setup.envs.observations.shape
    env = sb3_networks.idle_env(rows, inputs, setup.envs.features.outputs)
    with one_torch_thread():
        model = build(env, settings.seed)
    is_known = isinstance(model, OnPolicyAlgorithm | OffPolicyAlgorithm)
    if not is_known or model.env is not env or hasattr(model.policy, "lstm_actor"):
        raise ConfigError(
            f"training.algorithm {settings.algorithm} must make an on-policy or off-policy model "
            "with no memory, on the env that it is given; to wrap the env, pass train a wrapper"
        )
    kind = _OnPolicy if isinstance(model, OnPolicyAlgorithm) else _OffPolicy
    return kind(settings, setup, model, actor(model))


@contextlib.contextmanager
def _unchecked() -> Iterator[None]:
    """Lets a NaN through torch's distributions, so that the loop sees the divergence as such."""
    checks = Distribution._validate_args
    Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        Distribution.set_default_validate_args(checks)


class _ModelLearner(Learner):
    def __init__(
        self, settings: TrainingConfig, setup: Setup, model: Any, actor: torch.nn.Module
    ) -> None:
        self._settings, self._envs, self.model, self._actor = settings, setup.envs, model, actor
        self._collected = 0
        model.lr_schedule = lambda _: settings.learning_rate_at(setup.envs.steps)
        self._padding = model.observation_space.shape[0] - setup.envs.actor_inputs
        if self._padding:
            sb3_networks.hide_from_actor(model, setup.envs.actor_inputs)
        if setup.initial:
            self._load(initial_network(settings, setup, self.network()))

    def network(self) -> Perceptron | TorchNetwork:
        inputs, outputs = self._envs.actor_inputs, self._envs.features.outputs
        weights = {name: value.numpy().copy() for name, value in self._actor.state_dict().items()}
        return Perceptron.of(self._actor, inputs) or TorchNetwork(
            weights, self._settings.as_dict(), inputs, outputs, self._padding
        )

    def state(self) -> Arrays:
        state = {name: tensor.numpy() for name, tensor in self._tensors().items()}
        for name, optimiser in self._optimisers().items():
            state |= optimiser_state(name, optimiser)
        return state | {"updates": np.array(self.model._n_updates)}

    def restore(self, state: Arrays) -> None:
        self.model._n_updates = int(state["updates"])
        for name, tensor in self._tensors().items():
            tensor.numpy()[...] = state[name]
        for name, optimiser in self._optimisers().items():
            restore_optimiser(name, optimiser, state)

    def _before_acting(self, explorer: Any) -> None:
        """A rollout seeds the global generators from its step, so they have no state to save."""
        model = self.model
        if not self.wants_more:
            self._collected = 0
            words = np.random.SeedSequence([self._settings.seed, self._envs.steps])
            np.random.seed(seed := words.generate_state(1).item())  # noqa: NPY002
            torch.default_generator.manual_seed(seed)
            model.policy.set_training_mode(False)
        period = model.sde_sample_freq if model.sde_sample_freq > 0 else np.inf
        if model.use_sde and self._collected % period == 0:
            explorer.reset_noise(model.n_envs)
        self._collected += 1

    def _train(self, is_catching_up: bool, **arguments: int) -> Mapping[str, float]:
        """Returns what the model logs. While the critic catches up, the actor is held fixed."""
        model, logger = self.model, Logger(None, [])
        model.num_timesteps = self._envs.steps
        model._update_current_progress_remaining(self._envs.steps, self._settings.total_timesteps)
        model.set_logger(logger)
        frozen = sb3_networks.frozen_actor(model) if is_catching_up else contextlib.nullcontext()
        with _unchecked(), frozen:
            for _ in range(CATCH_UP if is_catching_up else 1):
                model.train(**arguments)
        logger.name_to_value.pop("train/n_updates", None)
        return logger.name_to_value

    def _load(self, network: Perceptron | TorchNetwork) -> None:
        if isinstance(network, Perceptron):
            arrays = [array.T for layer in network.layers for array in layer]
            arrays[0] = np.pad(arrays[0], [(0, 0), (0, self._padding)])
        else:
            arrays = list(network.weights.values())
        for tensor, array in zip(self._actor.state_dict().values(), arrays, strict=True):
            tensor.numpy()[...] = array

    def _tensors(self) -> dict[str, torch.Tensor]:
        return dict(self.model.policy.state_dict(prefix="weights/"))

    def _optimisers(self) -> dict[str, torch.optim.Optimizer]:
        return {"policy": self.model.policy.optimizer}


class _OnPolicy(_ModelLearner):
    def act(self, observations: Floats32) -> Floats32:
        self._before_acting(self.model.policy)
        with _unchecked(), torch.no_grad():
            actions, *self._values_and_log_probs = self.model.policy(torch.as_tensor(observations))
        self._actions: Floats32 = actions.numpy()
        return np.asarray(self._actions.clip(-1, 1))

    def store(self, experience: Experience) -> None:
        model, buffer = self.model, self.model.rollout_buffer
        observations, _, rewards, following, terminated, truncated = experience
        if not self.wants_more:
            buffer.reset()
            self._ended = np.zeros_like(terminated)
        if truncated.any():  # The value of what would have followed stands in for it.
            rewards = rewards.copy()
            rewards[truncated] += model.gamma * self._value(following[truncated]).numpy()[:, 0]
        buffer.add(observations, self._actions, rewards, self._ended, *self._values_and_log_probs)
        self._ended, self.wants_more = terminated | truncated, not buffer.full

    def update(self) -> Mapping[str, float]:
        settings, envs, buffer = self._settings, self._envs, self.model.rollout_buffer
        buffer.compute_returns_and_advantage(self._value(envs.observations), self._ended)
        began = envs.steps - self._collected * settings.n_envs
        return self._train(bool(settings.init) and began < settings.learning_starts)

    def _value(self, observations: Floats32) -> torch.Tensor:
        with torch.no_grad():
            values: torch.Tensor = self.model.policy.predict_values(torch.as_tensor(observations))
        return values


class _OffPolicy(_ModelLearner):
    def __init__(
        self, settings: TrainingConfig, setup: Setup, model: Any, actor: torch.nn.Module
    ) -> None:
        super().__init__(settings, setup, model, actor)
        if setup.initial and hasattr(model, "actor_target"):
            model.actor.load_state_dict(model.actor_target.state_dict())
        anchor, turns_actions = actor if settings.init else None, setup.envs.turns_actions
        self._critic = model.critic = sb3_networks.CriticView(model.critic, turns_actions, anchor)
        if hasattr(model, "critic_target"):
            model.critic_target = sb3_networks.CriticView(model.critic_target, turns_actions)
        self._noise = model.action_noise
        if self._noise and not isinstance(self._noise, NoiseOfEachEnv | VectorizedActionNoise):
            self._noise = VectorizedActionNoise(self._noise, model.n_envs)
        self._noise_state = Attributes("noise", getattr(self._noise, "noises", []))

    def act(self, observations: Floats32) -> Floats:
        model = self.model
        self._before_acting(model.actor)
        if self._envs.steps < model.learning_starts and not self._settings.init:
            shape = len(observations), *model.action_space.shape
            actions = np.random.uniform(-1, 1, shape)  # noqa: NPY002
        else:
            with _unchecked():
                actions = model.predict(observations, deterministic=False)[0]
        return np.clip(actions + self._noise(), -1, 1) if self._noise else actions

    def store(self, experience: Experience) -> None:
        observations, actions, rewards, following, terminated, truncated = experience
        ended, infos = terminated | truncated, [{"TimeLimit.truncated": cut} for cut in truncated]
        self.model.replay_buffer.add(observations, following, actions, rewards, ended, infos)
        if isinstance(self._noise, VectorizedActionNoise):
            self._noise.reset(np.flatnonzero(ended).tolist())
        self.wants_more = self._collected < self.model.train_freq.frequency

    def update(self) -> Mapping[str, float]:
        model, steps = self.model, self._envs.steps
        is_early, count = steps <= model.learning_starts, model.gradient_steps
        if not count or (is_early and not self._settings.init):
            return {}
        self._critic.anchor_weight = anchor_weight(self._settings, steps)
        count = count if count > 0 else self._collected * model.n_envs
        return self._train(is_early, gradient_steps=count, batch_size=model.batch_size)

    def state(self) -> Arrays:
        buffer = self.model.replay_buffer
        state = super().state() | self._noise_state.state()
        for name in ReplayBuffer._fields:
            state[f"buffer/{name}"] = getattr(buffer, name)[: buffer.size()]
        return state | {"buffer_position": np.array(buffer.pos)}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._noise_state.restore(state)
        buffer, size = self.model.replay_buffer, len(state["buffer/rewards"])
        for name in ReplayBuffer._fields:
            getattr(buffer, name)[:size] = state[f"buffer/{name}"]
        buffer.pos, buffer.full = int(state["buffer_position"]), size == buffer.buffer_size

    def _tensors(self) -> dict[str, torch.Tensor]:
        tensors = super()._tensors()
        if getattr(self.model, "log_ent_coef", None) is not None:
            tensors["weights/log_ent_coef"] = self.model.log_ent_coef.detach()
        anchor = self._critic.anchor
        return tensors | (anchor.state_dict(prefix="anchor/") if anchor else {})

    def _optimisers(self) -> dict[str, torch.optim.Optimizer]:
        found = {"actor": self.model.actor.optimizer, "critic": self.model.critic.optimizer}
        entropy = getattr(self.model, "ent_coef_optimizer", None)
        return found | ({"entropy": entropy} if entropy else {})
