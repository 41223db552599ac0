"""A job's key, which depends on its work alone, so that an edited sweep finds its finished jobs.

A setting that herding has gained since its first release counts only where it is not at its
default. So a new setting needs nothing here, provided that its default changes no result. What a
job reads as it runs is known only afterwards, and so is checked against its stored records.
"""

import functools
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from herding_agents.policies.base import Policy
from herding_agents.policies.registry import POLICIES
from herding_agents.policies.rules import heuristics
from herding_agents.sweep.running.jobs import TRAIN
from herding_agents.sweep.running.user_code import UserCode
from herding_agents.training.algorithms import Algorithm
from herding_env import Config
from herding_env.config.files.yaml_files import read_yaml
from herding_env.config.schema.fields import Section
from herding_env.config.task import TASKS
from herding_env.identity.reads import digest
from herding_env.mdp.task import task_of
from herding_env.observations.observer import OBSERVATIONS

_ONCE_IN_EVERY_TASK: dict[str, object] = {"pen_radius": None, "waypoints": [], "target_speed": 0.5}


def training_key(config: Config, training: Algorithm, seeds: list[int], code: UserCode) -> str:
    work = counted_config(config, training), TRAIN, dict[str, Any](), seeds, None
    is_team = OBSERVATIONS[config.task.observation].per_dog and config.dogs.count > 1
    was_short = ["counts env steps"] * (is_team and training.algorithm != "es")
    return _key(work, [*_corrections(config), *was_short, *_counted_code(code)])


def benchmark_key(
    config: Config,
    name: str,
    policy: Policy,
    seeds: list[int],
    files: Mapping[str, bytes],
    code: UserCode,
) -> str:
    # As in the first release, one file has a place of its own: the policy's, or its module.
    modules = [source.content for source in code.sources if source.name == name.split(":")[0]]
    first, *others = [*map(_sha256, files.values() or modules)] or [""]
    work = counted_config(config), name, _counted_settings(policy), seeds, first or None
    return _key(work, [*others, *_corrections(policy.config, policy), *_counted_code(code, first)])


def counted_config(config: Config, training: Section | None = None) -> dict[str, Any]:
    counted: dict[str, Any] = {"version": 1, "scenario": config.scenario}
    for name, section in [*config, ("training", training)]:
        if isinstance(section, Section):
            table = f"flock {config.flock.model}" if name == "flock" else name
            counted |= {name: values} if (values := _counted(table, section)) else {}
        elif name not in (*counted, "training") and section != _default(Config, name):
            counted[name] = section
    # Each of these is the default of the class that it chooses.
    counted["flock"] = {**counted.get("flock", {}), "model": config.flock.model}
    counted["dogs"] |= {"model": config.dogs.model} if config.dogs.is_robot else {}
    counted["task"] |= {"kind": config.task.kind} if config.task.kind != TASKS.default else {}
    counted["task"] = _ONCE_IN_EVERY_TASK | counted["task"]
    counted["reward"] = dict.fromkeys(_first_keys()["reward"], 0.0) | counted.get("reward", {})
    return counted


def _key(work: tuple[Any, ...], later: list[str]) -> str:
    """`later` is whatever else decides a job, and the first release did not know of."""
    return digest(json.dumps([*work, later] if later else work, sort_keys=True).encode())


def _corrections(config: Config, policy: Policy | None = None) -> list[str]:
    """Why scores that an earlier release stored for this job must not be used again."""
    revision, sensing = task_of(config).revision, config.sensing
    is_users = any(record["kind"] == "observation" for record in config.plugins())
    # herding's rules and stored networks get the inputs that they always did.
    reads_raw = not policy or any(r["kind"] in ("policy", "model file") for r in policy.plugins)
    shown = config.task.observation
    leaked = shown == "airspace" or (shown == "local" and sensing.noise)
    reasons = {
        "draws for each episode": isinstance(policy, heuristics.Random),
        "leaves the pen": isinstance(policy, heuristics.Pathfinder) and config.terrain.pen,
        f"revision {revision} of its task": revision,
        "tells when no sheep is in sight": sensing.sight and reads_raw,
        "observes what the dogs perceive": is_users and (sensing.sight or sensing.noise),
        "shows each dog only what it sees": sensing.sight and config.dogs.count > 1 and leaked,
    }
    return [reason for reason, holds in reasons.items() if holds]


def _counted_code(code: UserCode, but: str = "") -> list[str]:
    digests = {source.name: _sha256(source.content) for source in code.sources}
    return [f"{name} {sha}" for name, sha in digests.items() if sha != but] + [*code.beyond_sources]


def _counted_settings(policy: Policy) -> dict[str, Any]:
    """Those of a user's policy all count."""
    for name, source in POLICIES.items():
        if source is type(policy) and name not in POLICIES.records:
            return _counted(f"policy {name}", policy.settings)
    return dict(policy.settings.model_dump(mode="json"))


def _counted(table: str, section: Section) -> dict[str, Any]:
    first, dumped = _first_keys().get(table, ()), section.model_dump(mode="json", by_alias=True)
    stored = {key: field.alias or key for key, field in type(section).model_fields.items()}
    return {
        name: dumped[name]
        for key, value in section
        # A reward term that a task does not name has no weight.
        if (name := stored.get(key, key)) in first
        or value != (0 if table == "reward" else _default(type(section), key))
    }


def _default(kind: type[Section], key: str) -> Any:
    field = kind.model_fields.get(key)
    return field.get_default(call_default_factory=True) if field else NotImplemented


@functools.cache
def _first_keys() -> Any:
    return read_yaml(Path(__file__).with_name("first_keys.yaml"))


@functools.lru_cache(maxsize=64)
def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
