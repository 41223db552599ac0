"""Named scenarios, and the laying of a user's settings over them."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from herding_env.config import Config
from herding_env.config.fields import Section, choose, nest, overlay
from herding_env.config.yaml_files import MAX_DEPTH, MAX_VALUES, read_yaml
from herding_env.errors import ConfigError

ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str] | None

_FOLDER = Path(__file__).parents[1] / "data" / "scenarios"


def scenario_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def load_config(scenario: str | None = None, *layers: ConfigLike) -> Config:
    """The scenario with each layer laid over it in turn: a dict, a YAML path or a `Config`.

    Without `scenario`, it is the one that the layers name, or else `random`. Of a `Config`, only
    the fields that were given count. A `training` section is the trainer's, and is passed over.
    """
    changes = [settings_of(layer) for layer in layers]
    named = [change["scenario"] for change in changes if change.get("scenario") is not None]
    if isinstance(scenario, Mapping | Config):
        raise ConfigError("the first argument is a scenario's name; pass settings as `config`")
    with naming(() if scenario else layers):
        name = choose("scenario", scenario or ["random", *named][-1], scenario_names())
    settings = read_yaml(_FOLDER / f"{name}.yaml")
    for change in changes:
        settings = overlay(_without_outdated(settings, change), change)
    settings.pop("training", None)
    return Config.parse({**settings, "scenario": name}, source=file_names(layers))


def file_names(layers: tuple[ConfigLike, ...]) -> str:
    return ", ".join(str(layer) for layer in layers if isinstance(layer, str | os.PathLike))


@contextlib.contextmanager
def naming(layers: tuple[ConfigLike, ...]) -> Iterator[None]:
    """Puts the names of the files among `layers` before the message of a `ConfigError`."""
    try:
        yield
    except ConfigError as error:
        source = file_names(layers)
        raise ConfigError(f"{source}: {error}" if source else str(error)) from None


def settings_of(layer: ConfigLike) -> dict[str, Any]:
    """A layer as nested dicts. A key such as `flock.size` stands for its section and key."""
    given = read_yaml(layer) if isinstance(layer, str | os.PathLike) else layer
    if not isinstance(given, Config | Mapping | None):
        raise ConfigError(f"config must be a dict, a YAML path or a Config, got {layer!r:.60}")
    with naming((layer,)):
        return nest(_plain(given or {}, itertools.count()))


def _plain(value: Any, counter: Iterator[int], depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ConfigError(f"the config is nested deeper than the limit of {MAX_DEPTH} levels")
    if next(counter) > MAX_VALUES:
        raise ConfigError(f"the config is over the limit of {MAX_VALUES:,} values")
    if isinstance(value, Section):
        given = {key: _plain(item, counter) for key, item in value if key in value.model_fields_set}
        # Choosing a model's class is choosing the model.
        model = getattr(value, "model", "cohesion")
        return given if model == "cohesion" else {**given, "model": model}
    if isinstance(value, Mapping):
        return {key: _plain(item, counter, depth + 1) for key, item in value.items()}
    return value


def _without_outdated(settings: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """Drops what `change` makes meaningless: another model's keys, positions for another count."""

    def section(source: dict[str, Any], name: str) -> dict[str, Any]:
        return dict(source[name]) if isinstance(source.get(name), Mapping) else {}

    flock, start = section(settings, "flock"), section(settings, "start")
    kept = dict(settings)
    model = str(flock.get("model", "cohesion")).lower()
    if flock and str(section(change, "flock").get("model", model)).lower() != model:
        kept["flock"] = {key: value for key, value in flock.items() if key == "size"}
    for animals, count in [
        ("sheep", section(change, "flock").get("size")),
        ("dogs", section(change, "dogs").get("count")),
    ]:
        positions = start.get(animals)
        listed = str(len(positions)) if isinstance(positions, list | tuple) else None
        if listed and count is not None and str(count).strip().removesuffix(".0") != listed:
            kept["start"] = start = {**start, animals: None}
    return kept
