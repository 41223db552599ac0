"""Has moved to `loading.each_dog`. This goes once its importers have followed."""

from herding_agents.policies.loading.each_dog import for_each_dog as for_each_dog
