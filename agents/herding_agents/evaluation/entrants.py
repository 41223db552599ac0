"""The policies of a comparison, as users give them, and which of them are seeds of one method."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from herding_agents.evaluation.naming import why_apart
from herding_agents.policies.base import Policy
from herding_agents.policies.loading import find_policy
from herding_agents.policies.registry import PolicyLike, PolicyMaker, name_of
from herding_env import InputError

Policies = Sequence[PolicyLike] | Mapping[str, PolicyLike | list[PolicyLike]]


@dataclasses.dataclass(frozen=True, eq=False)
class Entrant:
    label: str | None
    maker: PolicyMaker
    is_named: bool
    """It was given as a name or a path, by which another process can find it."""
    policy: Policy | None
    """As it was tried out. None if it fits nowhere."""


def enter(policies: Policies, try_out: Callable[[PolicyMaker], Policy | None]) -> list[Entrant]:
    """Each is tried now, so that a misspelt last name does not cost the run of all the others."""
    given = _labelled(policies)
    spelt = [(label, os.fspath(one)) for label, one in given if isinstance(one, str | os.PathLike)]
    taken = [name for _, name in spelt]
    if not given or len(set(spelt)) < len(spelt):
        raise InputError(f"name at least one policy, and each only once; got {taken}")
    entrants: list[Entrant] = []
    for label, policy in given:
        made = try_out(maker := find_policy(policy))
        if not (is_named := isinstance(policy, str | os.PathLike)):
            taken.append(stem := label or (made.name if made else maker.name or name_of(policy)))
            number = f" {taken.count(stem)}" if taken.count(stem) > 1 else ""
            maker = dataclasses.replace(maker, name=stem + number)  # Objects may share a name.
        for other in (one.policy for one in entrants if label and one.label == label):
            if made and other and (cause := why_apart(made, other)):
                raise InputError(
                    f"'{other.name}' and '{made.name}' are not seeds of one method, since {cause}; "
                    f"give each kind its own label in place of '{label}'"
                )
        entrants.append(Entrant(label, maker, is_named, made))
    return entrants


def methods_among(entrants: Sequence[tuple[str | None, Policy | None]]) -> list[list[int]]:
    """The indices of each method's seeds. Without a label, only a recipe can join two."""

    def are_seeds(one: int, other: int) -> bool:
        (label, policy), (its_label, fellow) = entrants[one], entrants[other]
        if not (policy and fellow and label == its_label and (label or policy.recipe)):
            return False
        return not why_apart(policy, fellow)

    methods: list[list[int]] = []
    for new in range(len(entrants)):
        if joined := next(
            (one for one in methods if all(are_seeds(new, old) for old in one)), None
        ):
            joined.append(new)
        else:
            methods.append([new])
    return methods


def _labelled(policies: Policies) -> list[tuple[str | None, PolicyLike]]:
    if isinstance(policies, Mapping):
        each = {k: v if isinstance(v, list | tuple) else [v] for k, v in policies.items()}
        return [(str(label), policy) for label, seeds in each.items() for policy in seeds]
    if isinstance(policies, Iterable) and not isinstance(policies, str):
        return [(None, policy) for policy in policies]
    raise InputError(f"policies must be a list or a dict, got {policies!r:.60}")
