"""Has moved to `features.airspace`. This goes once its importers have followed."""

from herding_agents.policies.features.airspace import AirspaceFeatures as AirspaceFeatures
