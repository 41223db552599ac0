"""What a learner sees of an observation, and how its outputs become actions.

The plane has no special direction or hand. So in the `dog` frame, x points from the flock's centre
to the first dog, y points to the target's side, and each dog acts along and across its own spoke.
The env itself stays in world axes.
"""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from herding_agents.policies.base import PolicyError, as_actions, unit
from herding_env import Config
from herding_env.arrays import Complexes, Flags, Floats32
from herding_env.config.fields import Count, Section
from herding_env.tasks.observations import (
    DISPERSION,
    DOG_SPEED,
    MODES,
    POSITION,
    SHEEP_SPEED,
    Sight,
)

Frame = Literal["dog", "world"]


class View(NamedTuple):
    features: Floats32
    axes: Complexes
    """(envs, dogs): the x axis of each dog's action."""
    mirrored: Flags
    """(envs, 1): whether y points the other way."""

    def actions(self, outputs: Any, strength: float = 1.0) -> Any:
        """A network's outputs as actions in world axes."""
        vectors = np.ascontiguousarray(outputs, np.float64).view(np.complex128)
        vectors = np.where(self.mirrored, vectors.conj(), vectors)
        return as_actions(strength * self.axes * vectors / np.maximum(np.abs(vectors), 1))


class Features(Section):
    """The inputs of one network. Any env that shows at least this much can feed it."""

    frame: Frame
    observation: str
    dogs: Count
    sheep: Count
    walls: bool

    @classmethod
    def of(cls, config: Config, frame: Frame) -> Self:
        return cls(
            frame=frame,
            observation=config.task.observation,
            dogs=config.dogs.count,
            sheep=config.flock.size,
            walls=config.terrain.has_walls,
        )

    def check_fit(self, config: Config) -> None:
        if config.dogs.count != self.dogs:
            reason = f"dogs.count {self.dogs}, and this env has {config.dogs.count}"
        elif MODES.index(shown := config.task.observation) < MODES.index(self.observation):
            reason = f"task.observation {self.observation}, and this env has only {shown}"
        elif self.observation == "full" and config.flock.size != self.sheep:
            reason = f"each of {self.sheep} sheep in sight, and this env has {config.flock.size}"
        elif self.walls and not config.terrain.has_walls:
            reason = "terrain in its observation, and this env has none"
        else:
            return
        raise PolicyError(f"it was trained with {reason}")

    def view(self, sight: Sight) -> View:
        spokes = sight.dogs - sight.centre
        if self.frame == "world":
            axes = np.ones_like(spokes)
            numbers, vectors = self._thesis_state(sight)
        else:
            axes = unit(spokes)
            numbers, vectors = self._seen_from_dogs(sight, spokes, axes.conj())
        turn = axes[:, :1].conj()
        if self.walls:
            assert sight.centre_wall is not None
            assert sight.dog_walls is not None
            vectors += [sight.centre_wall * turn, sight.dog_walls * axes.conj()]
            vectors += [sight.centre * turn / POSITION, unit(sight.route) * turn]
        if self.observation == "full":
            assert sight.sheep is not None
            assert sight.sheep_velocities is not None
            # Sorted along x, so that it does not matter which sheep is which.
            offsets = (sight.sheep - sight.centre) * turn / 50
            order = np.argsort(offsets.real, axis=1)
            for values in (offsets, sight.sheep_velocities * turn / SHEEP_SPEED):
                vectors.append(np.take_along_axis(values, order, axis=1))
        mirrored = ((sight.route * turn).imag < 0) & (self.frame == "dog")
        arrows = np.concatenate(vectors, axis=1)
        pairs = np.where(mirrored, arrows.conj(), arrows).view(np.float64)
        features = np.concatenate([*numbers, pairs], axis=1).clip(-8, 8).astype(np.float32)
        return View(features, axes, mirrored)

    def _thesis_state(self, sight: Sight) -> tuple[list[Any], list[Any]]:
        vectors = [sight.dogs / POSITION, sight.dog_velocities / DOG_SPEED]
        vectors += [sight.centre / POSITION, sight.centre_velocity / SHEEP_SPEED]
        if self.observation == "centre":
            return [], vectors
        assert sight.dispersion is not None
        assert sight.farthest_offset is not None
        return [sight.dispersion / DISPERSION], [*vectors, sight.farthest_offset / 50]

    def _seen_from_dogs(
        self, sight: Sight, spokes: Complexes, turns: Complexes
    ) -> tuple[list[Any], list[Any]]:
        turn, way = turns[:, :1], np.abs(sight.route)
        numbers = [np.minimum((np.abs(spokes) - 90) / 40, 5)]
        vectors = [
            # Far from the target only its direction matters; near it, every unit does.
            sight.route * turn / np.maximum(POSITION, way / 2.5),
            sight.route * turns / (way + 8),
            sight.dog_velocities * turns / 24,
            sight.centre_velocity * turn / SHEEP_SPEED,
            turns[:, 1:].conj() * turn,
            # Holding the flock needs both of these magnified.
            sight.route * turn / (way + 1.5),
            sight.centre_velocity * turn / (np.abs(sight.centre_velocity) + 0.3),
        ]
        if self.observation != "centre":
            assert sight.dispersion is not None
            assert sight.farthest_offset is not None
            numbers += [np.log(sight.dispersion / 500 + 0.01)]
            numbers += [(np.abs(sight.farthest_offset) - 40) / 20]
            vectors += [sight.farthest_offset * turn / 50]
        return numbers, vectors
