"""Features that leave an observation as it is, and what all features have in common.

Their arithmetic is written once, for NumPy's arrays and torch's tensors alike.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from herding_agents.policies.base import PolicyError, action_size
from herding_env import Config
from herding_env.config.schema.fields import Count, Section, Whole
from herding_env.observations import Observer

# A NumPy array or a torch tensor, which share their operators but no type.
Array: TypeAlias = Any
# The module `numpy`, or the same few functions for tensors.
Functions: TypeAlias = Any
# A smaller difference is a tie. Rounding, which differs from NumPy to torch, must not decide it.
TIE = 1e-10

Frame = Literal["dog", "world"]


class Encoding(NamedTuple):
    """A batch of observations, made ready for a network."""

    inputs: Array
    """(envs × agents, size). An env has one agent, unless the features say otherwise."""
    to_actions: Callable[[Array], Array]
    """From the network's outputs for those rows to the env's actions, (envs, dogs·dimensions)."""


class Features(Section):
    """A network's inputs and outputs. These are the plain ones: the observation and the action."""

    chooses: ClassVar[bool] = False
    """They choose among the network's outputs, so only a learner with no gradient can use them."""
    last_activation: ClassVar[str] = "tanh"
    serves_any_team: ClassVar[bool] = False
    for_point_dog: ClassVar[bool] = False
    """They give a point dog's actions, whatever dog the network is trained with."""
    keeps_force: ClassVar[bool] = True
    """The network asks the force that it learned of a stronger or a weaker dog."""

    kind: str = "plain"
    observation: str
    frame: Frame = "world"
    dogs: Count
    dimensions: Count = 2
    size: Count | None = None
    """Of the network's input, if that is the observation, after any wrapper."""
    marks_unseen: bool = False
    """It was trained on observations that say when no sheep is in sight, as from version 3."""

    @classmethod
    def can_read(cls, config: Config, frame: Frame = "dog") -> bool:
        """Whether they are the features for this config's observation, when `frame` is wanted."""
        return True

    @classmethod
    def of(cls, config: Config, size: int | None = None, frame: Frame = "dog") -> Self:
        """For an env with this config, whose observation a wrapper may have given this `size`."""
        return cls(
            observation=config.task.observation,
            dogs=config.dogs.count,
            dimensions=config.dimensions,
            size=size or Observer(config).size,
            marks_unseen=True,
        )

    @property
    def outputs(self) -> int:
        return self.dogs * self.dimensions

    def input_names(self, config: Config) -> list[str]:
        """A name for each input, by which the weights of one network carry over to another."""
        return [f"{self.observation} {column}" for column in range(self.size or 0)]

    def misfit(self, config: Config) -> str:
        """What the network was trained with, and an env with this config lacks."""
        if config.dogs.count != self.dogs and not self.serves_any_team:
            return f"dogs.count {self.dogs}, and this env has {config.dogs.count}"
        if config.dimensions != self.dimensions:
            return f"{self.dimensions} dimensions, and this env has {config.dimensions}"
        return self._what_is_missing(config)

    def check_fit(self, config: Config) -> None:
        """Raises `PolicyError` unless an env with this config can feed the network."""
        if reason := self.misfit(config):
            raise PolicyError(f"it was trained with {reason}")

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        """Prepares `observations`, (envs, size), which `observer` wrote for an env of `config`."""
        lacks_mark = config.sensing.hides_sheep and not self.marks_unseen
        if lacks_mark and self.size == unmarked_size(observer):
            observations = unmarked(observations, observer, xp)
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


class SharedFeatures(Features):
    """From one dog's own view to its action: parameter sharing. They serve a team of any size."""

    serves_any_team = True

    kind: str = "shared"

    @classmethod
    def can_read(cls, config: Config, frame: Frame = "dog") -> bool:
        return Observer(config).is_per_dog

    @classmethod
    def of(cls, config: Config, size: int | None = None, frame: Frame = "dog") -> Self:
        return super().of(config, Observer(config).layout.size).model_copy(update={"dogs": 1})

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        views = observations.reshape(-1, observer.layout.size)
        inputs, _ = super().encode(views, observer, config, xp)
        return Encoding(inputs, lambda outputs: outputs.reshape(-1, action_size(config)))


class EntityFeatures(SharedFeatures):
    """`entities` as it is, for a network that reads lists of any length."""

    keeps_force = False

    kind: str = "entities"
    serves_any_dog: bool = False
    """It was trained with both point dogs and robots."""
    rays: Whole = 0
    """The most beams that it was trained with."""

    @classmethod
    def can_read(cls, config: Config, frame: Frame = "dog") -> bool:
        return False  # Only a learner with such a network can ask for them.

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        views = observations.reshape(-1, observer.layout.size)
        return Encoding(views, lambda outputs: outputs.reshape(-1, action_size(config)))


def unmarked_size(observer: Observer) -> int:
    return observer.size - ("in_sight" in observer.layout.columns)


def unmarked(observations: Array, observer: Observer, xp: Functions = np) -> Array:
    """As they were before format version 3, with no mark for when no sheep is in sight."""
    if not (observer.shows_flock and "dispersion" in observer.layout.columns):
        return observations[:, : unmarked_size(observer)]
    at = int(observer.layout.columns["dispersion"])
    spread = observations[:, at : at + 1].clip(0, None)
    return xp.concatenate([observations[:, :at], spread, observations[:, at + 1 :]], 1)


def scale_actions(actions: Array, factor: float, config: Config) -> Array:
    """`factor` times the force of `actions`, (envs, dogs·dimensions), as far as a dog can give."""
    if factor == 1:
        return actions
    if config.flock.limits_each_axis:
        return (factor * actions.clip(-1, 1)).clip(-1, 1)
    vectors = actions.reshape(-1, config.dogs.count, config.dimensions)
    lengths = (vectors * vectors).sum(-1)[..., None] ** 0.5
    scaled = vectors * factor / (lengths * max(factor, 1)).clip(1, None)
    return scaled.reshape(-1, action_size(config))
