"""Who acts in the herding world: heuristics, learners, planners, and their benchmark."""

from herding_agents import interrupts as interrupts  # Before anything that is slow to import.
from herding_agents.evaluation.comparison import Benchmark, run_benchmark
from herding_agents.evaluation.rollout import simulate
from herding_agents.planning import mpc, plan, switching_rule  # noqa: F401  # These register.
from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.features.dog_frame import DogFrame, VectorDogFrame
from herding_agents.policies.loading import load_policy, policy_names, wrapped
from herding_agents.policies.loading.each_dog import for_each_dog
from herding_agents.policies.registry import register_policy
from herding_agents.suite import SuiteResults, run_suite
from herding_agents.training.algorithms import RecurrentPPO, register_algorithm
from herding_env.metrics import register_metric

__all__ = [
    "Benchmark",
    "DogFrame",
    "Policy",
    "PolicyError",
    "RecurrentPPO",
    "SuiteResults",
    "VectorDogFrame",
    "for_each_dog",
    "load_policy",
    "policy_names",
    "register_algorithm",
    "register_metric",
    "register_policy",
    "run_benchmark",
    "run_suite",
    "simulate",
    "wrapped",
]
