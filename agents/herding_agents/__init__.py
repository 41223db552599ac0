"""Who acts in the herding world: heuristics, learners, planners, and their benchmark."""

from herding_agents import interrupts as interrupts  # Before anything that is slow to import.
from herding_agents.evaluation.comparison import Benchmark, run_benchmark
from herding_agents.evaluation.rollout import simulate
from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.loading import load_policy, policy_names
from herding_env.moved import moved_attribute

__all__ = [
    "Benchmark",
    "Policy",
    "PolicyError",
    "load_policy",
    "policy_names",
    "run_benchmark",
    "simulate",
]

__getattr__ = moved_attribute(__name__)
