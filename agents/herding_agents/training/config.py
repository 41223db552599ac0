"""An experiment: the config of an env, and a `training` section."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from herding_agents.policies.airspace_features import AirspaceFeatures
from herding_agents.policies.base import PolicyError
from herding_agents.policies.features import FEATURES, Features
from herding_agents.policies.flock_features import FlockFeatures
from herding_agents.training import evolution  # noqa: F401  It registers.
from herding_agents.training.algorithms import ALGORITHMS, Algorithm
from herding_agents.training.initial_policy import inherited_settings, load_initial
from herding_agents.training.learner import Setup, Wrapper
from herding_agents.training.settings import TrainingConfig
from herding_env import Config, ConfigError, load_config
from herding_env.config.layers import Layer, file_names, naming, read_layer
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.config.unused import refuse_unused
from herding_env.plugins import Plugin, records_of

__all__ = ["Experiment", "TrainingConfig", "load_experiment", "parse_training"]


@dataclasses.dataclass(frozen=True, init=False)
class Experiment:
    """What a run trains on, and how. Settings that depend on the env are filled in."""

    env: Config
    training: Algorithm

    def __init__(self, env: Config, training: TrainingConfig) -> None:
        settings = dict(training)
        if not isinstance(training, Algorithm):  # Its own algorithm may have other defaults.
            settings = {key: settings[key] for key in training.model_fields_set}
        if not (FlockFeatures.can_read(env) or AirspaceFeatures.can_read(env)):
            settings["frame"] = "world"
        sees_enough = env.task.observation in ("summary", "full")
        is_limited = not sees_enough or env.sensing.sight or env.sensing.noise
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
        return [
            load_config(None, self.env, read_layer(change, "training.variants"))
            if change
            else self.env
            for change in self.training.variants
        ]

    def setup(self, wrapper: Wrapper | None = None, first_step: int = 0) -> Setup:
        return Setup(self.env, self.variant_configs(), wrapper, first_step)

    def with_training(self, **settings: Any) -> Self:
        """The same, but for these keys of its `training` section."""
        return type(self)(self.env, parse_training(dict(self.training) | settings))

    def plugins(self) -> list[Plugin]:
        """The record of each thing that it uses and herding does not ship."""
        names = [("algorithm", self.training.algorithm), (FEATURES.kind, self.features.kind)]
        records = records_of([*names, ("observation", self.training.critic_observation)])
        records += [
            own for config in (self.env, *self.variant_configs()) for own in config.plugins()
        ]
        return [record for at, record in enumerate(records) if record not in records[:at]]

    def as_dict(self) -> dict[str, Any]:
        """Every setting, as in a config file."""
        training = self.training.model_dump(mode="json")
        return {**self.env.model_dump(mode="json"), "training": training}


def parse_training(section: Mapping[str, Any], source: object = None) -> Algorithm:
    """A `training` section as the class of the algorithm that it names."""
    return _class_of(section).parse(section, source=source, section="training")


def load_experiment(scenario: ScenarioLike = None, *layers: ConfigLike) -> Experiment:
    """As `load_config`, and with the layers' `training` sections."""
    given = [read_layer(layer) for layer in layers]
    with naming(given):
        chosen = _merged(given)
        initial = load_initial(chosen["init"]) if isinstance(chosen.get("init"), str) else None
        inherited, observation = inherited_settings(initial) if initial else ({}, None)
        kind = _class_of(inherited | chosen)
        given = [_with_section(own, kind.with_our_names(_section(own))) for own in given]
    if observation and not any("task.observation" in own.values for own in given):
        given.append(read_layer({"task.observation": observation}, "training.init"))
    inherited = {key: value for key, value in inherited.items() if key in kind.model_fields}
    training = parse_training(inherited | _merged(given), file_names(given))
    experiment = Experiment(load_config(scenario, *given), training)
    _refuse_unused(experiment, training, given)
    _check(experiment)
    return experiment


def _class_of(section: Mapping[str, Any]) -> type[Algorithm]:
    kind = ALGORITHMS[ALGORITHMS.find(section.get("algorithm", "ddpg"))]
    assert issubclass(kind, Algorithm)
    return kind


def _section(layer: Layer) -> Mapping[str, Any]:
    section = layer.settings.get("training") or {}
    if not isinstance(section, Mapping):
        raise ConfigError(f"training: must be a section of settings, got {section!r:.60}")
    return section


def _with_section(layer: Layer, section: dict[str, Any]) -> Layer:
    return dataclasses.replace(layer, settings={**layer.settings, "training": section})


def _merged(layers: list[Layer]) -> dict[str, Any]:
    return {key: value for layer in layers for key, value in _section(layer).items()}


def _refuse_unused(experiment: Experiment, asked: Algorithm, layers: list[Layer]) -> None:
    unused, defaults = asked.unused_keys(), dict(asked.parse({}))
    if asked.frame != experiment.training.frame:
        reason = "task.observation has no such frame for this flock.model"
        unused["training.frame"], defaults["frame"] = reason, "world"
    varied = set.intersection(*(set(read_layer(change).values) for change in asked.variants))
    # The base dog's force is the one that the policy asks of every variant's.
    unused |= dict.fromkeys(varied - {"dogs.max_acceleration"}, "training.variants overrules it")
    values = dict(experiment.env) | {"training": asked}
    refuse_unused(unused, layers, values, dict(Config()) | {"training": defaults})


def _check(experiment: Experiment) -> None:
    training = experiment.training
    if not experiment.env.dogs.count:
        raise ConfigError("dogs.count is 0, so there is nobody to train")
    for key in ("envs", "evaluation_episodes"):
        if getattr(training, key) < len(training.variants):
            raise ConfigError(f"training.{key} must be at least the number of training.variants")
    if not training.on_policy and training.buffer_size < training.envs * training.return_steps:
        raise ConfigError("training.buffer_size must be at least envs × return_steps")
    for change in training.variants:
        if keys := read_layer(change).settings.keys() & {"training", "scenario"}:
            raise ConfigError(f"training.variants change the env's keys, and not '{keys.pop()}'")
    try:
        features = experiment.features
        for config in experiment.variant_configs():
            features.check_fit(config)
    except (ConfigError, PolicyError) as error:
        raise ConfigError(f"one network cannot serve training.variants: {error}") from None
