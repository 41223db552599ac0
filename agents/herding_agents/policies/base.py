"""The one interface that every policy has."""

from typing import Any, ClassVar

import numpy as np

from herding_env import HerdingError
from herding_env.arrays import Complexes, Floats32
from herding_env.config.fields import Section
from herding_env.envs.batch import Batch


class PolicyError(HerdingError, ValueError):
    """A policy cannot be found, or does not fit the env that it is loaded for."""


class Policy:
    """Acts for one env or a batch. A subclass writes `act`, and `Settings` if it has any."""

    Settings: ClassVar[type[Section]] = Section

    name = ""
    sees_every_sheep = False
    """It reads the env's true state, or the `full` observation."""
    recipe: str | None = None
    """Equal for policies that were trained alike but for their seed."""
    training_seed: int | None = None

    def __init__(self, task: Batch, settings: Any = None) -> None:
        self.task = task
        self.config = task.config
        self.settings: Any = settings or self.Settings()

    def act(self, observations: Floats32) -> Any:
        """(envs, 2·dogs) actions for (envs, size) observations."""
        raise NotImplementedError

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Floats32, None]:
        """As in Stable-Baselines3: the action for one observation, or the actions for a batch."""
        observations = np.asarray(observation)
        actions = np.asarray(self.act(np.atleast_2d(observations)), np.float32)
        return (actions[0] if observations.ndim == 1 else actions), None


def unit(vectors: Complexes) -> Complexes:
    """Each vector's direction. That of a zero vector is along x."""
    lengths = np.abs(vectors)
    return np.divide(vectors, lengths, out=np.ones_like(vectors), where=lengths > 0)


def as_actions(vectors: Complexes) -> Any:
    """(..., dogs) vectors, cut back to the unit disc, as (..., 2·dogs) numbers."""
    within = np.ascontiguousarray(vectors / np.maximum(np.abs(vectors), 1), np.complex128)
    return within.view(np.float64)
