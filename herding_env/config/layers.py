"""A layer of settings: what one file, dict, `Config` or command line gives, and its source."""

import contextlib
import dataclasses
import functools
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from herding_env.config.files.yaml_files import MAX_DEPTH, MAX_VALUES, read_yaml
from herding_env.config.schema.dogs import DOG_MODELS, Dogs
from herding_env.config.schema.fields import Section, nest
from herding_env.config.schema.flock import MODELS, FlockModel
from herding_env.config.task import TASKS, TaskConfig, without_former_keys
from herding_env.errors import ConfigError, Problem
from herding_env.plugins import Registry

# Versions 1 and 2 had no key `stored`. Each config that they stored has its version, and all these.
_EARLY_KEYS = {"scenario", "flock", "dogs", "task", "reward", "start", "terrain", "engine"}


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
        return upgraded(self.settings).get("stored") is True and "scenario" in self.settings

    def upgraded(self) -> Self:
        return dataclasses.replace(self, settings=upgraded(self.settings))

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
        if not isinstance(settings.get("stored", False), bool):
            raise ConfigError(Problem("stored", "must be true or false"))
    if path and isinstance(start := settings.get("start"), dict):
        for key in ("sheep", "dogs"):  # A file that a config file names is relative to it.
            if isinstance(start.get(key), str):
                start[key] = str(path.parent / os.path.expanduser(start[key]))  # noqa: PTH111
    layer = Layer(settings, source, path)
    if layer.is_written_out or (isinstance(given, Section) and "scenario" in layer.settings):
        return dataclasses.replace(layer, role="stored")
    return layer


def upgraded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A config that an earlier release stored, with the same meaning. Any other stays as it is."""
    is_early = settings.get("version") in (1, 2) and settings.keys() >= _EARLY_KEYS
    if not is_early or not isinstance(settings["terrain"], Mapping):
        return dict(settings)
    # Their fences were 1 thick at any scale.
    terrain = {"fence_radius": 0.5, **settings["terrain"]}
    return {"stored": True, **without_former_keys(settings), "terrain": terrain}


def selectors() -> dict[str, tuple[str, Registry[Any]]]:
    """The keys that choose their section's class, each with its default and its choices."""
    return {
        "flock.model": ("cohesion", MODELS),
        "dogs.model": ("point", DOG_MODELS),
        "task.kind": (TASKS.default, TASKS),
    }


def file_names(layers: Iterable[LayerLike]) -> str:
    """The files among `layers`, for a message."""
    files = (item.path and item.source if isinstance(item, Layer) else item for item in layers)
    return ", ".join(str(file) for file in files if isinstance(file, str | os.PathLike))


@contextlib.contextmanager
def naming(layers: Iterable[LayerLike]) -> Iterator[None]:
    """Makes the files among `layers` the source of a `ConfigError` that has none."""
    try:
        yield
    except ConfigError as error:
        error.source = error.source or file_names(layers)
        raise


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
        keys = {name: field.alias for name, field in type(value).model_fields.items()}
        given = {
            keys.get(name) or name: _plain(item, counter)
            for name, item in value
            if name in value.model_fields_set
        }
        return given | _choice_of_class(value)
    if isinstance(value, Mapping):
        return {key: _plain(item, counter, depth + 1) for key, item in value.items()}
    return value


def _choice_of_class(section: Section) -> dict[str, str]:
    """Choosing the class of a model or a task is choosing it by name."""
    bases = {FlockModel: "flock.model", Dogs: "dogs.model", TaskConfig: "task.kind"}
    selector = next((key for base, key in bases.items() if isinstance(section, base)), None)
    if selector is None:
        return {}
    key, (default, registry) = selector.partition(".")[2], selectors()[selector]
    name = getattr(section, key)
    written = getattr(section, "extends", None) or type(section)
    if registry.get(name) in written.__mro__[1:]:
        raise ConfigError(
            f"{type(section).__name__} would run as the {registry.kind} '{name}'; "
            f"give it a {key} of its own, and register it"
        )
    return {} if name == default else {key: name}
