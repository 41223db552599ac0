"""Has moved to `networks.learned`. This goes once its importers have followed."""

from herding_agents.policies.networks.learned import SHIPPED as SHIPPED
from herding_agents.policies.networks.learned import Actor as Actor
from herding_agents.policies.networks.learned import LearnedPolicy as LearnedPolicy
from herding_agents.policies.networks.learned import load_actor as load_actor
