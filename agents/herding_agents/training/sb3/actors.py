"""The actor inside a Stable-Baselines3 model: taking it out, and keeping things from it."""

from collections.abc import Callable
from typing import Any

import gymnasium
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from herding_env import ConfigError
from herding_env.envs.base import action_box, observation_box

Judge = Callable[[torch.Tensor, torch.Tensor], object]


class _Deterministic(nn.Module):
    def __init__(self, policy: BasePolicy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, features: torch.Tensor) -> torch.Tensor:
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
    mask = (torch.arange(policy.observation_space.shape[0]) < inputs).float()
    for extractor in [own.features_extractor for own in actors] or [policy.pi_features_extractor]:
        extractor.register_forward_pre_hook(lambda _, given: given[0] * mask)


def turn_critics_actions(model: BaseAlgorithm) -> None:
    """Multiplies each dog's action by its 2×2 matrix from the end of the critic's observation."""

    def turning(judge: Judge) -> Judge:
        def judge_turned(observations: torch.Tensor, actions: torch.Tensor) -> object:
            count, width = actions.shape
            matrices = observations[:, -2 * width :].reshape(count, -1, 2, 2)
            return judge(observations, (matrices @ actions.reshape(count, -1, 2, 1)).flatten(1))

        return judge_turned

    for name in ("critic", "critic_target"):  # An on-policy critic judges no actions.
        critic = getattr(model, name, None)
        for method in ("forward", "q1_forward"):
            if hasattr(critic, method):
                setattr(critic, method, turning(getattr(critic, method)))


def freeze_actor(model: BaseAlgorithm, frozen: bool) -> None:
    """While it is frozen, updates change the critic alone."""
    for name, parameter in model.policy.named_parameters():
        if not any(word in name for word in ("critic", "value_net", "vf_")):
            parameter.requires_grad_(not frozen)


def idle_env(count: int, inputs: int, outputs: int) -> VecEnv:
    """Only the spaces of an env, which is all that building a model needs."""
    env: gymnasium.Env[Any, Any] = gymnasium.Env()
    env.observation_space, env.action_space = observation_box(inputs), action_box(outputs, 1)
    idle = DummyVecEnv([lambda: env])
    idle.num_envs = count
    return idle
