"""Has moved to `features.team`. This goes once its importers have followed."""

from herding_agents.policies.features.team import TeamFeatures as TeamFeatures
