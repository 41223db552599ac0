"""Laying layers over a scenario, so that what a later layer asks for takes effect.

A later layer replaces an earlier one's value of the same key. It also removes what would stand in
its way, if that is only a shipped scenario's positions or a range for the same parameter.
"""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from herding_env.config.layers import Layer, flatten, selectors, without
from herding_env.config.scenario_files import Scenario, is_file, scenario_of
from herding_env.config.schema.fields import nest, overlay
from herding_env.config.schema.terrain import SCALED
from herding_env.errors import ConfigError

# Each key that gives positions, and the keys that it overrules.
POSITIONS = {
    "start.sheep": (
        "start.flock_centre",
        "start.flock_distance",
        "start.radius",
        "start.spacing",
        "start.groups",
        "start.group_distance",
    ),
    "start.flock_centre": ("start.flock_distance",),
    "start.dogs": ("start.dog_distance", "start.dog_bearing", "start.dog_gap"),
}
# The sections that make a key differ from one episode to the next.
_RANGES = ("randomise", "easiest")
_COUNTS = {"start.sheep": "flock.size", "start.dogs": "dogs.count"}

WriteOut = Callable[[dict[str, Any]], dict[str, Any]]
"""From some settings to all of them, with the defaults filled in."""


def stack(scenario: Scenario, layers: Sequence[Layer], write_out: WriteOut) -> list[Layer]:
    """The scenario's layers and then `layers`, with each stored one cut down to its changes."""
    stacked: list[Layer] = []
    for layer in scenario.layers:
        is_stored = layer.role == "stored"
        stacked.append(_changes(layer.upgraded(), stacked, write_out) if is_stored else layer)
    for place, layer in enumerate(layers):
        if layer.role == "stored":
            layer = _under(scenario, layer.upgraded(), stacked, layers[place + 1 :], write_out)
        stacked.append(layer)
    return stacked


def merge(layers: Sequence[Layer]) -> dict[str, Any]:
    """The settings that result from laying each layer over those before it."""
    settings: dict[str, Any] = {}
    origins: dict[str, Layer] = {}
    for layer in layers:
        present = flatten(settings)
        outdated = {*_of_another_class(present, origins, layer), *_ranges_in_the_way(layer)}
        cleared = nest(dict.fromkeys(_positions_in_the_way(present, origins, layer)))
        settings = overlay(overlay(without(settings, outdated), cleared), layer.settings)
        origins |= dict.fromkeys(layer.values, layer)
    return without(settings, {"stored"})


def scenario_values(
    shipped: Layer, chosen: Mapping[str, Any], write_out: WriteOut
) -> dict[str, Any]:
    """Each dotted key's value in a shipped scenario, with the model and the task of `chosen`."""
    classes = Layer(nest({key: chosen[key] for key in selectors() if key in chosen}))
    return flatten(write_out(merge([shipped, classes])))


def is_same(value: Any, other: Any) -> bool:
    """Whether two values are equal, be they lists, tuples or arrays."""
    return np.array_equal(value, other)


def _changes(stored: Layer, below: Sequence[Layer], write_out: WriteOut) -> Layer:
    """A stored config less what it merely took from its scenario and from the defaults."""
    shipped = scenario_of(stored).layers[0]
    usual = scenario_values(shipped, stored.values, write_out)
    usual |= {key: shipped.values.get(key, default) for key, (default, _) in selectors().items()}
    if stored.is_written_out:  # These defaults depend on its other settings.
        scaled = [f"terrain.{key}" for key in SCALED]
        values = flatten(write_out(stored.without(*scaled).settings))
        usual |= {key: values[key] for key in scaled if key in values}
    candidates = (stored if stored.is_written_out else shipped).values.keys() & usual.keys()
    given_below = {key for layer in below if layer.role == "given" for key in layer.values}
    inherited = [
        key
        for key in (candidates & stored.values.keys()) - given_below
        if is_same(stored.values[key], usual[key])
    ]
    changes = stored.without(*inherited)
    for section in stored.settings.keys() & _RANGES:  # What it lacks of these was removed.
        ranges = {key for key in shipped.values if key.startswith(f"{section}.")}
        removed = nest(dict.fromkeys(ranges - stored.values.keys()))
        changes = dataclasses.replace(changes, settings=overlay(changes.settings, removed))
    return changes


