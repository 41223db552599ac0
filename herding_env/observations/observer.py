"""The registry of observations, and the writing and reading of one."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from herding_env.arrays import Floats, Floats32, checked_values
from herding_env.config import Config
from herding_env.errors import InputError, PluginError
from herding_env.mdp.episodes import Episodes
from herding_env.mdp.plugin_names import check_name_is_free
from herding_env.mdp.step import Step
from herding_env.observations.decoded import NEEDED_PARTS, DecodedObservation, FlockReader
from herding_env.observations.layout import Layout, Part, Parts
from herding_env.plugins import Registry

Function = TypeVar("Function", bound=Callable[[Step], ArrayLike])

_TRIAL_ENVS = 5
_LARGEST = float(np.finfo(np.float32).max)


class Observation(NamedTuple):
    function: Callable[[Step], ArrayLike]
    parts: Callable[[Config], Parts] | None
    per_dog: bool
    is_checked: bool
    reads_measures: bool


OBSERVATIONS = Registry[Observation]("observation")


@overload
def register_observation(function: Function, /) -> Function: ...
@overload
def register_observation(
    *,
    parts: Callable[[Config], Parts] | None = None,
    per_dog: bool = False,
    checked: bool = True,
    measures: bool = True,
) -> Callable[[Function], Function]: ...
def register_observation(
    function: Any = None,
    /,
    *,
    parts: Callable[[Config], Parts] | None = None,
    per_dog: bool = False,
    checked: bool = True,
    measures: bool = True,
) -> Any:
    """Makes a function available as `task.observation`, under its name.

    Args:
        function: Takes a `Step`, and gives numbers of order one, (envs, size).
        parts: Names those numbers for a config, so that `Observer.decode` can tell them apart.
            Without it, they are one part, whose size is found by a trial on some starts.
        per_dog: The function gives each dog's own view, (envs, dogs, size), and `parts` describes
            one dog's. An env's observation is then all the views in a row.
        checked: Without it a step saves some microseconds, and the function must give a new
            float32 array of the right shape, with no NaN.
        measures: Without it the function must not read `step.measures`, which spares the env from
            measuring the flock a second time, as the dogs perceive it.
    """
    if function is None:
        return functools.partial(
            register_observation, parts=parts, per_dog=per_dog, checked=checked, measures=measures
        )
    check_name_is_free(OBSERVATIONS, function.__name__)
    observation = Observation(function, parts, per_dog, checked, measures)
    OBSERVATIONS.add(function.__name__, observation, function)
    return function


class Observer:
    """Writes and reads one kind of observation.

    Args:
        config: The env's config.
        name: A registered observation. By default the config's.
    """

    def __init__(self, config: Config, name: str | None = None) -> None:
        self.name = OBSERVATIONS.find(name or config.task.observation)
        registered = OBSERVATIONS[self.name]
        self._function, parts, self.is_per_dog, self._is_checked, self.reads_measures = registered
        self._source, self._dogs = f"the observation '{self.name}'", config.dogs.count
        self.layout = Layout(parts(config) if parts else [self._find_part(config)])
        self._shape = (*[self._dogs] * self.is_per_dog, self.layout.size)
        self.parts, self.size = self.layout.parts, math.prod(self._shape)
        self.shows_flock = not self.is_per_dog and self.layout.columns.keys() >= {*NEEDED_PARTS}
        """Whether it has all dogs and the flock's centre, so that `read` can take it."""
        self._reader = FlockReader(self.layout) if self.shows_flock else None

    def space(self, of_one_dog: bool = False) -> "Box[np.float32]":
        """That of an env's observation, or of a row of `for_each_dog`."""
        copies = self._dogs if self.is_per_dog and not of_one_dog else 1
        low, high = np.tile(self.layout.bounds(), copies)
        return Box(low, high, dtype=np.float32)

    def observe(self, step: Step) -> Floats32:
        """(envs, size), in a new array."""
        values: Any = self._function(step)
        if self._is_checked:
            shape = (len(step.actions), *self._shape)
            values = checked_values(self._source, values, shape).clip(-_LARGEST, _LARGEST)
            values = values.astype(np.float32, order="C")
        rows: Floats32 = values.reshape(len(values), self.size) if self.is_per_dog else values
        return rows

    def decode(self, observations: ArrayLike) -> dict[str, Floats]:
        """Each part by its name, in model units. Those of a view per dog have an axis of dogs."""
        return self.layout.decode(
            self.for_each_dog(observations) if self.is_per_dog else observations
        )

    def read(self, observations: ArrayLike) -> DecodedObservation:
        """One observation or a batch of them, with vectors as complex numbers."""
        if not self._reader:
            raise InputError(f"{self._source} lacks one of {', '.join(NEEDED_PARTS)}; use decode")
        return self._reader.read(observations)

    def for_each_dog(self, observations: ArrayLike) -> Floats32:
        """(..., dogs, numbers): each dog's own view, or else the joint one with that dog first."""
        values = np.asarray(observations)
        if self.is_per_dog:
            return values.reshape(*values.shape[:-1], *self._shape)
        return values[..., [self.order_for_dog(dog) for dog in range(self._dogs)]]

    def order_for_dog(self, dog: int) -> list[int]:
        """The indices that rearrange an observation to list `dog` first, and the others in turn."""
        indices = np.arange(self.size)
        for columns in (self.layout.columns[part.name] for part in self.parts if part.lists_dogs):
            indices[columns] = np.roll(columns, -dog, axis=0)
        return [int(index) for index in indices]

    def _find_part(self, config: Config) -> Part:
        shape = np.shape(self._function(Episodes.at_starts(config, _TRIAL_ENVS).step))
        if shape[:-1] != (_TRIAL_ENVS, *[self._dogs] * self.is_per_dog) or not shape[-1]:
            wanted = "(envs, dogs, size)" if self.is_per_dog else "(envs, size)"
            raise PluginError(
                f"{self._source} must give the shape {wanted}, got {shape} for {_TRIAL_ENVS} envs"
            )
        return Part(self.name, shape[-1:])
