"""The reward: a weighted sum of named terms, per unit of time.

A term is a function of a `Transition`. To add one, write it, add its weight to `RewardWeights` and
its name to `_terms`, in the same place in both.
"""

import math
from typing import Any, NamedTuple

from herding_env.arrays import Floats, Records
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length
from herding_env.plugins import Registry

Registry[object]("reward term")


class Transition(NamedTuple):
    flock: Any
    """The `MEASURES` after the step."""
    approach_speed: float
    action_length: float
    pen_radius: float


@kernel
def distance(step: Transition) -> float:
    return -length(step.flock.route) / 200


@kernel
def progress(step: Transition) -> float:
    return step.approach_speed


@kernel
def near(step: Transition) -> float:
    together = step.flock.dispersion < 1000 * (step.pen_radius / 60) ** 2
    distance = step.flock.distance
    return (math.exp(-distance / 8) + math.exp(-distance / 2)) / 2 if together else 0.0


@kernel
def penned(step: Transition) -> float:
    return 1.0 if step.flock.penned else 0.0


@kernel
def straggler(step: Transition) -> float:
    excess: float = step.flock.farthest - step.pen_radius * 5 / 6
    return -min(max(excess, 0.0), 100.0) / 50


@kernel
def effort(step: Transition) -> float:
    return -step.action_length


@kernel
def dog_away(step: Transition) -> float:
    excess: float = step.flock.dog_distance - 150
    return -min(max(excess, 0.0), 300.0) / 200


@kernel
def _terms(s: Transition) -> tuple[float, ...]:
    return distance(s), progress(s), near(s), penned(s), straggler(s), effort(s), dog_away(s)


@compiled
def fill_rewards(
    measures: Records,
    route_lengths: Floats,
    actions: Floats,
    rules: tuple[float, float],
    weights: Floats,
    out: Floats,
) -> None:
    """Sets `out` to each flock's weighted terms and their sum, and updates `route_lengths`."""
    period, pen_radius = rules
    for flock in range(len(measures)):
        route_length = length(measures[flock].route)
        approach_speed = (route_lengths[flock] - route_length) / period
        route_lengths[flock] = route_length
        action_length = 0.0
        for x, y in actions[flock]:
            action_length += length(complex(x, y)) / actions.shape[1]
        step = Transition(measures[flock], approach_speed, action_length, pen_radius)
        out[flock, -1] = 0.0
        for term, value in enumerate(_terms(step)):
            out[flock, term] = weights[term] * value * period
            out[flock, -1] += out[flock, term]
