"""One network that every dog runs on its own `local` view, once for each sheep that it sees.

For each sheep the network gives a score, and a place to stand beside it. The dog runs to the place
of the sheep with the best score; near ties are blended by a softmax. So which sheep to fetch, and
from where to push it, are both learned. Written by hand are the inputs, the run, and the frame: its
first axis points from the target through the sheep, and its second to the dog's side of that line.
"""

from typing import Self

import numpy as np

from herding_agents.policies.features.base import Array, Encoding, Features, Frame, Functions
from herding_env import Config
from herding_env.arrays import Integers
from herding_env.observations import Observer
from herding_env.observations.local import STRAYS

INPUTS = (
    "cosine",  # Of the dog's bearing from the sheep. It is 1 straight behind the sheep.
    "sine",
    "in front",
    "push",  # The share of the dog's full push that the sheep feels.
    "push along",
    "push across",
    "dog behind",
    "distance",
    "radius beyond the dog's",
    "radius",
    "depth in the goal",
    "outside the goal",
    "rival's distance",  # From the sheep to the nearest other dog.
    "rival's lag",
    "neighbour along",  # The nearest other dog, which fades with its distance.
    "neighbour across",
    "is farthest",
    "is no sheep",
    "idle radius",
)
_NEAREST = 2
# A dog chooses among the nearest sheep, the strays, the farthest of its own, and no sheep at all.
# That last choice is treated as a sheep that stands where the dog does.
CHOICES = _NEAREST + STRAYS + 2

# The softmax's logit for a score of 1.
_SHARPNESS = 20.0
# Lengths below are in fifths of `scale.length`.
_LENGTHS_PER_SCALE = 5
# An output of 1 is a place this far from its sheep.
_REACH = 2.0
# A dog runs at full speed until it is this near to its place. In `gather` that is one step.
_BRAKING = 0.4
_FAR, _TINY = 1000.0, 1e-9


def _length(x: Array, y: Array) -> Array:
    return (x * x + y * y + _TINY) ** 0.5


def _total(values: Array) -> Array:
    """Over the choices, in order. NumPy's `sum` takes another order if there is just one dog."""
    return sum(values[choice] for choice in range(CHOICES))


def _squash(values: Array) -> Array:
    return values / (abs(values) + 1)


class TeamFeatures(Features):
    """A row of `INPUTS` for each of a dog's `CHOICES`. They serve any number of dogs and sheep."""

    chooses = serves_any_team = for_point_dog = True
    last_activation = "linear"

    kind: str = "team"

    @classmethod
    def can_read(cls, config: Config, frame: Frame = "dog") -> bool:
        return config.task.observation == "local" and config.dimensions == 2

    @classmethod
    def of(cls, config: Config, size: int | None = None, frame: Frame = "dog") -> Self:
        return cls(observation="local", dogs=config.dogs.count)

    @property
    def outputs(self) -> int:
        """The score, and the place: how far behind the sheep, and how far to the dog's side."""
        return 3

    def input_names(self, config: Config) -> list[str]:
        return list(INPUTS)

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        # Every array below is (choices, dogs of all envs), or has just the second of those axes.
        columns = observer.layout.columns
        views = observations.reshape(-1, observer.layout.size).T
        unit = config.scale.length / _LENGTHS_PER_SCALE
        goal, push_range = config.task.target_radius / unit, config.dogs.repulsion_range / unit

        def listed(suffix: str) -> Integers:
            lists = columns[f"sheep{suffix}"][:_NEAREST], columns[f"strays{suffix}"]
            return np.concatenate([*lists, columns[f"farthest{suffix}"]])

        def coordinates(indices: Integers) -> list[Array]:
            return [views[axis] * _LENGTHS_PER_SCALE for axis in indices.reshape(-1, 2).T]

        dog_x, dog_y = coordinates(columns["position"])
        mate_x, mate_y = coordinates(columns["dogs"])
        zeros = 0 * dog_x
        x, y = (xp.concatenate([axis, zeros], 0) for axis in coordinates(listed("")))
        is_seen = xp.concatenate([views[listed("_mask")], zeros + 1], 0)

        sheep_x, sheep_y, distance = dog_x + x, dog_y + y, _length(x, y)
        radius, dog_radius = _length(sheep_x, sheep_y), _length(dog_x, dog_y)
        axis_x, axis_y = sheep_x / radius, sheep_y / radius
        along, across = -(x * axis_x + y * axis_y), x * axis_y - y * axis_x
        side = (across + _TINY) / (abs(across) + _TINY)
        mate_x_or_far = mate_x + _FAR * (1 - views[columns["dogs_mask"]])
        gap_x, gap_y = x - mate_x_or_far[:, None], y - mate_y[:, None]
        rival = (xp.amin(gap_x * gap_x + gap_y * gap_y, 0) + _TINY) ** 0.5
        fading = 4 / (4 + mate_x[0] * mate_x[0] + mate_y[0] * mate_y[0])
        near_x, near_y = fading * mate_x[0], fading * mate_y[0]
        cosine, sine, outside = along / distance, abs(across) / distance, radius - goal
        push, blank = (1 - distance / push_range).clip(0, None), 0 * distance
        is_farthest, is_no_sheep = (
            xp.concatenate([blank[:at], zeros + 1, blank[at + 1 :]], 0)
            for at in (CHOICES - 2, CHOICES - 1)
        )
        # The choice turns on small differences of distance and radius, so they are not squashed.
        inputs = [
            cosine,
            sine,
            (0.5 - cosine).clip(0, 1),
            push,
            push * cosine,
            push * sine,
            along.clip(-3, 3) / 3,
            distance / 5,
            (radius - dog_radius) / 5,
            outside.clip(-10, 30) / 15 - 0.25,
            outside.clip(None, 0) / -2.5,
            _squash(outside),
            rival.clip(None, 6) / 4 - 1,
            _squash((rival - distance) / 2),
            near_x * axis_x + near_y * axis_y,
            (near_y * axis_x - near_x * axis_y) * side,
            is_farthest,
            is_no_sheep,
            is_no_sheep * outside / 5,
        ]

        def to_actions(outputs: Array) -> Array:
            outputs = outputs.reshape(-1, CHOICES, self.outputs).swapaxes(0, 2)
            score, behind, aside = outputs[0], _REACH * outputs[1], _REACH * outputs[2] * side
            way_x, way_y = (
                x + behind * axis_x - aside * axis_y,
                y + behind * axis_y + aside * axis_x,
            )
            # Cut back to the square along its own direction, which a clip of each axis would turn.
            longest = xp.maximum(abs(way_x), abs(way_y)).clip(_BRAKING, None)
            costs = _FAR * (1 - is_seen) - score
            # The floor keeps the weights clear of subnormal numbers, which are slow.
            weights = xp.exp((_SHARPNESS * (xp.amin(costs, 0) - costs)).clip(-40, None))
            shares = weights / (_total(weights) * longest)
            actions = xp.stack([_total(shares * way_x), _total(shares * way_y)], 1)
            return actions.reshape(-1, 2 * config.dogs.count)

        return Encoding(xp.stack(inputs, 0).swapaxes(0, 2).reshape(-1, len(INPUTS)), to_actions)
