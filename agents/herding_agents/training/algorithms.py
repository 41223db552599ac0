"""What a learning algorithm is, the registry of them, and those that are built in.

Torch is slow to load, so it is imported only where a learner needs it.
"""

import inspect
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from pydantic import Field

from herding_agents.policies.features import EntityFeatures, Features, features_of
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.learners.evolution import Evolution
from herding_agents.training.learners.recurrent_ppo.settings import RecurrentSettings
from herding_agents.training.learners.td3 import CompiledTD3, unknown_arguments
from herding_agents.training.settings import ALGORITHMS as ALGORITHMS
from herding_agents.training.settings import TrainingConfig, Widths
from herding_env import Config, ConfigError
from herding_env.config.schema.fields import Count, Positive
from herding_env.mdp.task import task_of

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.vec_env import VecEnv
    from torch.nn import Module


class Algorithm(TrainingConfig):
    """The `training` section of a config. An algorithm subclasses it, and may add keys to it.

    For a network of your own, subclass `DDPG`, `TD3`, `SAC` or `PPO`, and write `policy_kwargs`.
    For another of Stable-Baselines3's models, subclass `ModelAlgorithm`, and write `model`.
    For a network with a memory, subclass `RecurrentPPO`, and write `encoder`.
    For any other way of learning, subclass this, and write `learner`.
    """

    def learner(self, setup: Setup) -> Learner:
        """A new learner with these settings."""
        raise NotImplementedError

    def features(self, config: Config, size: int | None = None) -> Features:
        """What the network is given. `size` is that of an observation which a wrapper changed."""
        return features_of(config, frame=self.frame, size=size)

    def reference_policy(self, config: Config) -> str | None:
        """The name of the policy whose scores are drawn beside the learner's."""
        return task_of(config).baseline_in(config)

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
        network: dict[str, Any] = {"net_arch": list(self.net_arch)}
        if "optimizer_class" not in self.policy_kwargs():
            network["optimizer_kwargs"] = {"fused": True}
        if self.on_policy:
            network |= {"log_std_init": -0.7, "share_features_extractor": False}
            batch_size = min(self.batch_size, self.rollout_steps * env.num_envs)
            arguments = {"n_steps": self.rollout_steps, "batch_size": batch_size}
        else:
            names = "batch_size", "buffer_size", "learning_starts", "tau"
            arguments = {"n_steps": self.return_steps} | self.model_dump(include={*names})
        return arguments | {
            "policy": "MlpPolicy",
            "env": env,
            "gamma": self.gamma,
            "learning_rate": self.learning_rate,
            "policy_kwargs": network | self.policy_kwargs(),
            "seed": seed,
            "device": "cpu",
        }

    def actor(self, model: "BaseAlgorithm") -> "Module":
        """The part of `model` that is saved: from features to actions, without exploration."""
        from herding_agents.training.learners.sb3_networks import deterministic_actor

        return deterministic_actor(model)

    def learner(self, setup: Setup) -> Learner:
        from herding_agents.training.learners.sb3 import model_learner

        return model_learner(self, setup, self.model, self.actor)

    def unused_keys(self) -> dict[str, str]:
        keys = ["exploration", "compiled_update"]
        if self.on_policy:
            keys += ["buffer_size", "return_steps", "target_rate"] + ["warm_up"] * (not self.init)
        else:
            keys += ["rollout_steps"]
        return _unused(self, keys)

    def blank_actor(self, inputs: int, outputs: int) -> "Module":
        """An untrained `actor` of this size, for a saved policy's weights to be loaded into."""
        from herding_agents.training.learners.sb3_networks import idle_env

        small = self.model_copy(update={"buffer_size": self.n_envs})
        return self.actor(small.model(idle_env(self.n_envs, inputs, outputs), None))


def _unused(algorithm: Algorithm, keys: list[str]) -> dict[str, str]:
    return {f"training.{key}": f"training.algorithm is {algorithm.algorithm}" for key in keys}


AlgorithmType = TypeVar("AlgorithmType", bound=Algorithm)


def register_algorithm(algorithm: type[AlgorithmType]) -> type[AlgorithmType]:
    """Makes an algorithm available as `training.algorithm`, under the default of that field."""
    if not issubclass(algorithm, Algorithm) or algorithm.learner is Algorithm.learner:
        raise TypeError(
            f"{algorithm.__name__} must subclass Algorithm, and have a `learner` method"
        )
    if "algorithm" not in inspect.get_annotations(algorithm):
        raise TypeError(f'{algorithm.__name__} needs a field `algorithm: str = "name"`')
    ALGORITHMS.add(algorithm.model_fields["algorithm"].default, algorithm)
    return algorithm


