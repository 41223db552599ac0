"""Building each Stable-Baselines3 algorithm from the config, and taking its actor back out."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, SAC, TD3

from herding_agents.policies.learned import Actor
from herding_agents.training.config import Experiment, TrainingConfig
from herding_agents.training.training_env import TrainingEnv
from herding_agents.training.updates import LeanDDPG, LeanTD3


def build_learner(training: TrainingConfig, env: TrainingEnv, seed: int) -> Any:
    network = {"net_arch": list(training.network), "optimizer_kwargs": {"fused": True}}
    shared: dict[str, Any] = {
        "policy": "MlpPolicy",
        "env": env,
        "learning_rate": training.learning_rate,
        "gamma": training.discount,
        "batch_size": training.batch_size,
        "policy_kwargs": network,
        "seed": seed,
        "device": "cpu",
    }
    if training.algorithm == "ppo":
        shared["batch_size"] = min(training.batch_size, training.rollout_steps * training.envs)
        shared["policy_kwargs"] = {**network, "log_std_init": -0.7}
        return PPO(**shared, n_steps=training.rollout_steps, n_epochs=4)
    shared |= {
        "buffer_size": training.buffer_size,
        "learning_starts": training.warm_up,
        "n_steps": training.return_steps,
        "tau": training.target_rate,
    }
    if training.algorithm == "sac":
        return SAC(**shared, ent_coef="auto_0.02")
    learner = (LeanDDPG if training.algorithm == "ddpg" else LeanTD3)(**shared)
    learner.noise_scales = training.exploration * np.geomspace(1, 0.1, env.num_envs)[:, None]
    return learner


def export_actor(learner: Any, experiment: Experiment) -> Actor:
    """The learner's deterministic policy."""
    policy = learner.policy
    if isinstance(learner, TD3):
        # The target actor is a running mean of the actor, and steadier than any one iterate.
        parts, hidden, last = [*policy.actor_target.mu], "relu", "tanh"
    elif isinstance(learner, SAC):
        parts, hidden, last = [*policy.actor.latent_pi, policy.actor.mu], "relu", "tanh"
    else:
        parts, hidden, last = [*policy.mlp_extractor.policy_net, policy.action_net], "tanh", "clip"
    layers = [
        (part.weight.detach().numpy().T.copy(), part.bias.detach().numpy().copy())
        for part in parts
        if isinstance(part, torch.nn.Linear)
    ]
    activations = [hidden] * (len(layers) - 1) + [last]
    return Actor(experiment.features, layers, activations, experiment.as_dict())
