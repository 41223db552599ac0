"""Scoring a policy on the validation starts, which the benchmark never uses."""

import numpy as np

from herding_agents.evaluation.episodes import Wrapper
from herding_agents.evaluation.metrics import score
from herding_agents.evaluation.rollout import Rollout, roll_out
from herding_agents.evaluation.seeds import validation_seeds
from herding_agents.evaluation.statistics import sum_up
from herding_agents.policies.registry import PolicyLike
from herding_env import Config


def evaluate(
    policy: PolicyLike, configs: list[Config], episodes: int, wrapper: Wrapper | None = None
) -> tuple[dict[str, float], Rollout]:
    """The metrics and `cost` over an equal share of starts from each config, and the first rollout.

    The cost is the mean of delivery time plus hold error. A failure adds the whole horizon to it,
    and among policies that all fail, the one that gets nearest costs least. In a task without
    those two metrics, the cost is minus the mean return.
    """
    seeds = validation_seeds(episodes)
    rollouts = [
        roll_out(policy, config, seeds[share :: len(configs)], wrapper=wrapper)
        for share, config in enumerate(configs)
    ]
    each = [score(rollout) for rollout in rollouts]
    shared = [name for name in each[0] if all(name in part for part in each)]
    scores = {name: np.concatenate([part[name] for part in each]) for name in shared}
    summary = {name: sum_up(rollouts[0].metrics[name], scores[name]) for name in shared}
    costs = -scores["return"]
    if {"delivery_time", "hold_error"} <= scores.keys():
        costs = scores["delivery_time"] + scores["hold_error"]
    return {**summary, "cost": float(costs.mean())}, rollouts[0]
