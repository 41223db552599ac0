"""The actor and the critic inside a Stable-Baselines3 model, and what each of them is shown."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import gymnasium
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import Tensor, nn

from herding_env import ConfigError


class CriticView:
    """Stands for a critic in an off-policy model's update, and leaves that critic as it is.

    Args:
        critic: The model's.
        turns_actions: Each dog's action is first multiplied by its 2×2 matrix, from the end of
            the observation.
        anchor: An actor. Leaving its actions costs `anchor_weight` times the squared distance.
    """

    anchor_weight = 0.0

    def __init__(self, critic: Any, turns_actions: bool, anchor: nn.Module | None = None) -> None:
        self._critic, self._turns_actions = critic, turns_actions
        self.anchor = copy.deepcopy(anchor).requires_grad_(False) if anchor is not None else None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._critic, name)

    def __call__(self, observations: Tensor, actions: Tensor) -> Any:
        return self._values(self._critic, observations, actions)

    def q1_forward(self, observations: Tensor, actions: Tensor) -> Any:
        return self._values(self._critic.q1_forward, observations, actions)

    def _values(self, critic: Any, observations: Tensor, actions: Tensor) -> Any:
        turned, (count, width) = actions, actions.shape
        if self._turns_actions:
            matrices = observations[:, -2 * width :].reshape(count, -1, 2, 2)
            turned = (matrices @ actions.reshape(count, -1, 2, 1)).flatten(1)
        values = critic(observations, turned)
        if self.anchor is None or not actions.requires_grad:  # Stored actions have no gradient.
            return values
        penalty = self.anchor_weight * (actions - self.anchor(observations)).square().sum(dim=1)
        if isinstance(values, Tensor):
            return values - penalty.reshape(count, *[1] * (values.ndim - 1))
        return tuple(value - penalty[:, None] for value in values)


class _Deterministic(nn.Module):
    def __init__(self, policy: BasePolicy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, features: Tensor) -> Tensor:
        return self.policy._predict(features, deterministic=True).clamp(-1, 1)


def deterministic_actor(model: BaseAlgorithm) -> nn.Module:
    """The model's own layers from features to actions, without exploration."""
    policy = model.policy
    parts: list[nn.Module]
    if type(policy) is TD3Policy:
        # The target actor is a running mean of the actor, and steadier than any one iterate.
        parts = [policy.actor_target.features_extractor, policy.actor_target.mu]
    elif type(policy) is SACPolicy:
        actor = policy.actor
        parts = [actor.features_extractor, actor.latent_pi, actor.mu, nn.Tanh()]
    elif type(policy) is ActorCriticPolicy and not policy.squash_output:
        parts = [policy.pi_features_extractor, policy.mlp_extractor.policy_net]
        parts += [policy.action_net, nn.Hardtanh()]
    else:
        return _Deterministic(policy)
    return nn.Sequential(*[part for part in parts if type(part) is not FlattenExtractor])


def hide_from_actor(model: BaseAlgorithm, inputs: int) -> None:
    """Zeroes all but the first `inputs` of an observation on their way into the actor."""
    policy: Any = model.policy
    if getattr(policy, "share_features_extractor", True):
        raise ConfigError(
            "the critic cannot see more than the actor while they share a features extractor; "
            "set training.critic_observation to none"
        )
    actors = [getattr(policy, name) for name in ("actor", "actor_target") if hasattr(policy, name)]
    extractors = [actor.features_extractor for actor in actors]
    mask = (torch.arange(policy.observation_space.shape[0]) < inputs).float()
    for extractor in extractors or [policy.pi_features_extractor]:
        extractor.register_forward_pre_hook(lambda _, given: given[0] * mask)


@contextlib.contextmanager
def frozen_actor(model: BaseAlgorithm) -> Iterator[None]:
    """Meanwhile, updates change the critic alone."""
    frozen = [
        parameter.requires_grad_(False)
        for name, parameter in model.policy.named_parameters()
        if parameter.requires_grad and not any(word in name for word in ("critic", "value", "vf_"))
    ]
    yield
    for parameter in frozen:
        parameter.requires_grad_(True)


def idle_env(count: int, inputs: int, outputs: int) -> VecEnv:
    """Only the spaces of an env. A model is built on them, and the training loop steps the envs."""
    env: gymnasium.Env[Any, Any] = gymnasium.Env()
    env.observation_space = gymnasium.spaces.Box(-torch.inf, torch.inf, (inputs,))
    env.action_space = gymnasium.spaces.Box(-1, 1, (outputs,))
    idle = DummyVecEnv([lambda: env])
    idle.num_envs = count
    return idle
