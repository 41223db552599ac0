"""How far the sheep are from their own goals."""

import numpy as np

from herding_env.arrays import Flags, Floats
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import length, short_way, vector
from herding_env.mdp.step import Step


@compiled
def _find_strays(
    positions: Floats, goals: Floats, present: Flags, radius: float, torus: float
) -> Floats:
    totals = np.zeros((2, len(positions)))
    for env in range(len(positions)):
        animals, places = positions[env], goals[env]
        size, count, gaps = present[env].sum(), 0, 0.0
        for sheep in range(size):
            gap = length(short_way(vector(animals, sheep) - vector(places, sheep), torus)) - radius
            count += gap > 0
            gaps += max(gap, 0.0)
        totals[0, env], totals[1, env] = count / size, gaps / size
    return totals


def measure_strays(step: Step) -> Floats:
    """(2, envs): the share of the sheep outside the goal, and the sheep's mean distance from it."""
    config, packed = step.config, step.packed
    rules = packed.present, config.task.target_radius, config.terrain.torus
    return _find_strays(packed.positions, packed.goals, *rules)
