"""Has moved to `rules.mouse`. This goes once its importers have followed."""

from herding_agents.policies.rules.mouse import MouseDog as MouseDog
from herding_agents.policies.rules.mouse import check_playable as check_playable
from herding_agents.policies.rules.mouse import steer as steer
