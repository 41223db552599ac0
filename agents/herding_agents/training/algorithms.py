"""What a learning algorithm is, the register of them by name, and the four that are built in.

Torch is slow to load, so it is imported only where a learner is built.
"""

from typing import TYPE_CHECKING, Any, TypeVar

from herding_agents.policies.airspace_features import AirspaceFeatures
from herding_agents.policies.features import Features
from herding_agents.policies.flock_features import FlockFeatures
from herding_agents.policies.registry import heuristic_for
from herding_agents.policies.shared_features import SharedFeatures
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.settings import ALGORITHMS, TrainingConfig
from herding_env import Config
from herding_env.tasks.observations import Observer

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.vec_env import VecEnv
    from torch.nn import Module

__all__ = [
    "ALGORITHMS",
    "DDPG",
    "PPO",
    "SAC",
    "TD3",
    "Algorithm",
    "ModelAlgorithm",
    "register_algorithm",
]


class Algorithm(TrainingConfig):
    """The `training` section of a config. An algorithm subclasses it, and may add keys to it.

    For a network of your own, subclass `DDPG`, `TD3`, `SAC` or `PPO`, and write `policy_kwargs`.
    For another of Stable-Baselines3's models, subclass `ModelAlgorithm`, and write `model`.
    For any other way of learning, subclass this, and write `learner`.
    """

    def learner(self, setup: Setup) -> Learner:
        """A new learner with these settings."""
        raise NotImplementedError

    def features(self, config: Config, size: int | None = None) -> Features:
        """What the network is given. `size` is that of an observation which a wrapper changed."""
        if size is None and FlockFeatures.can_read(config):
            return FlockFeatures.in_frame(config, self.frame)
        if size is None and self.frame == "dog" and AirspaceFeatures.can_read(config):
            return AirspaceFeatures.of(config)
        if size is None and Observer(config).is_per_dog:
            return SharedFeatures.of(config)
        return Features.of(config, size)

    def reference_policy(self, config: Config) -> str | None:
        """The name of the policy whose scores are drawn beside the learner's."""
        return heuristic_for(config)

    def unused_keys(self) -> dict[str, str]:
        """The dotted keys that this algorithm does not use, each with why."""
        return {}


class ModelAlgorithm(Algorithm):
    """Learns with a Stable-Baselines3 model."""

    def model(self, env: "VecEnv", seed: int | None) -> "BaseAlgorithm":
        """A new model, such as `TQC(**self.arguments(env, seed))`."""
        raise NotImplementedError

    def policy_kwargs(self) -> dict[str, Any]:
        """Changes to Stable-Baselines3's `policy_kwargs`, such as a `features_extractor_class`."""
        return {}

    def arguments(self, env: "VecEnv", seed: int | None) -> dict[str, Any]:
        """These settings as the keywords of a Stable-Baselines3 model."""
        network: dict[str, Any] = {"net_arch": list(self.network)}
        if "optimizer_class" not in self.policy_kwargs():
            network["optimizer_kwargs"] = {"fused": True}
        arguments = {"gamma": self.discount, "batch_size": self.batch_size}
        if self.on_policy:
            network |= {"log_std_init": -0.7, "share_features_extractor": False}
            rollout = self.rollout_steps * env.num_envs
            arguments |= {
                "n_steps": self.rollout_steps,
                "batch_size": min(self.batch_size, rollout),
            }
        else:
            arguments |= {
                "buffer_size": self.buffer_size,
                "learning_starts": self.warm_up,
                "n_steps": self.return_steps,
                "tau": self.target_rate,
            }
        return arguments | {
            "policy": "MlpPolicy",
            "env": env,
            "learning_rate": self.learning_rate,
            "policy_kwargs": network | self.policy_kwargs(),
            "seed": seed,
            "device": "cpu",
        }

    def actor(self, model: "BaseAlgorithm") -> "Module":
        """The part of `model` that is saved: from features to actions, without exploration."""
        from herding_agents.training.sb3.actors import deterministic_actor

        return deterministic_actor(model)

    def learner(self, setup: Setup) -> Learner:
        from herding_agents.training.sb3.learner import ModelLearner
        from herding_agents.training.training_env import TrainingEnv

        env = TrainingEnv(self, setup, self.features)
        return ModelLearner(self, setup, env, self.model, self.actor)

    def unused_keys(self) -> dict[str, str]:
        keys = ["exploration", "compiled_update"]
        if self.on_policy:
            keys += ["buffer_size", "return_steps", "target_rate"] + ["warm_up"] * (not self.init)
        else:
            keys += ["rollout_steps"]
        return {f"training.{key}": f"training.algorithm is {self.algorithm}" for key in keys}

    def blank_actor(self, inputs: int, outputs: int) -> "Module":
        """An untrained `actor` of this size, for a saved policy's weights to be loaded into."""
        from herding_agents.training.sb3.actors import idle_env

        small = self.model_copy(update={"buffer_size": self.envs})
        return self.actor(small.model(idle_env(self.envs, inputs, outputs), None))


AlgorithmType = TypeVar("AlgorithmType", bound=Algorithm)


def register_algorithm(algorithm: type[AlgorithmType]) -> type[AlgorithmType]:
    """Makes an algorithm available as `training.algorithm`, under the default of that field."""
    if not issubclass(algorithm, Algorithm) or algorithm.learner is Algorithm.learner:
        raise TypeError(
            f"{algorithm.__name__} must subclass Algorithm, and have a `learner` method"
        )
    if "algorithm" not in algorithm.__annotations__:
        raise TypeError(f'{algorithm.__name__} needs a field `algorithm: str = "name"`')
    ALGORITHMS.add(algorithm.model_fields["algorithm"].default, algorithm)
    return algorithm


@register_algorithm
class TD3(ModelAlgorithm):
    algorithm: str = "td3"

    def model(self, env: "VecEnv", seed: int | None) -> "BaseAlgorithm":
        from herding_agents.training.sb3.td3 import BatchTD3, CompiledTD3

        is_plain = not self.policy_kwargs()
        compiled = is_plain if self.compiled_update is None else self.compiled_update
        kind = CompiledTD3 if compiled else BatchTD3
        return kind(**self.arguments(env, seed), exploration=self.exploration)

    def unused_keys(self) -> dict[str, str]:
        return {"training.rollout_steps": f"training.algorithm is {self.algorithm}"}


@register_algorithm
class DDPG(TD3):
    """As in Stable-Baselines3, DDPG is TD3 with one critic, no delay and no target noise."""

    algorithm: str = "ddpg"

    def arguments(self, env: "VecEnv", seed: int | None) -> dict[str, Any]:
        arguments = super().arguments(env, seed)
        arguments["policy_kwargs"].setdefault("n_critics", 1)
        return arguments | {"policy_delay": 1, "target_noise_clip": 0.0}


@register_algorithm
class SAC(ModelAlgorithm):
    algorithm: str = "sac"

    def model(self, env: "VecEnv", seed: int | None) -> "BaseAlgorithm":
        import stable_baselines3

        return stable_baselines3.SAC(**self.arguments(env, seed), ent_coef="auto_0.02")


@register_algorithm
class PPO(ModelAlgorithm):
    on_policy = True

    algorithm: str = "ppo"

    def model(self, env: "VecEnv", seed: int | None) -> "BaseAlgorithm":
        import stable_baselines3

        return stable_baselines3.PPO(**self.arguments(env, seed), n_epochs=4)
