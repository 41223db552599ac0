"""Has moved to `loading.stable_baselines`. This goes once its importers have followed."""

from herding_agents.policies.loading.stable_baselines import PREFIX as PREFIX
