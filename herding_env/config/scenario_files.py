"""Finding a scenario: one that herding ships, by its name, or a user's, by the path of its file."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from herding_env.config.files.yaml_files import parse_yaml
from herding_env.config.layers import Layer, naming, read_layer
from herding_env.config.schema.fields import choose
from herding_env.errors import ConfigError

_FOLDER = resources.files("herding_env") / "data" / "scenarios"


class Scenario(NamedTuple):
    label: str
    """A shipped scenario's name, or a file's name with its suffix, so that the two never meet."""
    layers: list[Layer]
    """A shipped scenario, and then the user's file that builds on it, if there is one."""


def scenario_names() -> list[str]:
    """The names of the scenarios that herding ships."""
    return sorted(file.name[:-5] for file in _FOLDER.iterdir() if file.name.endswith(".yaml"))


def scenario_summary(name: str) -> str:
    """The comment that opens a shipped scenario's file, which says what it is."""
    lines = (_FOLDER / f"{name}.yaml").read_text("utf-8").splitlines()
    return " ".join(line[2:] for line in itertools.takewhile(lambda line: line[:1] == "#", lines))


def is_file(scenario: object) -> bool:
    """Whether a scenario is given, or labelled, as a file. No shipped name has a dot or a slash."""
    return isinstance(scenario, os.PathLike) or (
        isinstance(scenario, str) and ("." in scenario or os.sep in scenario)
    )


def find_scenario(scenario: object, layers: Sequence[Layer] = ()) -> Scenario:
    """The scenario that is asked for, or else the last that `layers` name, or else `random`."""
    if scenario:
        return _read_file(str(scenario)) if is_file(scenario) else _shipped(scenario)
    for layer in reversed(layers):
        if layer.settings.get("scenario") is not None:
            return scenario_of(layer)
    return _shipped("random")


def scenario_of(layer: Layer) -> Scenario:
    """The scenario that a layer names. A stored one holds all that its scenario's file gave."""
    name = layer.settings["scenario"]
    if is_file(name) and layer.role == "stored":
        return Scenario(str(name), _shipped("random").layers)
    with naming([layer]):
        if not is_file(name):
            return _shipped(name)
        return _read_file(str(layer.path.parent / Path(name).expanduser() if layer.path else name))


@functools.cache
def _read_shipped(name: str) -> Layer:
    settings = parse_yaml((_FOLDER / f"{name}.yaml").read_text("utf-8"), name)
    return Layer(read_layer(settings).settings, f"the scenario '{name}'", role="shipped")


def _shipped(word: object) -> Scenario:
    name = choose("scenario", word, scenario_names())
    return Scenario(name, [_read_shipped(name)])


def _read_file(path: str) -> Scenario:
    layer = read_layer(path)
    base = layer.settings.get("scenario") or "random"
    with naming([layer]):
        if others := {"training", "sweep"} & layer.settings.keys():
            raise ConfigError(
                f"a scenario has no '{others.pop()}' section; give this file as the config instead"
            )
        if layer.role == "stored":
            below = scenario_of(layer)
        elif is_file(base):
            raise ConfigError(f"a scenario file builds on a shipped scenario, not on '{base}'")
        else:
            below = _shipped(base)
            layer = dataclasses.replace(layer, role="scenario")
    name = Path(path).name
    return Scenario(name if is_file(name) else f"./{name}", [*below.layers, layer])
