"""A Stable-Baselines3 model as the trainer's `Learner`."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from torch.nn import Module

from herding_agents.policies.networks import Arrays, Network, Perceptron, TorchNetwork
from herding_agents.training.initial_policy import copy_weights
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.sb3.actors import freeze_actor, hide_from_actor, turn_critics_actions
from herding_agents.training.sb3.anchor import Anchor
from herding_agents.training.sb3.state import restore_state, state_of
from herding_agents.training.settings import TrainingConfig
from herding_agents.training.training_env import TrainingEnv

# A new critic beside a trained actor makes this many times the usual updates, to catch up.
_CATCH_UP = 12
# The first weight of its `Anchor`, and the updates in which that halves.
_ANCHOR_WEIGHT, _ANCHOR_HALF_LIFE = 0.15, 2500
_LARGEST_WEIGHT = 1e5


class ModelLearner(Learner):
    """Learns in `env`, with the model that `build` makes and whose saved part `actor` gives."""

    def __init__(
        self,
        training: TrainingConfig,
        setup: Setup,
        env: TrainingEnv,
        build: Callable[[TrainingEnv, int], BaseAlgorithm],
        actor: Callable[[BaseAlgorithm], Module],
    ) -> None:
        self._training, self._env, self.step = training, env, 0
        self.features, self.sees_wrapped_observations = env.features, env.is_reshaped
        seed = np.random.SeedSequence([training.seed, setup.first_step]).generate_state(1).item()
        model: Any = build(env, seed)
        model.set_logger(Logger(None, []))
        self.model, self._actor = model, actor(model)
        self._padding: int = model.observation_space.shape[0] - env.actor_inputs
        if self._padding:
            hide_from_actor(model, env.actor_inputs)
        if env.turns_actions:
            turn_critics_actions(model)
        if training.init:
            model.learning_starts = 0
        if training.init and not setup.first_step:
            copy_weights(training.init, env.features, setup.config, self._actor)
            if hasattr(model, "actor_target"):
                model.actor.load_state_dict(model.actor_target.state_dict())
        if training.init and not training.on_policy:  # PPO limits its own steps.
            model.anchor = Anchor(model, self._actor)

    def learn(self, steps: int) -> Mapping[str, float]:
        training, model = self._training, self.model
        # Stable-Baselines3 would run its schedule afresh in every call to `learn`.
        rate = training.learning_rate * (1 - 0.95 * self.step / training.steps)
        model.lr_schedule = lambda _: rate
        if anchor := getattr(model, "anchor", None):
            anchor.weight = _ANCHOR_WEIGHT * 0.5 ** (self.step / training.envs / _ANCHOR_HALF_LIFE)
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._noticing_divergence())
            if training.init and self.step < training.warm_up:
                stack.enter_context(_training_only_the_critic(model))
                steps = min(steps, training.warm_up - self.step)
            model.learn(steps, reset_num_timesteps=False, log_interval=None)
        values = dict(model.logger.name_to_value)
        values.pop("train/n_updates", None)
        model.set_logger(Logger(None, []))
        return values | self._env.take_means()

    def network(self) -> Network:
        inputs, settings = self._env.actor_inputs, self._training.model_dump(mode="json")
        weights = {name: own.numpy().copy() for name, own in self._actor.state_dict().items()}
        return Perceptron.of(self._actor, inputs) or TorchNetwork(
            weights, settings, inputs, self.features.outputs, self._padding
        )

    def state(self) -> tuple[dict[str, int], Arrays]:
        return state_of(self.model)

    def restore(self, step: int, counters: Mapping[str, int], arrays: Arrays) -> None:
        self.step = self.model.num_timesteps = step
        restore_state(self.model, counters, arrays)

    def close(self) -> None:
        self._env.close()

    @contextlib.contextmanager
    def _noticing_divergence(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            # Torch's distributions raise a plain ValueError for a mean or a spread of NaN.
            if "satisfy the constraint" not in str(error):
                raise
            raise FloatingPointError from None
        finally:
            self.step = int(self.model.num_timesteps)
        for parameter in self.model.policy.parameters():
            if not parameter.detach().abs().max() < _LARGEST_WEIGHT:
                raise FloatingPointError


@contextlib.contextmanager
def _training_only_the_critic(model: BaseAlgorithm) -> Iterator[None]:
    """An untrained critic would lead a trained actor astray."""
    key = "gradient_steps" if hasattr(model, "gradient_steps") else "n_epochs"
    usual = getattr(model, key, 1)
    freeze_actor(model, True)
    setattr(model, key, usual * _CATCH_UP)
    yield
    setattr(model, key, usual)
    freeze_actor(model, False)
