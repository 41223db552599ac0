"""Moved to `reporting.stored`."""

from herding_agents.sweep.reporting.stored import StoredSweep as StoredSweep
