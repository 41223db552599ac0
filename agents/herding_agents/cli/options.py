"""Options that several commands share, and config keys as flags."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tyro

from herding_env import Config, InputError, load_config, scenario_names
from herding_env.config.fields import Section, nest
from herding_env.config.yaml_files import parse_yaml
from herding_env.flocks import MODELS

_KEY_FLAG = re.compile(r"--(?P<key>[\w-]+(\.[\w-]+)+)(=(?P<value>.*))?", re.DOTALL)


@dataclasses.dataclass(kw_only=True)
class EnvOptions:
    scenario: str | None = None
    """A named scenario. By default the config file's, or else random."""
    config: Path | None = None
    """A YAML file of settings, laid over the scenario."""
    settings: tyro.conf.Suppress[dict[str, Any]] = dataclasses.field(default_factory=dict)

    def load(self) -> Config:
        return load_config(self.scenario, self.config, self.settings)

    @classmethod
    def extra_sections(cls) -> dict[str, type[Section]]:
        return {}


def split_settings(arguments: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Takes `--section.key VALUE...` out of `arguments`. The rest are the command's own options.

    These flags bypass tyro: their defaults depend on the scenario and the file, and the keys of
    `flock` on its model. So they are read as YAML, and checked exactly as a file's keys are.
    """
    words: dict[str, list[str]] = {}
    others: list[str] = []
    current = others
    for argument in arguments:
        if match := _KEY_FLAG.fullmatch(argument):
            key = match["key"].replace("-", "_")
            if key in words:
                raise InputError(f"--{key} is given twice")
            current = words[key] = [] if match["value"] is None else [match["value"]]
            continue
        if argument.startswith("--") or argument == "-h":
            current = others
        current.append(argument)
    settings = {}
    for key, texts in words.items():
        if not texts:
            raise InputError(f"--{key} needs a value")
        values = [parse_yaml(text, f"--{key}") for text in texts]
        settings[key] = values[0] if len(values) == 1 else values
    return nest(settings), others


def describe_keys(extra_sections: Mapping[str, type[Section]]) -> str:
    defaults = {name: type(value) for name, value in Config() if isinstance(value, Section)}
    lines = [
        f"\nScenarios: {', '.join(scenario_names())}",
        f"Flock models: {', '.join(MODELS)}",
        "\nAny config key is also a flag, which wins over the file and the scenario:",
    ]
    for section, kind in {**extra_sections, **defaults}.items():
        lines += _describe_section(section, kind())
    for name, model in MODELS.items():
        if model is not defaults["flock"]:
            lines.append(f"\nWith --flock.model {name}, the flock's keys are these instead:")
            lines += _describe_section("flock", model.parse({}))[1:]
    return "\n".join(lines)


def _describe_section(name: str, section: Section) -> list[str]:
    fields = type(section).model_fields
    return [
        f"  {f'--{name}.{key} {_as_yaml(value)}':40} {fields[key].description or ''}"
        for key, value in section
    ]


def _as_yaml(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_as_yaml, value)) or "[]"
    if isinstance(value, float):
        return f"{value:g}"
    return "null" if value is None else str(value).lower()