@register_algorithm
class TD3(ModelAlgorithm):
    algorithm: str = "td3"

    def model(self, env: "VecEnv", seed: int | None) -> "BaseAlgorithm":
        import stable_baselines3

        from herding_agents.training.learners.sb3 import NoiseOfEachEnv

        noise = NoiseOfEachEnv(self.noise_scales(env.num_envs), env.action_space.shape or ())
        arguments: dict[str, Any] = {"action_noise": noise, **self.arguments(env, seed)}
        return stable_baselines3.TD3(**arguments)

    def learner(self, setup: Setup) -> Learner:
        if self.compiled_update is False or (self.policy_kwargs() and not self.compiled_update):
            return super().learner(setup)
        # These envs have a `VecEnv`'s sizes and spaces, and need no torch.
        arguments = self.arguments(cast("VecEnv", setup.envs), self.seed)
        unknown = unknown_arguments(arguments) + [
            f"another `{method}`"
            for method in ("model", "actor")
            if getattr(type(self), method) is not getattr(TD3, method)
        ]
        if unknown and self.compiled_update:
            raise ConfigError(
                "the compiled update knows only linear layers, ReLU and plain Adam, and not "
                f"{unknown[0]}; set training.compiled_update to false"
            )
        return super().learner(setup) if unknown else CompiledTD3(self, setup, arguments)

    def unused_keys(self) -> dict[str, str]:
        return _unused(self, ["rollout_steps"])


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


@register_algorithm
class EvolutionStrategy(Algorithm):
    """With the observation `local`, it trains one network that every dog runs on its own view."""

    on_policy = plays_generations = True

    algorithm: str = "es"
    total_timesteps: Count = 20_000_000
    """Or total_timesteps. Env steps in all, summed over the envs."""
    n_envs: Annotated[Count, Field(le=4096)] = 256
    """Or n_envs. The episodes of one generation, which come in pairs for each variant."""
    net_arch: Widths = (16,)
    """Or net_arch. The widths of the hidden layers."""
    learning_rate: Positive = 0.05
    """Adam's step at the start. It falls linearly to a twentieth."""
    exploration: Positive = 0.07
    """The standard deviation of the random shift of each weight."""
    evaluation_interval: Count = 5_000_000
    """Env steps between evaluations, each of which saves a checkpoint. The first few are closer."""

    def learner(self, setup: Setup) -> Learner:
        if self.n_envs % (2 * len(self.variants)):
            raise ConfigError(
                f"training.envs must be a multiple of {2 * len(self.variants)}, "
                "since each of training.variants gets whole pairs of them"
            )
        return Evolution(self, setup)

    def features(self, config: Config, size: int | None = None) -> Features:
        return features_of(config, frame=self.frame, size=size, chooses=True)

    def unused_keys(self) -> dict[str, str]:
        keys = "leash critic_observation discount batch_size buffer_size warm_up return_steps"
        return _unused(
            self, [*keys.split(), "target_rate", "compiled_update", "rollout_steps", "curriculum"]
        )


@register_algorithm
class RecurrentPPO(RecurrentSettings, Algorithm):
    """PPO for one network with a memory, which every dog runs on its own `entities`."""

    algorithm: str = "recurrent-ppo"

    def learner(self, setup: Setup) -> Learner:
        from herding_agents.training.learners.recurrent_ppo.learner import RecurrentLearner

        setup.envs.credit_weight = self.credit
        for variant in setup.envs.variants:
            steps = variant.training.imitation_steps or self.imitation_steps
            if teacher := variant.training.teacher or self.teacher:
                variant.add_teacher(teacher, steps + self.rollout_steps * self.n_envs)
        return RecurrentLearner(self, setup)

    def features(self, config: Config, size: int | None = None) -> Features:
        if size is not None or config.task.observation != self.observation:
            raise ConfigError(
                f"training.algorithm {self.algorithm} reads task.observation {self.observation} as "
                "it is, with no wrapper that changes its space"
            )
        variants = self.variant_configs(config)
        is_mixed = len({one.dogs.is_robot for one in variants}) > 1
        trained = {"serves_any_dog": is_mixed, "rays": max(one.sensing.rays for one in variants)}
        return EntityFeatures.of(config).model_copy(update=trained)

    def unused_keys(self) -> dict[str, str]:
        keys = ["buffer_size", "return_steps", "target_rate", "compiled_update"]
        keys += ["warm_up"] * (not self.init)
        unused = _unused(self, keys)
        if not self.teacher:
            unused["training.imitation_steps"] = "training.teacher is not set"
        return unused
