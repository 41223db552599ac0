"""Scoring a policy on the validation starts, which the benchmark never uses."""

import numpy as np

from herding_agents.evaluation.metrics import METRICS, score
from herding_agents.evaluation.rollout import PolicyLike, Rollout, roll_out
from herding_agents.evaluation.seeds import validation_seeds
from herding_agents.evaluation.statistics import MEDIAN_METRICS
from herding_env import Config


def evaluate(
    policy: PolicyLike, configs: list[Config], episodes: int
) -> tuple[dict[str, float], Rollout]:
    """The metrics and `cost` over an equal share of starts from each config, and the first rollout.

    The cost is the mean of delivery time plus hold error. A failure adds the whole horizon to it,
    and among policies that all fail, the one that gets nearest costs least.
    """
    seeds = validation_seeds(episodes)
    rollouts = [
        roll_out(policy, config, seeds[share :: len(configs)])
        for share, config in enumerate(configs)
    ]
    each = [score(rollout) for rollout in rollouts]
    scores = {name: np.concatenate([part[name] for part in each]) for name in METRICS}
    summary = {
        name: float(np.median(values) if name in MEDIAN_METRICS else np.mean(values))
        for name, values in scores.items()
    }
    cost = float(np.mean(scores["delivery_time"] + scores["hold_error"]))
    return {**summary, "cost": cost}, rollouts[0]
