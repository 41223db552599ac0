"""The two ways to a resolved config: from a scenario and layers, or from any one form of it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from herding_env.config.config import Config
from herding_env.config.layers import Layer, read_layer
from herding_env.config.scenario_files import is_file, scenario_names
from herding_env.errors import ConfigError

__all__ = ["ConfigLike", "ScenarioLike", "load_config", "resolve_config", "scenario_names"]

ScenarioLike = str | os.PathLike[str] | None
ConfigLike = Config | Layer | Mapping[str, Any] | str | os.PathLike[str] | None


def load_config(scenario: ScenarioLike = None, *layers: ConfigLike) -> Config:
    """The scenario with each layer laid over it in turn. A setting takes effect or is refused.

    Args:
        scenario: A name from `scenario_names()`, or the path of a scenario file. By default the
            last one that the layers name, or else `random`.
        layers: Each a dict, a YAML path or a `Config`, of which only the fields that were given
            count. A `training` section is the trainer's, and is passed over.
    """
    if isinstance(scenario, Mapping | Config):
        raise ConfigError("the first argument is a scenario's name; pass settings as `config`")
    return Config.from_layers(scenario, [read_layer(layer) for layer in layers])


def resolve_config(config: ConfigLike = None) -> Config:
    """A config in any form as a resolved `Config`. One that is resolved already is returned.

    Args:
        config: A scenario's name, a dict, a `Config` or a YAML path. A file that names no scenario
            and trains nothing is a scenario file, and so gives the config its name.
    """
    is_word = isinstance(config, str) and not is_file(config)
    if is_word and (config in scenario_names() or not Path(str(config)).is_file()):
        return load_config(str(config))
    layer = read_layer(config)
    if layer.path and not layer.settings.keys() & {"scenario", "training"}:
        return load_config(layer.path)
    resolved = load_config(None, layer)
    if isinstance(config, Config) and layer.role == "stored" and resolved == config:
        return config
    return resolved
