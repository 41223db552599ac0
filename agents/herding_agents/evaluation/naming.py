"""Which policies are seeds of one method, and names for methods that say how they differ."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from herding_agents.policies.base import Policy
from herding_env import identity
from herding_env.config.layers import flatten


def facts_of(policy: Policy) -> dict[str, Any]:
    """All that went into it but its seed, under dotted keys."""
    recipe = json.loads(policy.recipe or "{}")
    # Each seed has a model file of its own, and may be a class or function of another name.
    code = [record for record in policy.plugins if record["kind"] != "model file"]
    versions = recipe.pop("plugins", {}) | identity.versions(code)
    return flatten(recipe) | {
        re.sub("^policy .*", "code", name): digest for name, digest in versions.items()
    }


def why_apart(one: Policy, other: Policy) -> str:
    """What keeps two policies from being seeds of one method, if anything does."""
    facts, others = facts_of(one), facts_of(other)
    if facts.get("stopped_at") != others.get("stopped_at"):
        return "one is unfinished"
    if keys := [key for key in facts | others if facts.get(key) != others.get(key)]:
        return f"they differ in {', '.join(keys[:3])}"
    is_repeat = one.training_seed is not None and one.training_seed == other.training_seed
    return "they have the same seed" if is_repeat else ""


def method_names(methods: Sequence[tuple[str | None, Sequence[Policy]]]) -> list[str]:
    """Each method's label, or else what its seeds' names share and what tells it from the rest."""
    stems = [label or _stem(policies) for label, policies in methods]
    facts = [facts_of(policies[0]) for _, policies in methods]
    steps = [known.pop("stopped_at", None) for known in facts]
    names = []
    for (label, policies), stem, step, remarks in zip(
        methods, stems, steps, _differences(stems, facts, ["training.algorithm"]), strict=True
    ):
        if len(policies) > 1 and not label:
            remarks.append(f"{len(policies)} seeds")
        if step is not None:
            remarks.append(f"unfinished at step {step:,}")
        names.append(f"{stem} ({', '.join(remarks)})" if remarks else stem)
    return [
        f"{name}, from {policies[0].name}" if names.count(name) > 1 else name
        for name, (_, policies) in zip(names, methods, strict=True)
    ]


def names_by_difference(
    recipes: Sequence[Mapping[str, Any]], axes: Sequence[str] = ()
) -> list[str]:
    """Each recipe's algorithm, and what tells it from the rest, by a sweep's `axes` if they can."""
    algorithms = [str(recipe["training.algorithm"]) for recipe in recipes]
    remarks = _differences(algorithms, recipes, [*axes, "scenario"])
    return [", ".join([name, *more]) for name, more in zip(algorithms, remarks, strict=True)]


def _differences(
    names: Sequence[str], facts: Sequence[Mapping[str, Any]], first: Sequence[str]
) -> list[list[str]]:
    """For each name, as few facts as tell it from its namesakes. The `first` keys are preferred."""
    labels: list[tuple[str, ...]] = [(name,) for name in names]
    for key in dict.fromkeys([*first, *(key for known in facts for key in known)]):
        texts = [f"{key.removeprefix('training.')} {_text(known.get(key))}" for known in facts]
        kinds = [label for label, _ in set(zip(labels, texts, strict=True))]
        labels = [
            (*label, text) if kinds.count(label) > 1 else label
            for label, text in zip(labels, texts, strict=True)
        ]
    return [list(label[1:]) for label in labels]


def _stem(policies: Sequence[Policy]) -> str:
    names = [policy.name for policy in policies]
    shared = os.path.commonprefix(names).rstrip("0123456789").rstrip("-_/")  # noqa: RUF071
    return shared if shared and len(names) > 1 else names[0]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "unset" if value is None else re.sub(r'"|\.0\b', "", json.dumps(value))
