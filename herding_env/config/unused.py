"""Keys that can have no effect, and the refusal of those that somebody asked for."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from herding_env.config.layering import POSITIONS, is_same
from herding_env.config.layers import Layer, flatten
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import Section
from herding_env.config.schema.flock import FlockModel
from herding_env.config.schema.reasons import Reason
from herding_env.config.schema.sections import Randomise, StartConfig
from herding_env.config.schema.terrain import Terrain
from herding_env.errors import ConfigError, Problem


@dataclasses.dataclass(frozen=True)
class NoEffect(Problem):
    """A key that the layer `source` gives in vain, because of what the layers `causes` give."""

    source: str
    causes: tuple[str, ...]

    def __str__(self) -> str:
        because = f"{self.cause}{_from(*self.causes)}"
        return f"{self.key}{_from(self.source)} has no effect, because {because}"


def unused_in_start(start: StartConfig, terrain: Terrain) -> dict[str, str]:
    unused: dict[str, str] = {}
    if terrain.torus and start.radius is None:
        why = Reason("the sheep fill {} while {} is unset", "terrain.torus", "start.radius")
        unused |= {f"start.{key}": why for key in ("flock_centre", "flock_distance", "spacing")}
    if start.groups == 1:
        unused["start.group_distance"] = Reason("{} is 1", "start.groups")
    for key, overruled in reversed(POSITIONS.items()):
        if getattr(start, key.removeprefix("start.")) is not None:
            unused |= dict.fromkeys(overruled, Reason("{} overrules it", key))
    return unused


def unused_in_ranges(
    randomise: Randomise, flock: FlockModel, dogs: Dogs, unused: Mapping[str, str]
) -> dict[str, str]:
    """The ranges of `unused` keys, and the values that a range overrules.

    A value within its range stands: it is the nominal one, which policies read.
    """
    found: dict[str, str] = {}
    for name, section in [("flock", flock), ("dogs", dogs)]:
        for field, (low, high) in getattr(randomise, name).items():
            key = f"{name}.{field}"
            if why := reason(key, unused):
                found[f"randomise.{key}"] = why
            elif not low <= getattr(section, field) <= high:
                found[key] = Reason("{} overrules it", f"randomise.{key}")
    return found


def reason(key: str, unused: Mapping[str, str]) -> Reason | None:
    """Why the dotted `key` has no effect, if it or its section is among the `unused`."""
    if not (text := unused.get(key) or unused.get(key.partition(".")[0])):
        return None
    why = text if isinstance(text, Reason) else Reason(text)
    return why if key in unused or key not in why.deciders else None


def refuse_unused(
    unused: Mapping[str, str],
    layers: Sequence[Layer],
    values: Mapping[str, Any],
    defaults: Mapping[str, Any],
) -> None:
    """Raises a `ConfigError` if a layer asks for a key that has no effect.

    A key is let through if it only repeats its default, if a later layer put it out of use, or if
    its own layer switches off what it belongs to, as one value of a sweep may. A stored config
    must always open, so a stored file is only warned of.

    Args:
        unused: Dotted keys, or whole sections, each with its `Reason`.
        layers: All that were given, in order.
        values: The resolved sections by name, such as {"training": section}.
        defaults: The same, as they would be if nothing had been given.
    """
    values, defaults = _dotted(values), _dotted(defaults)
    places = {key: place for place, layer in enumerate(layers) for key in layer.values}
    for key, place in places.items():
        layer, why = layers[place], reason(key, unused)
        if not why or layer.role == "shipped" or is_same(values.get(key), defaults.get(key)):
            continue
        deciders = {decider: places[decider] for decider in why.deciders if decider in places}
        if any(
            at > place or (at == place and _is_off(values.get(decider)))
            for decider, at in deciders.items()
        ):
            continue
        causes = dict.fromkeys(layers[at].source for at in deciders.values() if at < place)
        problem = NoEffect(key, str(why), layer.source, tuple(causes))
        if layer.role != "stored":
            raise ConfigError(problem)
        if layer.path:
            warnings.warn(str(problem), stacklevel=2)


def _dotted(sections: Mapping[str, Any]) -> dict[str, Any]:
    typed = {name: item for name, item in sections.items() if isinstance(item, Section)}
    dumps = {name: section.model_dump(by_alias=True) for name, section in typed.items()}
    return flatten({**sections, **dumps})


def _is_off(value: Any) -> bool:
    """Nothing, or a count of one."""
    return not value or (type(value) is int and value == 1)


def _from(*sources: str) -> str:
    return f" (from {', '.join(filter(None, sources))})" if any(sources) else ""
