"""What a policy sees: the register of observations, and the writing and reading of one."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats, Floats32
from herding_env.config import Config
from herding_env.errors import InputError, PluginError
from herding_env.plugins import Registry
from herding_env.tasks.flock_observations import (
    LIMIT,
    MODES,
    DecodedObservation,
    FlockCodec,
    flock_parts,
)
from herding_env.tasks.layout import Layout, Part, Parts
from herding_env.tasks.start_sampler import StartSampler
from herding_env.tasks.step import Step, checked_values
from herding_env.tasks.tracker import TaskTracker

__all__ = [
    "LIMIT",
    "MODES",
    "OBSERVATIONS",
    "DecodedObservation",
    "Observer",
    "register_observation",
]

ObservationFunction = Callable[[Step], ArrayLike]
Function = TypeVar("Function", bound=ObservationFunction)

_TRIAL_ENVS = 5


class Observation(NamedTuple):
    function: ObservationFunction | None
    """None for those that `FlockCodec` writes."""
    parts: Callable[[Config], Parts] | None = None
    per_dog: bool = False


OBSERVATIONS = Registry[Observation]("observation")
OBSERVATIONS |= {
    mode: Observation(None, functools.partial(flock_parts, mode=mode)) for mode in MODES
}


@overload
def register_observation(function: Function, /) -> Function: ...
@overload
def register_observation(
    *, parts: Callable[[Config], Parts] | None = None, per_dog: bool = False
) -> Callable[[Function], Function]: ...
def register_observation(
    function: Function | None = None,
    /,
    *,
    parts: Callable[[Config], Parts] | None = None,
    per_dog: bool = False,
) -> Function | Callable[[Function], Function]:
    """Makes a function available as `task.observation`, under its name.

    Args:
        function: Takes a `Step`, and gives numbers of order one, (envs, size).
        parts: Names those numbers for a config, so that `Observer.decode` can tell them apart.
            Without it, they are one part, whose size is found by a trial on some starts.
        per_dog: The function gives each dog's own view, (envs, dogs, size), and `parts` describes
            one dog's. An env's observation is then all the views in a row.
    """

    def register(function: Function) -> Function:
        if function.__name__.lower() in MODES:
            raise PluginError(f"the observation '{function.__name__}' is built in; rename yours")
        OBSERVATIONS.add(function.__name__, Observation(function, parts, per_dog), function)
        return function

    return register(function) if function else register


class Observer:
    """Writes and reads one kind of observation.

    Args:
        config: The env's config.
        name: A registered observation. By default the config's.
    """

    def __init__(self, config: Config, name: str | None = None) -> None:
        self.name = OBSERVATIONS.find(name or config.task.observation)
        self._function, parts, self.is_per_dog = OBSERVATIONS[self.name]
        self._source, self._dogs = f"the observation '{self.name}'", config.dogs.count
        self.layout = Layout(parts(config) if parts else [self._find_part(config)])
        self._shape = (*[self._dogs] * self.is_per_dog, self.layout.size)
        self.parts, self.size = self.layout.parts, int(np.prod(self._shape))
        self._codec = None if self._function else FlockCodec(config, self.layout)

    def write(self, step: Step) -> Floats32:
        """(envs, size)"""
        if self._codec:
            return self._codec.write(step)
        assert self._function
        count = len(step.actions)
        values = checked_values(self._source, self._function(step), (count, *self._shape))
        return values.astype(np.float32, copy=False).clip(-LIMIT, LIMIT).reshape(count, self.size)

    def decode(self, observations: ArrayLike) -> dict[str, Floats]:
        """Each part by its name, in model units. Those of a view per dog have an axis of dogs."""
        return self.layout.decode(
            self.for_each_dog(observations) if self.is_per_dog else observations
        )

    def read(self, observations: ArrayLike) -> DecodedObservation:
        """One of the built-in observations, or a batch of them, with vectors as complex numbers."""
        if not self._codec:
            raise InputError(f"{self._source} is not one of {', '.join(MODES)}; use decode")
        return self._codec.read(observations)

    def for_each_dog(self, observations: ArrayLike) -> Floats32:
        """(..., dogs, numbers): each dog's own view, or else the joint one with that dog first."""
        values = np.asarray(observations)
        if self.is_per_dog:
            return values.reshape(*values.shape[:-1], *self._shape)
        return values[..., [self.order_for_dog(dog) for dog in range(self._dogs)]]

    def order_for_dog(self, dog: int) -> list[int]:
        """The indices that rearrange an observation to list `dog` first, and the others in turn."""
        indices = np.arange(self.size)
        for name in ("dogs", "dog_velocities", "dog_walls"):
            if self._codec and name in self.layout.columns:
                columns = self.layout.columns[name]
                indices[columns] = np.roll(columns, -dog, axis=0)
        return [int(index) for index in indices]

    def _find_part(self, config: Config) -> Part:
        assert self._function
        sampler, random = StartSampler(config), np.random.default_rng(0)
        starts = [sampler.draw(random, {}) for _ in range(_TRIAL_ENVS)]
        positions, velocities, targets = map(np.array, zip(*starts, strict=True))
        actions = np.zeros((_TRIAL_ENVS, self._dogs, config.dimensions))
        tracker = TaskTracker(config, positions, velocities, actions)
        tracker.begin(np.arange(_TRIAL_ENVS), targets)
        shape = np.shape(self._function(tracker.step))
        if shape[:-1] != (_TRIAL_ENVS, *[self._dogs] * self.is_per_dog) or not shape[-1]:
            wanted = "(envs, dogs, size)" if self.is_per_dog else "(envs, size)"
            raise PluginError(
                f"{self._source} must give the shape {wanted}, got {shape} for {_TRIAL_ENVS} envs"
            )
        return Part(self.name, shape[-1:])
