"""What a network is given of an observation, and how its outputs become actions.

The arithmetic here is written once, for NumPy's arrays and torch's tensors alike.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from herding_agents.policies.base import PolicyError
from herding_env import Config
from herding_env.config.fields import Count, Section
from herding_env.plugins import Registry
from herding_env.tasks.observations import Observer

# A NumPy array or a torch tensor, which share their operators but no type.
Array: TypeAlias = Any
# The module `numpy`, or the same few functions for tensors.
Functions: TypeAlias = Any
# A smaller difference is a tie. Rounding, which differs from NumPy to torch, must not decide it.
TIE = 1e-10


class Encoding(NamedTuple):
    """A batch of observations, made ready for a network."""

    inputs: Array
    """(envs × agents, size). An env has one agent, unless the features say otherwise."""
    to_actions: Callable[[Array], Array]
    """From the network's outputs for those rows to the env's actions, (envs, dogs·dimensions)."""


class Features(Section):
    """A network's inputs and outputs. These are the plain ones: the observation and the action.

    A subclass that does more is added to `FEATURES`, under the default of its `kind`.
    """

    kind: str = "plain"
    observation: str
    dogs: Count
    dimensions: Count = 2
    size: Count | None = None
    """Of the observation, after any wrapper."""

    @classmethod
    def of(cls, config: Config, size: int | None = None) -> Self:
        """For an env with this config, whose observation a wrapper may have given this `size`."""
        return cls(
            observation=config.task.observation,
            dogs=config.dogs.count,
            dimensions=config.dimensions,
            size=size or Observer(config).size,
        )

    @property
    def outputs(self) -> int:
        return self.dogs * self.dimensions

    def input_names(self, config: Config) -> list[str]:
        """A name for each input, by which the weights of one network carry over to another."""
        return [f"{self.observation} {column}" for column in range(self.size or 0)]

    def check_fit(self, config: Config) -> None:
        """Raises `PolicyError` unless an env with this config can feed the network."""
        if config.dogs.count != self.dogs:
            reason = f"dogs.count {self.dogs}, and this env has {config.dogs.count}"
        elif config.dimensions != self.dimensions:
            reason = f"{self.dimensions} dimensions, and this env has {config.dimensions}"
        elif not (reason := self._what_is_missing(config)):
            return
        raise PolicyError(f"it was trained with {reason}")

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        """Prepares `observations`, (envs, size), which `observer` wrote for an env of `config`."""
        if xp is np and observations.shape[1:] != (self.size,):
            raise PolicyError(
                f"it was trained on observations of {self.size} numbers, and this one has "
                f"{observations[0].size}; use the config and the wrapper that it was trained with"
            )
        return Encoding(observations, lambda outputs: outputs)

    def _what_is_missing(self, config: Config) -> str:
        if (shown := config.task.observation) == self.observation:
            return ""
        return f"task.observation {self.observation}, and this env has {shown}"


FEATURES = Registry[type[Features]]("kind of features")
FEATURES.add("plain", Features)


def scale_actions(actions: Array, factor: float, config: Config) -> Array:
    """`factor` times the force of `actions`, (envs, dogs·dimensions), as far as a dog can give."""
    if config.flock.limits_each_axis:
        return (factor * actions.clip(-1, 1)).clip(-1, 1)
    vectors = actions.reshape(-1, config.dogs.count, config.dimensions)
    lengths = (vectors * vectors).sum(-1)[..., None] ** 0.5
    scaled = vectors * factor / (lengths * max(factor, 1)).clip(1, None)
    return scaled.reshape(-1, config.dogs.count * config.dimensions)
