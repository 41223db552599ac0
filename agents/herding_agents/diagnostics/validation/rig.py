"""Moved."""

from herding_agents.diagnostics.validation.simulator import largest as largest
