"""Checks of the engine against closed forms, published figures and an independent integration."""

import math
from collections.abc import Callable, Iterator

from herding_agents.diagnostics.validation.article import check_article
from herding_agents.diagnostics.validation.consistency import check_consistency
from herding_agents.diagnostics.validation.fences import check_fences
from herding_agents.diagnostics.validation.flight import check_flight
from herding_agents.diagnostics.validation.forces import check_forces
from herding_agents.diagnostics.validation.gathering import check_gathering
from herding_agents.diagnostics.validation.integration import check_integration
from herding_agents.diagnostics.validation.rig import Check, Rig
from herding_agents.diagnostics.validation.strombom import check_strombom
from herding_agents.diagnostics.validation.two_body import check_two_body
from herding_env import SimulationError

__all__ = ["GROUPS", "Check", "Rig", "run_group"]

GROUPS: dict[str, Callable[[Rig], Iterator[Check]]] = {
    "forces": check_forces,
    "two-body": check_two_body,
    "article": check_article,
    "integration": check_integration,
    "consistency": check_consistency,
    "fences": check_fences,
    "gathering": check_gathering,
    "strombom": check_strombom,
    "flight": check_flight,
}


def run_group(group: str, rig: Rig) -> list[Check]:
    """The checks of one of `GROUPS`. A simulation that fails ends the group with a miss."""
    checks = []
    try:
        for check in GROUPS[group](rig):
            checks.append(check)
    except SimulationError as error:
        checks.append(Check(f"Stopped: {error}", 0, math.nan, 0))
    return checks
