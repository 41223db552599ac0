"""Policies that are written by hand. Importing this registers those that have a name."""

from herding_agents.policies.rules import (  # noqa: F401
    falcons,
    farthest_first,
    heuristics,
    strombom,
)
from herding_agents.policies.rules.shepherd import reflex, witness  # noqa: F401
