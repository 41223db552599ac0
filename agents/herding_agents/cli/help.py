"""The end of a command's `--help`: what is registered, and every config key as a flag."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from herding_env import Config, ConfigError, scenario_names
from herding_env.config.schema.fields import Section
from herding_env.config.schema.flock import MODELS
from herding_env.config.task import TASKS
from herding_env.mdp.rewards import REWARD_TERMS
from herding_env.plugins import REGISTRIES

IMPORT_HELP = """
--import FILE_OR_MODULE runs your own code first, so that what it registers can be named.
Every command takes it, and it may be repeated."""


def describe_keys(extra_sections: Mapping[str, type[Section]]) -> str:
    """`extra_sections` are the command's own, beside those of the env's config."""
    config = Config()
    choices = {kind: list(registry) for kind, registry in REGISTRIES.items() if registry}
    choices = {"scenario": scenario_names(), **choices}
    lines = ["", *(f"{_heading(kind)}: {', '.join(names)}" for kind, names in choices.items())]
    lines.append("\nAny config key is also a flag, which wins over the file and the scenario:")
    sections = {name: type(section) for name, section in config if isinstance(section, Section)}
    for name, kind in {**extra_sections, **sections}.items():
        lines += _flags(name, kind)
    for name, model in MODELS.items():
        if name != config.flock.model:
            lines.append(f"\nWith --flock.model {name}, the flock's keys are these instead:")
            lines += _flags("flock", model, but="flock.model")
    for name, task in TASKS.items():
        if name != config.task.kind:
            weights = ", ".join(f"{term} {weight:g}" for term, weight in task.rewards.items())
            lines.append(f"\nWith --task.kind {name}, the rewards are {weights or 'none'}, and:")
            lines += _flags("task", task, but="task.kind")
    return "\n".join(lines)


def _heading(kind: str) -> str:
    return f"{kind}s".replace("ys", "ies").capitalize()


class Key(NamedTuple):
    name: str
    default: str
    meaning: str


def keys_of(name: str, kind: type[Section]) -> list[Key]:
    """The keys of the section `name`, with their defaults as they would be typed."""
    if name == "reward":
        weights = Config().task.rewards
        return [
            Key(f"reward.{key}", f"{weights.get(key, 0):g}", term.definition)
            for key, term in REWARD_TERMS.items()
        ]
    try:
        defaults = dict(kind.parse({}))
    except ConfigError:  # A user's section may have keys that must be given.
        defaults = dict(kind.model_construct())
    return [
        Key(
            f"{name}.{field.alias or key}",
            as_typed(defaults.get(key, "required")),
            field.description or "",
        )
        for key, field in kind.model_fields.items()
    ]


def _flags(name: str, kind: type[Section], but: str = "") -> list[str]:
    keys = (key for key in keys_of(name, kind) if key.name != but)
    return [f"  {f'--{key} {default}':40} {meaning}" for key, default, meaning in keys]


def as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(as_typed, value)) or "[]"
    if isinstance(value, float):
        return f"{value:g}"
    return "null" if value is None else str(value).lower()
