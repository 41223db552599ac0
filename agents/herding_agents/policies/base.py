"""The one interface that every policy has."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env import Config, HerdingError
from herding_env.arrays import Complexes, Floats, Floats32, Integers
from herding_env.config.schema.fields import Section
from herding_env.envs.batch import Batch
from herding_env.identity import Plugin
from herding_env.recording.storage import PathLike

if TYPE_CHECKING:
    import torch


class PolicyError(HerdingError, ValueError):
    """A policy cannot be found, or does not fit the env that it is loaded for."""


class Policy:
    """Acts for one env or a batch.

    A subclass writes `act`, `start_episodes` if it has a memory, and `Settings` if it has any.

    Args:
        batch: The batch of episodes that it acts in. It keeps that, and its `config`.
        settings: An instance of its `Settings`. By default, the defaults.
    """

    Settings: ClassVar[type[Section]] = Section

    name = ""
    observation: str | None = None
    """The observation that it was made for. With None it takes the env's."""
    reads_true_state = False
    """It looks at the env's state, so the limits in `sensing` do not bind what it knows."""
    sees_every_sheep = False
    """It reads the env's true state, or the `full` observation."""
    for_point_dog = False
    """`act` gives a point dog's actions. If the dogs are robots, those are converted for them."""
    plugins: Sequence[Plugin] = ()
    """The records of the users' code that it is, or was trained with."""
    recipe: str | None = None
    """A JSON object that is equal for policies that were trained alike but for their seed."""
    training_seed: int | None = None

    _episodes: tuple[Integers, list[object]] | None = None

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        self.batch, self.config = batch, batch.config
        self.settings: Any = settings or self.Settings()
        if self.for_point_dog and self.config.dogs.is_robot:
            vars(self)["act"] = self._act_for_robots

    @classmethod
    def observation_in(cls, config: Config) -> str:
        """The name of the observation that it should be given in an env with this config."""
        return cls.observation or config.task.observation

    def start_episodes(self, envs: Integers) -> None:
        """Called before the first `act` of an episode, with the rows in which one starts."""

    def act(self, observations: Floats32) -> ArrayLike:
        """The actions, (envs, dogs·dimensions), for observations of shape (envs, size)."""
        raise NotImplementedError

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, Any]:
        """The action, and None for a state, as in Stable-Baselines3.

        Args:
            observation: One observation, a batch of them, or PettingZoo's dict of one for each dog.
                The action has the same form.
            state: Ignored, since a policy keeps its own memory.
            episode_start: Whether each env has just been reset. By default the env is asked.
            deterministic: Ignored.
        """
        if isinstance(observation, Mapping):
            # The first dog's view is the joint observation, unless each dog has its own.
            views = np.concatenate(list(observation.values()))
            starts = None if episode_start is None else np.any(episode_start)
            joint, _ = self.predict(views[: self.batch.observer.size], None, starts)
            return dict(zip(observation, joint.reshape(len(observation), -1), strict=True)), None
        observations = np.atleast_2d(observation)
        if len(starting := self._starting(len(observations), episode_start)):
            self.start_episodes(starting)
        actions = np.asarray(self.act(observations), np.float32)
        return (actions[0] if np.ndim(observation) == 1 else actions), None

    def to_torch(self) -> "torch.nn.Module":
        """A trained network as a module, from the env's observations to the env's actions."""
        raise PolicyError(f"the policy '{self.name}' is not a network that herding trained")

    def to_onnx(self, path: PathLike) -> None:
        """Writes the module of `to_torch` as an ONNX file."""
        raise PolicyError(f"the policy '{self.name}' is not a network that herding trained")

    def _act_for_robots(self, observations: Floats32) -> Any:
        return self.batch.from_point_dog(type(self).act(self, observations))

    def _starting(self, count: int, episode_start: ArrayLike | None) -> Integers:
        before, batch = self._episodes, self.batch
        seeds, generators = self._episodes = batch.episode_seeds, list[object](batch.generators)
        if before is None:
            return np.arange(count)
        if episode_start is None:
            # A reset draws a new episode seed or, if it repeats a start, has a new generator.
            was_reset = seeds != before[0]
            if generators != before[1]:
                was_reset |= (np.array(generators) != np.array(before[1])) & (batch.steps == 0)
            # Of a DummyVecEnv only the first env is known, and the others are taken to keep step.
            episode_start = was_reset if len(was_reset) == count else was_reset.all()
        return np.flatnonzero(np.broadcast_to(episode_start, count))


def action_size(config: Config) -> int:
    return config.dogs.count * config.dimensions


def directions(vectors: Complexes) -> Complexes:
    """Each vector scaled to length 1. A zero vector points along x."""
    lengths = np.abs(vectors)
    return np.divide(vectors, lengths, out=np.ones_like(vectors), where=lengths > 0)


def as_actions(vectors: Complexes) -> Floats:
    """(..., dogs) vectors, cut back to the unit disc, as (..., 2·dogs) numbers."""
    within = np.ascontiguousarray(vectors / np.maximum(np.abs(vectors), 1), np.complex128)
    return within.view(np.float64)
