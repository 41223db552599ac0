"""A layer of settings: what one file, dict, `Config` or command line gives, and its source."""

import contextlib
import dataclasses
import functools
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from herding_env.config.fields import Section, nest
from herding_env.config.flock import MODELS, FlockModel
from herding_env.config.task import TASKS, TaskConfig
from herding_env.config.yaml_files import MAX_DEPTH, MAX_VALUES, read_yaml
from herding_env.errors import ConfigError
from herding_env.plugins import Registry

# The keys that choose their section's class, each with its default and its choices.
SELECTORS: dict[str, tuple[str, Registry[Any]]] = {
    "flock.model": ("cohesion", MODELS),
    "task.kind": ("drive", TASKS),
}
# A config that herding writes out has 47 keys or more. One that a person writes has a few.
_WRITTEN_OUT_KEYS = 35


@dataclasses.dataclass(frozen=True, eq=False)
class Layer:
    """Settings that were given together."""

    settings: dict[str, Any]
    """Nested by section."""
    source: str = ""
    """What messages call the layer, such as its file or `sweep.grid`."""
    path: Path | None = None
    """Its file, if it has one."""
    role: Literal["shipped", "scenario", "stored", "given"] = "given"
    """A shipped scenario, a user's scenario file, a config resolved earlier, or anything else."""

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """The settings by dotted key."""
        return flatten(self.settings)

    @property
    def is_written_out(self) -> bool:
        """Whether it spells out the values that nobody chose, as a run's config.yaml does."""
        chosen = [key for key in self.values if not key.startswith(("training.", "sweep."))]
        return isinstance(self.values.get("scenario"), str) and len(chosen) >= _WRITTEN_OUT_KEYS

    def without(self, *keys: str) -> Self:
        """The layer less some sections or dotted keys."""
        return dataclasses.replace(self, settings=without(self.settings, set(keys)))


LayerLike = Layer | Section | Mapping[str, Any] | str | os.PathLike[str] | None


def read_layer(given: LayerLike, source: str = "") -> Layer:
    """A dict, a YAML path or a `Config` as a layer. `source` names one that is not a file."""
    if isinstance(given, Layer):
        return given
    if isinstance(given, str | os.PathLike):
        content, source, path = read_yaml(given), str(given), Path(given).expanduser()
    elif isinstance(given, Mapping | None) or (
        isinstance(given, Section) and hasattr(given, "scenario")
    ):
        content, path = given or {}, None  # type: ignore[assignment]
    else:
        raise ConfigError(f"config must be a dict, a YAML path or a Config, got {given!r:.60}")
    with naming([given]):
        settings = nest(_plain(content, itertools.count()))
    if path and isinstance(start := settings.get("start"), dict):
        for key in ("sheep", "dogs"):  # A file that a config file names is relative to it.
            if isinstance(start.get(key), str):
                start[key] = str(path.parent / os.path.expanduser(start[key]))  # noqa: PTH111
    layer = Layer(settings, source, path)
    if layer.is_written_out or (isinstance(given, Section) and "scenario" in layer.settings):
        return dataclasses.replace(layer, role="stored")
    return layer


def settings_of(layer: LayerLike) -> dict[str, Any]:
    """A layer as nested dicts. A key such as `flock.size` stands for its section and key."""
    return read_layer(layer).settings


def file_names(layers: Iterable[LayerLike]) -> str:
    """The files among `layers`, for a message."""
    files = (own.path and own.source if isinstance(own, Layer) else own for own in layers)
    return ", ".join(str(file) for file in files if isinstance(file, str | os.PathLike))


@contextlib.contextmanager
def naming(layers: Iterable[LayerLike]) -> Iterator[None]:
    """Puts the names of the files among `layers` before the message of a `ConfigError`."""
    try:
        yield
    except ConfigError as error:
        source = file_names(layers)
        raise ConfigError(f"{source}: {error}" if source else str(error)) from None


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"flock": {"size": 9}} as {"flock.size": 9}. An empty section has no keys."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        elif prefix or value is not None:
            flat[f"{prefix}{key}"] = value
    return flat


def without(settings: Mapping[str, Any], keys: Collection[str], prefix: str = "") -> dict[str, Any]:
    """A copy of nested `settings` less the dotted `keys`."""
    return {
        key: without(value, keys, f"{prefix}{key}.") if isinstance(value, Mapping) else value
        for key, value in settings.items()
        if f"{prefix}{key}" not in keys
    }


def _plain(value: Any, counter: Iterator[int], depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ConfigError(f"the config is nested deeper than the limit of {MAX_DEPTH} levels")
    if next(counter) > MAX_VALUES:
        raise ConfigError(f"the config is over the limit of {MAX_VALUES:,} values")
    if isinstance(value, Section):
        given = {key: _plain(item, counter) for key, item in value if key in value.model_fields_set}
        return given | _choice_of_class(value)
    if isinstance(value, Mapping):
        return {key: _plain(item, counter, depth + 1) for key, item in value.items()}
    return value


def _choice_of_class(section: Section) -> dict[str, str]:
    """Choosing the class of a model or a task is choosing it by name."""
    if not isinstance(section, FlockModel | TaskConfig):
        return {}
    selector = "flock.model" if isinstance(section, FlockModel) else "task.kind"
    key, (default, registry) = selector.partition(".")[2], SELECTORS[selector]
    name = getattr(section, key)
    if registry.get(name) in type(section).__mro__[1:]:
        raise ConfigError(
            f"{type(section).__name__} would run as the {registry.kind} '{name}'; "
            f"give it a {key} of its own, and register it"
        )
    return {} if name == default else {key: name}
