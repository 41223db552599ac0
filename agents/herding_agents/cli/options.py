"""Options that several commands share, and config keys as flags."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tyro

from herding_env import Config, InputError, load_config
from herding_env.config.files.yaml_files import parse_yaml
from herding_env.config.layers import Layer, read_layer
from herding_env.config.schema.fields import Section, nest

_KEY_FLAG = re.compile(r"--(?P<key>[\w-]+(\.[\w-]+)+)(=(?P<value>.*))?", re.DOTALL)


@dataclasses.dataclass(kw_only=True)
class EnvOptions:
    scenario: str | None = None
    """A scenario's name, or a scenario file. By default the config file's, or else random."""
    config: Path | None = None
    """A YAML file of settings, laid over the scenario."""
    settings: tyro.conf.Suppress[dict[str, Any]] = dataclasses.field(default_factory=dict)

    @property
    def flags(self) -> Layer:
        """The config keys that were given as flags."""
        return read_layer(self.settings, "the command line")

    def load(self) -> Config:
        flags = self.flags.without(*self.extra_sections())
        return load_config(self.scenario, self.config, flags)

    @classmethod
    def extra_sections(cls) -> dict[str, type[Section]]:
        return {}


def split_imports(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Takes each `--import FILE_OR_MODULE` out of `arguments`, and returns those and the rest."""
    sources, others, words = [], [], iter(arguments)
    for word in words:
        flag, equals, source = word.partition("=")
        if flag != "--import":
            others.append(word)
            continue
        sources.append(source if equals else next(words, ""))
        if not sources[-1] or sources[-1].startswith("--"):
            raise InputError("--import needs a file or a module")
    return sources, others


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
