"""Making a policy of a name, a file, a user's code or a Stable-Baselines3 model."""

from herding_agents.policies.loading.names import (
    check_policies,
    find_policy,
    load_policy,
    policy_names,
    split_name,
    wrapped,
)

__all__ = ["check_policies", "find_policy", "load_policy", "policy_names", "split_name", "wrapped"]
