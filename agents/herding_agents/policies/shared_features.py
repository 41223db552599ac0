"""Has moved to `features.base`. This goes once its importers have followed."""

from herding_agents.policies.features.base import SharedFeatures as SharedFeatures
