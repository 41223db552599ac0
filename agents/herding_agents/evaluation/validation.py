"""Scoring a policy on the validation starts, which the benchmark never uses."""

import collections

import numpy as np

from herding_agents.evaluation.metrics import metrics_of, objective_of, score
from herding_agents.evaluation.rollout import CurveRecorder, Rollout
from herding_agents.evaluation.seeds import validation_seeds
from herding_agents.policies.loading import find_policy
from herding_agents.policies.registry import PolicyLike
from herding_agents.policies.wrappers import Wrapper
from herding_env import Config


def evaluate(
    policy: PolicyLike, configs: list[Config], episodes: int, wrapper: Wrapper | None = None
) -> tuple[dict[str, float], Rollout]:
    """The metrics and `cost` over an equal share of starts from each config, and the first rollout.

    The cost is the mean of the task's `objective`, negated if higher is better. Those of several
    scenarios do not compare, so then it is the negated success.
    """
    maker, seeds = find_policy(policy), validation_seeds(episodes)
    rollouts, scores, costs = [], [], []
    for share, config in enumerate(configs):
        objective = objective_of(config)
        recorder = CurveRecorder(maker, config, seeds[share :: len(configs)], wrapper=wrapper)
        rollouts.append(recorder.record([objective.name]))
        scores.append(score(rollouts[-1]))
        costs.append(scores[-1][objective.name] * (-1 if objective.better == "higher" else 1))
    summary = {}
    for name, metric in metrics_of(configs[0]).items():
        if all(name in part for part in scores):
            values = np.concatenate([part[name] for part in scores])
            statistic = np.median if metric.statistic == "median" else np.mean
            summary[name] = float(statistic(values))
    by_scenario = collections.defaultdict[str, list[float]](list)
    for config, part in zip(configs, scores, strict=True):
        by_scenario[config.scenario].extend(part["success"])
    if len(by_scenario) > 1:
        summary |= {f"success/{name}": float(np.mean(each)) for name, each in by_scenario.items()}
        return {**summary, "cost": -summary["success"]}, rollouts[0]
    return {**summary, "cost": float(np.concatenate(costs).mean())}, rollouts[0]
