"""Features of the observations `centre`, `summary` and `full`, in the dog's frame or the world's.

The plane has no special direction or hand. So in the `dog` frame, x points from the flock's centre
to the first dog, y points to the target's side, and each dog acts along and across its own spoke.
The env itself stays in world axes.
"""

from typing import Self

import numpy as np

from herding_agents.policies.features.base import TIE, Array, Encoding, Features, Frame, Functions
from herding_env import Config
from herding_env.config.schema.fields import Count
from herding_env.observations import MODES, Observer

# No feature is larger than this.
FEATURE_LIMIT = 8


class FlockFeatures(Features):
    """Any env that shows at least this much can feed them."""

    for_point_dog = True

    kind: str = "flock"
    sheep: Count
    walls: bool

    @classmethod
    def can_read(cls, config: Config, frame: Frame = "dog") -> bool:
        return config.task.observation in MODES and config.dimensions == 2

    @classmethod
    def of(cls, config: Config, size: int | None = None, frame: Frame = "dog") -> Self:
        return cls(
            frame=frame,
            observation=config.task.observation,
            dogs=config.dogs.count,
            sheep=config.flock.size,
            walls=config.terrain.has_walls,
        )

    def input_names(self, config: Config) -> list[str]:
        observer = Observer(config)
        numbers, vectors, *_ = self._parts(observer.read(np.zeros((1, observer.size))), config, np)
        widths = {name: part.size for name, part in numbers.items()}
        widths |= {name: 2 * part.size for name, part in vectors.items()}
        return [f"{self.frame} {name} {at}" for name in widths for at in range(widths[name])]

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        numbers, vectors, x_axes, hand = self._parts(observer.read(observations), config, xp)
        x = xp.concatenate([vector.real for vector in vectors.values()], axis=1)
        y = xp.concatenate([vector.imag for vector in vectors.values()], axis=1)
        inputs = xp.concatenate([*numbers.values(), _pairs(x, y * hand, xp)], axis=1)

        def to_world(outputs: Array) -> Array:
            along, across = outputs[:, ::2], outputs[:, 1::2] * hand
            excess = ((along * along + across * across) ** 0.5).clip(1, None)
            cosine, sine = x_axes.real / excess, x_axes.imag / excess
            return _pairs(cosine * along - sine * across, sine * along + cosine * across, xp)

        return Encoding(inputs.clip(-FEATURE_LIMIT, FEATURE_LIMIT), to_world)

    def _what_is_missing(self, config: Config) -> str:
        shown = config.task.observation
        if shown not in MODES[MODES.index(self.observation) :]:
            return f"task.observation {self.observation}, and this env has only {shown}"
        if self.observation == "full" and config.flock.size != self.sheep:
            return f"each of {self.sheep} sheep in sight, and this env has {config.flock.size}"
        if self.walls and not config.terrain.has_walls:
            return "terrain in its observation, and this env has none"
        return ""

    def _parts(self, seen: Array, config: Config, xp: Functions) -> tuple[Array, ...]:
        """Numbers and vectors by name, each dog's x axis, and 1 or −1 for the frame's hand."""
        length, spokes = config.scale.length, seen.dogs - seen.centre
        x_axes = _directions(spokes if self.frame == "dog" else spokes * 0.0)
        turns = x_axes.conj()
        turn = turns[:, :1]
        if self.frame == "dog":
            numbers, vectors = self._seen_from_dogs(seen, abs(spokes), turns, config, xp)
        else:
            numbers, vectors = self._seen_in_world(seen, config)
        if self.walls:
            vectors["centre wall"] = seen.centre_wall * turn
            vectors["dog walls"] = seen.dog_walls * turns
            vectors["place"] = seen.centre * turn / length
            vectors["heading"] = _directions(seen.route) * turn
        if self.observation == "full":
            # Sorted along x, so that it does not matter which sheep is which.
            offsets = (seen.sheep - seen.centre) * turn / (length / 2)
            velocities = seen.sheep_velocities * turn / config.scale.sheep_speed
            order = xp.argsort(offsets.real + TIE * xp.arange(self.sheep), axis=1)
            vectors["sheep"] = xp.take_along_axis(offsets, order, axis=1)
            vectors["sheep velocities"] = xp.take_along_axis(velocities, order, axis=1)
        side = (seen.route * turn).imag if self.frame == "dog" else turn.real
        return numbers, vectors, x_axes, 1.0 - 2.0 * (side < -TIE * length)

    def _seen_in_world(self, seen: Array, config: Config) -> tuple[dict[str, Array], ...]:
        """The observation's own numbers. For `centre` they are the state of Oroya's thesis."""
        scale, numbers = config.scale, {}
        vectors = {
            "dogs": seen.dogs / scale.length,
            "dog velocities": seen.dog_velocities / scale.dog_speed,
            "centre": seen.centre / scale.length,
            "centre velocity": seen.centre_velocity / scale.sheep_speed,
        }
        if self.observation != "centre":
            numbers["dispersion"] = seen.dispersion / (scale.length**2 / 10)
            vectors["farthest"] = seen.farthest_offset / (scale.length / 2)
        return numbers, vectors

    def _seen_from_dogs(
        self, seen: Array, ranges: Array, turns: Array, config: Config, xp: Functions
    ) -> tuple[dict[str, Array], ...]:
        length, speed, turn = config.scale.length, config.scale.sheep_speed, turns[:, :1]
        way, route, velocity = abs(seen.route), seen.route * turn, seen.centre_velocity * turn
        numbers = {"ranges": ((ranges - 0.9 * length) / (0.4 * length)).clip(None, 5)}
        vectors = {
            # Far from the target only its direction matters; near it, every unit does.
            "route": route / (way / 2.5).clip(length, None),
            "bearings": seen.route * turns / (way + 0.08 * length),
            "dog velocities": seen.dog_velocities * turns / (1.2 * config.scale.dog_speed),
            "centre velocity": velocity / speed,
            "other dogs": turns[:, 1:].conj() * turn,
            # Holding the flock needs both of these magnified.
            "near route": route / (way + 0.015 * length),
            "slow velocity": velocity / (abs(velocity) + 0.15 * speed),
        }
        if self.observation != "centre":
            numbers["dispersion"] = xp.log(seen.dispersion / (length**2 / 20) + 0.01)
            numbers["spread"] = (abs(seen.farthest_offset) - 0.4 * length) / (0.2 * length)
            vectors["farthest"] = seen.farthest_offset * turn / (length / 2)
        return numbers, vectors


def _directions(vectors: Array) -> Array:
    """Each vector scaled to length 1. A zero vector points along x."""
    lengths = abs(vectors)
    is_zero = 1.0 * (lengths == 0)
    return (vectors + is_zero) / (lengths + is_zero)


def _pairs(x: Array, y: Array, xp: Functions) -> Array:
    """(envs, n) twice as (envs, 2·n): x₁, y₁, x₂, y₂ and so on."""
    return xp.concatenate([x[..., None], y[..., None]], axis=2).reshape(-1, 2 * x.shape[1])
