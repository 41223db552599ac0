"""Reading an experiment from a scenario, files, dicts and flags."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from herding_agents.policies.base import PolicyError
from herding_agents.training.algorithms import Algorithm
from herding_agents.training.experiment import Experiment, algorithm_of, parse_training
from herding_agents.training.initial_policy import inherited_settings, load_initial
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.settings import TrainingConfig
from herding_env import Config, ConfigError, identity, load_config
from herding_env.config.layers import Layer, file_names, naming, read_layer
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.config.schema.fields import Section
from herding_env.config.schema.reasons import Reason, decided_by
from herding_env.config.unused import refuse_unused
from herding_env.mdp.task import replaced, task_of

__all__ = ["Experiment", "TrainingConfig", "load_experiment", "parse_training"]

_RAYS = 16


def load_experiment(scenario: ScenarioLike = None, *layers: ConfigLike) -> Experiment:
    """As `load_config`, and with the layers' `training` sections."""
    given = [read_layer(layer) for layer in layers]
    try:
        return _resolve(scenario, [*map(_with_its_run, given)])
    except ConfigError:
        for run in filter(None, map(_run_of, given)):
            run.require_plugins()  # If one is missing, this message says what to import.
        raise


def _resolve(scenario: ScenarioLike, given: list[Layer]) -> Experiment:
    with naming(given):
        chosen = _merged(given)
        initial = load_initial(chosen["init"]) if isinstance(chosen.get("init"), str) else None
        inherited = inherited_settings(initial) if initial else {}
        kind = algorithm_of(inherited | chosen)
        given = [_with_section(layer, kind.with_stored_keys(_section(layer))) for layer in given]
    observation = initial.features.observation if initial else kind.observation
    if observation and not any("task.observation" in layer.values for layer in given):
        source = "training.init" if initial else "training.algorithm"
        given.append(read_layer({"task.observation": observation}, source))
        if kind.serves_any_scenario and _is_blind_to_walls(load_config(scenario, *given), given):
            given.append(read_layer({"sensing.rays": _RAYS}, source))
    inherited = {key: value for key, value in inherited.items() if key in kind.stored_keys()}
    training = parse_training(inherited | _merged(given), file_names(given))
    experiment = Experiment(load_config(scenario, *given), training)
    _refuse_unused(experiment, training, inherited, given)
    _check(experiment)
    return experiment


def _is_blind_to_walls(env: Config, layers: list[Layer]) -> bool:
    is_chosen = env.sensing.rays or any("sensing.rays" in layer.values for layer in layers)
    return env.terrain.has_walls and not is_chosen


def _run_of(layer: Layer) -> RunFolder | None:
    """The run whose config.yaml this is."""
    path = layer.path or Path()
    is_runs = path.name == "config.yaml" and path.with_name("run.json").exists()
    return RunFolder(path.parent) if is_runs else None


def _with_its_run(layer: Layer) -> Layer:
    """A run's config.yaml takes the run's wrapper, and its copy of the initial policy."""
    if not (run := _run_of(layer)):
        return layer
    section, stored = dict(_section(layer)), run.description()["config"]["training"]
    for record in run.plugins(identity.WRAPPER)[-1:]:  # Before version 3, only run.json had it.
        section.setdefault("wrapper", record["name"])
    if run.initial_policy.exists() and section.get("init") == stored["init"]:
        section["init"] = str(run.initial_policy)
    return _with_section(layer, section)


def _section(layer: Layer) -> Mapping[str, Any]:
    section = layer.settings.get("training") or {}
    if not isinstance(section, Mapping):
        raise ConfigError(f"training: must be a section of settings, got {section!r:.60}")
    return section


def _with_section(layer: Layer, section: dict[str, Any]) -> Layer:
    return dataclasses.replace(layer, settings={**layer.settings, "training": section})


def _merged(layers: list[Layer]) -> dict[str, Any]:
    return {key: value for layer in layers for key, value in _section(layer).items()}


def _refuse_unused(
    experiment: Experiment, asked: Algorithm, inherited: Mapping[str, Any], layers: list[Layer]
) -> None:
    unused = decided_by("training.algorithm", asked.unused_keys())
    defaults = asked.parse({}).as_dict()
    if asked.frame != experiment.training.frame:
        reason = Reason("{} has no such frame for this {}", "task.observation", "flock.model")
        unused["training.frame"], defaults["frame"] = reason, "world"
    changes = [read_layer(change) for change in asked.variants]
    varied = set.intersection(*(set(layer.without("training").values) for layer in changes))
    # The base dog's force is the one that the policy asks of every variant's.
    for key in varied - {"dogs.max_acceleration"}:
        unused[key] = Reason("{} overrules it", "training.variants")
    variants = experiment.variant_configs()
    if not any(one.has_levels and one.difficulty is None for one in variants):
        unused["training.curriculum"] = Reason("no episode draws its {}", "task.difficulty")
    if not any(replaced(task_of(one), "credit") for one in variants):
        unused["training.credit"] = Reason("{} gives the dogs no credit", "task.kind")
    if all(one.dogs.is_robot for one in variants):
        unused["training.compass"] = Reason("{} is a robot, which has none", "dogs.model")
        defaults["compass"] = inherited.get("compass", False)
    if all("scenario" in layer.settings for layer in changes):
        why = Reason("each of {} names its own scenario", "training.variants")
        sections = (name for name, part in experiment.env if isinstance(part, Section))
        keys = {key for layer in layers for key in layer.values if key != "task.observation"}
        unused |= {key: why for name in sections for key in keys if key.startswith(f"{name}.")}
    values = dict(experiment.env) | {"training": asked.as_dict()}
    refuse_unused(unused, layers, values, dict(Config()) | {"training": defaults})


def _check(experiment: Experiment) -> None:
    training = experiment.training
    if not experiment.env.dogs.count:
        raise ConfigError("dogs.count is 0, so there is nobody to train")
    for key in ("envs", "evaluation_episodes"):
        if training.as_dict()[key] < len(training.variants):
            raise ConfigError(f"training.{key} must be at least the number of training.variants")
    if not training.on_policy and training.buffer_size < training.n_envs * training.return_steps:
        raise ConfigError("training.buffer_size must be at least envs × return_steps")
    for change in () if training.serves_any_scenario else training.variants:
        if keys := read_layer(change).settings.keys() & {"training", "scenario"}:
            raise ConfigError(f"training.variants change the env's keys, and not '{keys.pop()}'")
    has_teacher = getattr(training, "teacher", None)
    if not has_teacher and any(
        own.teacher or own.imitation_steps for own in training.variant_trainings()
    ):
        raise ConfigError("a variant has settings for a teacher, but training.teacher is not set")
    features = experiment.features
    try:
        for config in experiment.variant_configs():
            features.check_fit(config)
    except (ConfigError, PolicyError) as error:
        raise ConfigError(f"one network cannot serve training.variants: {error}") from None
