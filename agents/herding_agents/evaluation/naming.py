"""Which policies are seeds of one method, and names for methods that say how they differ."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from herding_agents.policies.base import Policy

_DIFFERENCES_SHOWN = 3


def are_seeds_of_one_method(one: Policy, other: Policy) -> bool:
    """Two checkpoints of one run are not two seeds."""
    return (
        one.recipe is not None
        and one.recipe == other.recipe
        and one.training_seed != other.training_seed
        and plugin_digests(one) == plugin_digests(other)
    )


def plugin_digests(policy: Policy) -> dict[str, str]:
    """Of its code. Each seed of a method has a model file of its own, so those do not count."""
    code = [own for own in policy.plugins if own["kind"] != "model file"]
    return {
        "code" if own["kind"] == "policy" else f"{own['kind']} {own['name']}": own["digest"][:8]
        for own in code
    }


def method_name(policies: Sequence[Policy], remarks: Sequence[str] = ()) -> str:
    names = [policy.name for policy in policies]
    if len(names) == 1:
        return names[0]
    shared = os.path.commonprefix(names).rstrip("0123456789").rstrip("-_/")  # noqa: RUF071
    return f"{shared or names[0]} ({', '.join([*remarks, f'{len(names)} seeds'])})"


def distinct_names(methods: Sequence[Sequence[Policy]]) -> list[str]:
    """Each method's name. Where two would be alike, the settings that differ are added."""
    stems = [
        method_name(policies).rpartition(" (")[0] * (len(policies) > 1) for policies in methods
    ]
    names = []
    for stem, policies in zip(stems, methods, strict=True):
        alike = [_facts(other[0]) for own, other in zip(stems, methods, strict=True) if own == stem]
        facts = _facts(policies[0])
        keys = dict.fromkeys(key for other in alike for key in other)
        differing = [key for key in keys if any(o.get(key) != facts.get(key) for o in alike)]
        differing.sort(key=lambda key: key != "algorithm")
        remarks = [f"{key} {facts.get(key, 'unset')}" for key in differing[:_DIFFERENCES_SHOWN]]
        names.append(method_name(policies, remarks))
    return [
        f"{name}, from {policies[0].name}" if names.count(name) > 1 else name
        for name, policies in zip(names, methods, strict=True)
    ]


def names_by_difference(
    recipes: Sequence[Mapping[str, Any]], axes: Sequence[str] = ()
) -> list[str]:
    """Each recipe's algorithm, and as few of its other dotted keys as tell it from the rest.

    One setting often changes others, so a sweep's `axes` are tried first.
    """
    names = [str(recipe["training.algorithm"]) for recipe in recipes]
    for key in dict.fromkeys([*axes, "scenario", *(key for recipe in recipes for key in recipe)]):
        values = [_value_text(recipe.get(key)) for recipe in recipes]
        pairs = set(zip(names, values, strict=True))
        names = [
            f"{name}, {key.removeprefix('training.')} {value}"
            if sum(other == name for other, _ in pairs) > 1
            else name
            for name, value in zip(names, values, strict=True)
        ]
    return names


def _value_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "unset" if value is None else re.sub(r'"|\.0\b', "", json.dumps(value))


def _facts(policy: Policy) -> dict[str, Any]:
    try:
        recipe = json.loads(policy.recipe or "{}")
    except ValueError:
        recipe = policy.recipe
    if not isinstance(recipe, dict):
        recipe = {"recipe": recipe}
    recipe.pop("plugins", None)
    return _dotted(recipe) | plugin_digests(policy)


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _dotted(value, "" if key == "training" else f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