def _under(
    scenario: Scenario,
    stored: Layer,
    below: Sequence[Layer],
    later: Sequence[Layer],
    write_out: WriteOut,
) -> Layer:
    """What a stored config adds to `scenario`, which may not be the one that it was made with."""
    made_with, source = scenario_of(stored).label, stored.source or "the config"
    if made_with == scenario.label:
        if len(scenario.layers) == 1:
            _warn_if_relabelled(stored, scenario, write_out)
            return _changes(stored, below, write_out)
        changes = stored  # The scenario's file has been read again, and may have changed since.
    elif is_file(made_with):
        raise ConfigError(
            f"{source} holds the whole of the scenario '{made_with}', so it cannot be laid over "
            f"the scenario '{scenario.label}'; give only the settings that should carry over"
        )
    else:
        changes = dataclasses.replace(_changes(stored, below, write_out), role="given")
    asked = merge(below[: len(scenario.layers)])
    values, keys = flatten(write_out(asked)), flatten(asked).keys() - {"scenario", "version"}
    keys -= {key for layer in later for key in layer.values}
    for key in sorted(keys & changes.values.keys() & values.keys()):
        if stored.is_written_out and not is_same(changes.values[key], values[key]):
            raise ConfigError(
                f"{source} was made with the scenario '{made_with}' and {key} "
                f"{changes.values[key]!s:.40}, which clashes with {values[key]!s:.40} in the "
                f"scenario '{scenario.label}'; give {key} as well, to say which holds"
            )
    return changes


def _warn_if_relabelled(stored: Layer, scenario: Scenario, write_out: WriteOut) -> None:
    """Changing `scenario:` in a written-out file changes only its name."""
    shipped = scenario.layers[0].values
    if stored.path and shipped.keys() <= stored.values.keys():
        defaults, values = flatten(write_out({})), flatten(write_out(nest(shipped)))
        keys = [key for key in shipped if not is_same(values.get(key), defaults.get(key))]
        if keys and all(is_same(stored.values[key], defaults.get(key)) for key in keys):
            warnings.warn(
                f"{stored.source} names the scenario '{scenario.label}', but undoes all of its "
                "settings; to change a stored config's scenario, use --scenario",
                stacklevel=2,
            )


def _of_another_class(
    present: Mapping[str, Any], origins: Mapping[str, Layer], layer: Layer
) -> Iterator[str]:
    """The scenario's keys that lose their meaning as `layer` changes the model or the task."""
    for selector, (default, registry) in selectors().items():
        try:
            old = registry.find(present.get(selector, default))
            new = registry.find(layer.values.get(selector, old))
        except ConfigError:  # Validation says so, with the key.
            continue
        for key in present if new != old else ():
            section, _, name = key.partition(".")
            if section in _RANGES and origins[key].role == "shipped":
                section, _, name = name.partition(".")
            of_scenario = origins[key].role in ("shipped", "scenario")
            if section == "reward" and selector == "task.kind" and of_scenario:
                yield key
            if not selector.startswith(f"{section}."):
                continue
            known = registry[new]._has_key(name.partition(".")[0])
            # A scenario's friction and noise were chosen for its own model.
            if of_scenario and (not known or (section == "flock" and name != "size")):
                yield key
            elif not known:
                raise ConfigError(
                    f"{origins[key].source or 'an earlier layer'} gives {key}, which has no effect "
                    f"because {selector} is {new}"
                )


def _ranges_in_the_way(layer: Layer) -> Iterator[str]:
    if layer.role != "stored":
        yield from (f"{section}.{key}" for section in _RANGES for key in layer.values)


def _positions_in_the_way(
    present: Mapping[str, Any], origins: Mapping[str, Layer], layer: Layer
) -> Iterator[str]:
    for key, overruled in POSITIONS.items():
        if present.get(key) is None or origins[key].role != "shipped":
            continue
        asked = (layer.values.get(other) is not None for other in overruled)
        if any(asked) and layer.role != "stored":
            yield key
        with contextlib.suppress(KeyError, TypeError, ValueError):
            if float(layer.values[_COUNTS[key]]) != len(present[key]):
                yield key
