"""Checks of the engine against closed forms, published figures and an independent integration."""

import math

from herding_agents.diagnostics.validation import (
    article,
    fences,
    flight,
    forces,
    gathering,
    integration,
    robots,
    senses,
    strombom,
    two_body,
)
from herding_agents.diagnostics.validation.simulator import Check, Simulator
from herding_env import SimulationError

__all__ = ["GROUPS", "Check", "Simulator", "run_group"]

_WITH_NATIVE_FORCES = {
    "forces": forces.check_forces,
    "two-body": two_body.check_two_body,
    "article": article.check_article,
    "integration": integration.check_integration,
    "consistency": integration.check_consistency,
}
GROUPS = _WITH_NATIVE_FORCES | {
    "fences": fences.check_fences,
    "gathering": gathering.check_gathering,
    "strombom": strombom.check_strombom,
    "flight": flight.check_flight,
    "unicycle": robots.check_unicycle,
    "senses": senses.check_senses,
}


def run_group(group: str, sim: Simulator) -> list[Check]:
    """The checks of one of `GROUPS`. A simulation that fails ends the group with a miss."""
    checks: list[Check] = []
    try:
        if sim.forces == "compiled" or group in _WITH_NATIVE_FORCES:
            checks.extend(GROUPS[group](sim))
    except SimulationError as error:
        checks.append(Check(f"Stopped: {error}", 0, math.nan, 0))
    return checks
