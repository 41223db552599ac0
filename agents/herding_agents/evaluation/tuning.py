"""Optimising a heuristic's settings on the validation starts."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.base import PolicyError
from herding_agents.policies.loading import find_policy
from herding_agents.policies.registry import PolicyLike
from herding_env import InputError
from herding_env.arrays import Floats
from herding_env.config.scenarios import ConfigLike, resolve_config

Settings = dict[str, float]
Scores = dict[str, float]

_REACH = np.log(1000)


def tune(
    name: PolicyLike,
    config: ConfigLike,
    episodes: int = 32,
    trials: int = 150,
    progress: Callable[[int], object] | None = None,
) -> list[tuple[Settings, Scores]]:
    """Every trial in order, the policy's own settings first. The best has the least `cost`.

    A Nelder–Mead search over the logarithm of each positive setting, within a factor of 1,000.
    """
    if min(trials, episodes) < 1:
        raise InputError(f"trials and episodes must be at least 1, got {trials} and {episodes}")
    resolved = resolve_config(config)
    policy = find_policy(name).try_in(resolved)
    start = {key: value for key, value in policy.settings if isinstance(value, float) and value > 0}
    if not start:
        raise PolicyError(f"the policy '{policy.name}' has no positive real settings to tune")
    tried: list[tuple[Settings, Scores]] = []

    def cost(logarithms: Floats) -> float:
        # Rounded, so that the settings as printed are the ones that were scored.
        values = np.exp(logarithms) * list(start.values())
        settings = {key: float(f"{value:.3g}") for key, value in zip(start, values, strict=True)}
        scores, _ = evaluate(find_policy(name, **settings), [resolved], episodes)
        tried.append((settings, scores))
        if progress:
            progress(1)
        return scores["cost"]

    simplex = np.vstack([np.zeros(len(start)), np.log(2) * np.eye(len(start))])
    options = {"initial_simplex": simplex, "maxfev": trials, "xatol": 0.01, "fatol": 0.1}
    bounds = [(-_REACH, _REACH)] * len(start)
    minimize(cost, simplex[0], method="Nelder-Mead", bounds=bounds, options=options)
    return tried
