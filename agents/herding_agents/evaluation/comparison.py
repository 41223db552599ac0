"""Running policies on the suite's starts, and summing up what they did."""

import dataclasses
import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from herding_agents.evaluation.metrics import METRICS, score
from herding_agents.evaluation.rollout import Progress, Rollout, roll_out
from herding_agents.evaluation.seeds import SUITE_VERSION, benchmark_seeds
from herding_agents.evaluation.statistics import bootstrap, estimate
from herding_agents.policies.loading import check_policies
from herding_env import Config, InputError
from herding_env.arrays import Floats

BASELINE = "heuristic"


@dataclasses.dataclass(frozen=True, eq=False)
class Method:
    """One policy, or several that were trained alike from different seeds."""

    rollouts: list[Rollout]

    @property
    def name(self) -> str:
        names = [rollout.policy.name for rollout in self.rollouts]
        if len(names) == 1:
            return names[0]
        shared = os.path.commonprefix(names).rstrip("0123456789").rstrip("-_/")  # noqa: RUF071
        return f"{shared or names[0]} ({len(names)} seeds)"

    @property
    def sees_every_sheep(self) -> bool:
        return self.rollouts[0].policy.sees_every_sheep

    @functools.cached_property
    def scores(self) -> dict[str, Floats]:
        """Each metric, as (seeds, episodes)."""
        each = [score(rollout) for rollout in self.rollouts]
        return {metric: np.stack([scores[metric] for scores in each]) for metric in METRICS}


@dataclasses.dataclass(frozen=True, eq=False)
class Benchmark:
    config: Config
    methods: list[Method]

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds, but for its format header."""
        baseline = next((method for method in self.methods if method.name == BASELINE), None)
        return {
            "suite_version": SUITE_VERSION,
            "scenario": self.config.scenario,
            "episodes": len(self.methods[0].rollouts[0].seeds),
            "methods": [_sum_up(method, baseline) for method in self.methods],
            "config": self.config.model_dump(mode="json"),
        }


def run_benchmark(
    policies: Sequence[str | os.PathLike[str]],
    config: Config,
    episodes: int = 200,
    progress: Progress | None = None,
) -> Benchmark:
    """Runs every policy on the first `episodes` starts of the suite."""
    names = [os.fspath(policy) for policy in policies]
    if not names or len(set(names)) < len(names):
        raise InputError(f"name at least one policy, and each only once; got {names}")
    seeds = benchmark_seeds(episodes)
    check_policies(names, config)
    methods: list[Method] = []
    for name in names:
        rollout = roll_out(name, config, seeds, progress)
        method = next((method for method in methods if _belongs(rollout, method)), None)
        if method:
            method.rollouts.append(rollout)
        else:
            methods.append(Method([rollout]))
    return Benchmark(config, methods)


def _belongs(rollout: Rollout, method: Method) -> bool:
    """Two checkpoints of one run are not two seeds."""
    policy = rollout.policy
    return policy.recipe is not None and all(
        other.policy.recipe == policy.recipe and other.policy.training_seed != policy.training_seed
        for other in method.rollouts
    )


def _sum_up(method: Method, baseline: Method | None) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "name": method.name,
        "policies": [rollout.policy.name for rollout in method.rollouts],
        "sees_every_sheep": method.sees_every_sheep,
        "metrics": {metric: estimate(metric, scores) for metric, scores in method.scores.items()},
    }
    if baseline and method is not baseline:
        summary["minus_heuristic"] = {
            metric: bootstrap(metric, scores - baseline.scores[metric])
            for metric, scores in method.scores.items()
        }
    return summary
