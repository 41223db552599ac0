"""An experiment: the config of an env, and a `training` section."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from herding_agents.policies.features import Features, features_of
from herding_agents.policies.loading import find_policy
from herding_agents.policies.networks.actor import SHIPPED
from herding_agents.policies.wrappers import Wrapper, wrapper_record, wrappers_named
from herding_agents.training.algorithms import Algorithm
from herding_agents.training.envs import TrainingEnvs
from herding_agents.training.initial_policy import initial_file
from herding_agents.training.settings import ALGORITHMS, TrainingConfig
from herding_env import Config, ConfigError, identity
from herding_env.plugins import records_of


@dataclasses.dataclass(frozen=True, init=False)
class Experiment:
    """What a run trains on, and how. Settings that depend on the env are filled in."""

    env: Config
    training: Algorithm

    def __init__(self, env: Config, training: TrainingConfig) -> None:
        # A bare section leaves out its defaults, since its algorithm may have others.
        settings = training.model_dump(
            by_alias=True, exclude_unset=not isinstance(training, Algorithm)
        )
        if features_of(env).frame != "dog":
            settings["frame"] = "world"
        sees_enough = env.task.observation in ("summary", "full")
        is_limited = not sees_enough or env.sensing.is_limited
        if training.critic_observation == "auto" and is_limited:
            settings["critic_observation"] = "summary"
        object.__setattr__(self, "env", env)
        object.__setattr__(self, "training", parse_training(settings))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The experiment whose `as_dict` this was, in this or an earlier release."""
        env = Config.parse({key: value for key, value in stored.items() if key != "training"})
        training = dict(stored["training"])
        if env.task.observation == "centre":  # The first release had no privileged critic.
            training.setdefault("critic_observation", "none")
        return cls(env, parse_training(training))

    @property
    def features(self) -> Features:
        return self.training.features(self.env)

    def variant_configs(self) -> list[Config]:
        return self.training.variant_configs(self.env)

    def open_envs(self, wrapper: Wrapper | None = None) -> TrainingEnvs:
        settings = self.training
        if "training.critic_observation" in settings.unused_keys():
            settings = settings.model_copy(update={"critic_observation": "none"})
        return TrainingEnvs(settings, self.env, self.variant_configs(), settings.features, wrapper)

    def with_training(self, **settings: Any) -> Self:
        """The same, but for these keys of its `training` section."""
        changes = self.training.with_stored_keys(settings)
        return type(self)(self.env, parse_training(self.training.as_dict() | changes))

    def named_wrapper(self) -> Wrapper | None:
        """The function or class of `training.wrapper`. This imports nothing."""
        if (name := self.training.wrapper) is None:
            return None
        # A lambda or an inner function shares its name with others.
        found = [
            wrapper
            for wrapper in wrappers_named(name)
            if getattr(wrapper, "__qualname__", "") == name
        ]
        if len({wrapper.__module__ for wrapper in found}) != 1 or not name.isidentifier():
            raise ConfigError(
                f"training.wrapper is '{name}', and no one imported function has that name. Give "
                "it with --import FILE --training.wrapper NAME, or in Python with train(..., "
                "wrapper=...). A run keeps that file in its folder code/. With "
                "--training.wrapper null, the new run has no wrapper"
            )
        return found[-1]

    def plugins(self, wrapper: Wrapper | None = None) -> list[identity.Plugin]:
        """The record of each thing that it uses and herding does not ship."""
        training = self.training
        names = ("algorithm", training.algorithm), ("observation", training.critic_observation)
        records = records_of(names)
        for section in training, *training.variant_trainings():
            if teacher := getattr(section, "teacher", None):
                records += find_policy(teacher).plugins
        for config in self.env, *self.variant_configs():
            records += config.plugins()
        if wrapper := wrapper or self.named_wrapper():
            records.append(wrapper_record(wrapper))
        if training.init and (path := initial_file(training.init)).parent != SHIPPED:
            records.append(identity.describe_file(identity.INITIAL_POLICY, path) | {"name": "init"})
        return [record for at, record in enumerate(records) if record not in records[:at]]

    def as_dict(self) -> dict[str, Any]:
        """Every setting, as in a config file."""
        return {**self.env.model_dump(mode="json"), "training": self.training.as_dict()}


def parse_training(section: Mapping[str, Any], source: object = None) -> Algorithm:
    """A `training` section as the class of the algorithm that it names."""
    return algorithm_of(section).parse(section, source=source, section="training")


def algorithm_of(section: Mapping[str, Any]) -> type[Algorithm]:
    kind = ALGORITHMS[ALGORITHMS.find(section.get("algorithm", "ddpg"))]
    assert issubclass(kind, Algorithm)
    return kind
