"""Has moved to `features.flock`. This goes once its importers have followed."""

from herding_agents.policies.features.base import Frame as Frame
from herding_agents.policies.features.flock import Axes as Axes
from herding_agents.policies.features.flock import FlockFeatures as FlockFeatures
