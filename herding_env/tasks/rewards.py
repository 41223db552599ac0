"""The reward: a weighted sum of named terms, each per unit of time.

The terms here are compiled, and serve any task. Their lengths are those of the default
`scale.length`, 100, and grow and shrink with it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats, Records
from herding_env.config.rewards import RewardWeights
from herding_env.errors import PluginError
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length
from herding_env.plugins import Registry
from herding_env.tasks.step import Step, checked_values

RewardTerm = Callable[[Step], ArrayLike]
Term = TypeVar("Term", bound=RewardTerm)

REWARD_TERMS = Registry[RewardTerm]("reward term")


def register_reward(term: Term) -> Term:
    """Makes a function a reward term, whose weight is the key `reward.NAME`.

    Args:
        term: Takes a `Step`, and gives each env's reward per unit of time, (envs,).
    """
    name = term.__name__
    if hasattr(RewardWeights, name) or name in RewardWeights.model_fields or name != name.lower():
        raise PluginError(f"a reward term needs a lower-case name that is not in use, got '{name}'")
    REWARD_TERMS.add(name, term)
    return term


class Transition(NamedTuple):
    """What the compiled terms read, for one env."""

    flock: Any
    """One record of `STATISTICS`, after the step."""
    approach_speed: float
    """In units of half `scale.sheep_speed`."""
    action_length: float
    pen_radius: float
    zoom: float
    """`scale.length` over 100."""


@kernel
def distance(step: Transition) -> float:
    return -length(step.flock.route) / (200 * step.zoom)


@kernel
def progress(step: Transition) -> float:
    return step.approach_speed


@kernel
def near(step: Transition) -> float:
    together = step.flock.dispersion < 1000 * (step.pen_radius / 60) ** 2
    distance = step.flock.distance / step.zoom
    return (math.exp(-distance / 8) + math.exp(-distance / 2)) / 2 if together else 0.0


@kernel
def penned(step: Transition) -> float:
    return 1.0 if step.flock.penned else 0.0


@kernel
def straggler(step: Transition) -> float:
    excess: float = (step.flock.farthest - step.pen_radius * 5 / 6) / step.zoom
    return -min(max(excess, 0.0), 100.0) / 50


@kernel
def effort(step: Transition) -> float:
    return -step.action_length


@kernel
def dog_away(step: Transition) -> float:
    excess: float = step.flock.dog_distance / step.zoom - 150
    return -min(max(excess, 0.0), 300.0) / 200


@kernel
def _terms(s: Transition) -> tuple[float, ...]:
    """In the order of `RewardWeights`."""
    return distance(s), progress(s), near(s), penned(s), straggler(s), effort(s), dog_away(s)


@compiled
def _fill(
    statistics: Records,
    route_lengths: Floats,
    actions: Floats,
    rules: Floats,
    weights: Floats,
    out: Floats,
) -> None:
    """Sets `out` to the weighted terms and, last, their sum. Updates `route_lengths`."""
    period, pen_radius, zoom, speed = rules
    for env in range(len(statistics)):
        route_length = length(statistics[env].route)
        approach_speed = (route_lengths[env] - route_length) / period / speed
        route_lengths[env] = route_length
        action_length = 0.0
        for dog in range(actions.shape[1]):
            squared = 0.0
            for axis in range(actions.shape[2]):
                squared += actions[env, dog, axis] ** 2
            action_length += math.sqrt(squared) / actions.shape[1]
        step = Transition(statistics[env], approach_speed, action_length, pen_radius, zoom)
        out[env, -1] = 0.0
        for term, value in enumerate(_terms(step)):
            out[env, term] = weights[term] * value * period
            out[env, -1] += out[env, term]


class Rewards:
    """The rewards as `step` changes. `values` has a column for each of `keys`, then the sum."""

    def __init__(self, step: Step) -> None:
        config, count = step.config, len(step.actions)
        weights, scale = dict(config.reward), config.scale
        self._step = step
        self.keys = tuple(f"reward_{name}" for name in weights)
        self.values = np.zeros((count, len(weights) + 1))
        self.route_lengths = np.zeros(count)
        self._period = config.engine.control_period
        self._weights = np.array(list(weights.values()))
        rules = np.array(
            [self._period, config.pen_radius, scale.length / 100, scale.sheep_speed / 2]
        )
        arrays = step.packed.statistics, self.route_lengths, step.actions
        self._fill = BoundCall(_fill, *arrays, rules, self._weights, self.values)
        self._registered = [
            (column, f"the reward term '{name}'", REWARD_TERMS[name])
            for column, (name, weight) in enumerate(weights.items())
            if weight and name not in RewardWeights.model_fields
        ]

    def update(self) -> None:
        """Pays for the latest step, with progress counted from `route_lengths`."""
        values = self.values
        self._fill.run()
        for column, source, term in self._registered:
            rates = checked_values(source, term(self._step), (len(values),))
            values[:, column] = self._weights[column] * self._period * rates
            values[:, -1] += values[:, column]
