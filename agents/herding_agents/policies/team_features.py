"""One network that every dog runs on its own `local` view, once for each sheep that it sees.

For each sheep the network gives a score, and a place to stand beside it. The dog runs to the place
of the sheep with the best score; near ties are blended by a softmax. So which sheep to fetch, and
from where to push it, are both learned. Written by hand are the inputs, the run, and the frame: its
first axis points from the target through the sheep, and its second to the dog's side of that line.
"""

from typing import Self

import numpy as np

from herding_agents.policies.base import PolicyError
from herding_agents.policies.features import FEATURES, Array, Encoding, Features, Functions
from herding_env import Config
from herding_env.arrays import Integers
from herding_env.tasks.local_view import STRAYS
from herding_env.tasks.observations import Observer

INPUTS = (
    "dog along",
    "dog across",
    "side",
    "nearness",
    "distance",
    "sheep's radius",
    "sheep outside",
    "dog outside",
    "dog's bearing",
    "rival's lag",
    "rival's nearness",
    "neighbour along",
    "neighbour across",
    "is farthest",
    "is no sheep",
)
_NEAREST = 2
# A dog chooses among the nearest sheep, the strays, the farthest of its own, and no sheep at all.
# That last choice is treated as a sheep that stands where the dog does.
CHOICES = _NEAREST + STRAYS + 2

# The network's outputs lie in ±1. This is the softmax's logit for a score of 1.
_SHARPNESS = 30.0
# Lengths below are in fifths of `scale.length`.
_LENGTHS_PER_SCALE = 5
# A place lies within the first of its sheep. A dog runs at full speed until within the second.
_REACH, _BRAKING = 3.0, 0.5
_FAR, _TINY = 1000.0, 1e-9


def _length(x: Array, y: Array) -> Array:
    return (x * x + y * y + _TINY) ** 0.5


def _squash(values: Array) -> Array:
    return values / (abs(values) + 1)


class TeamFeatures(Features):
    """A row of `INPUTS` for each of a dog's `CHOICES`. They serve any number of dogs and sheep."""

    kind: str = "team"

    @classmethod
    def of(cls, config: Config, size: int | None = None) -> Self:
        return cls(observation="local", dogs=config.dogs.count)

    @property
    def outputs(self) -> int:
        """The score, and the place: behind the sheep, to the dog's side, and anticlockwise."""
        return 4

    def input_names(self, config: Config) -> list[str]:
        return list(INPUTS)

    def check_fit(self, config: Config) -> None:
        if config.dimensions != 2:
            raise PolicyError(f"it is planar, and this env has {config.dimensions} dimensions")
        if reason := self._what_is_missing(config):
            raise PolicyError(f"it was trained with {reason}")

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        # Every array below is (choices, dogs of all envs), or has just the second of those axes.
        columns = observer.layout.columns
        views = observations.reshape(-1, observer.layout.size).T
        goal = config.task.target_radius / config.scale.length * _LENGTHS_PER_SCALE

        def listed(suffix: str) -> Integers:
            lists = columns[f"sheep{suffix}"][:_NEAREST], columns[f"strays{suffix}"]
            return np.concatenate([*lists, columns[f"farthest{suffix}"]])

        def coordinates(indices: Integers) -> list[Array]:
            return [views[own] * _LENGTHS_PER_SCALE for own in indices.reshape(-1, 2).T]

        dog_x, dog_y = coordinates(columns["position"])
        mate_x, mate_y = coordinates(columns["dogs"])
        zeros = 0 * dog_x
        x, y = (xp.concatenate([own, zeros], 0) for own in coordinates(listed("")))
        is_seen = xp.concatenate([views[listed("_mask")], zeros + 1], 0)

        sheep_x, sheep_y, distance = dog_x + x, dog_y + y, _length(x, y)
        radius, dog_radius = _length(sheep_x, sheep_y), _length(dog_x, dog_y)
        axis_x, axis_y = sheep_x / radius, sheep_y / radius
        along, across = -(x * axis_x + y * axis_y), x * axis_y - y * axis_x
        side = across / (abs(across) + _TINY)
        mate_x_or_far = mate_x + _FAR * (1 - views[columns["dogs_mask"]])
        gap_x, gap_y = x - mate_x_or_far[:, None], y - mate_y[:, None]
        rival = (xp.amin(gap_x * gap_x + gap_y * gap_y, 0) + _TINY) ** 0.5
        fading = 4 / (4 + mate_x[0] * mate_x[0] + mate_y[0] * mate_y[0])
        near_x, near_y = fading * mate_x[0], fading * mate_y[0]
        nearness, blank, outside = 1 / (distance + 1), 0 * distance, radius - goal
        flags = [
            xp.concatenate([blank[:at], zeros + 1, blank[at + 1 :]], 0)
            for at in (CHOICES - 2, CHOICES - 1)
        ]
        inputs = [
            along * nearness,
            2 * abs(across) * nearness - 0.5,
            side / 2,
            2 * nearness - 1,
            distance.clip(None, 40) / 15 - 0.5,
            outside.clip(-10, 30) / 15 - 0.25,
            _squash(outside),
            blank + _squash((dog_radius - goal - 1) / 2),
            (radius + along) / dog_radius / 2 - 0.5,
            _squash((rival - distance) / 2),
            2 / (rival + 2),
            near_x * axis_x + near_y * axis_y,
            (near_y * axis_x - near_x * axis_y) * side,
            *flags,
        ]

        def to_actions(outputs: Array) -> Array:
            score, behind, aside, turn = outputs.reshape(-1, CHOICES, self.outputs).swapaxes(0, 2)
            behind, aside = _REACH * behind, _REACH * (aside * side + turn)
            way_x, way_y = (
                x + behind * axis_x - aside * axis_y,
                y + behind * axis_y + aside * axis_x,
            )
            # Cut back to the square along its own direction, which a clip of each axis would turn.
            longest = xp.maximum(abs(way_x), abs(way_y)).clip(_BRAKING, None)
            weights = xp.exp(_SHARPNESS * score) * is_seen
            shares = weights / (weights.sum(0) * longest)
            actions = xp.stack([(shares * way_x).sum(0), (shares * way_y).sum(0)], 1)
            return actions.reshape(-1, 2 * config.dogs.count)

        return Encoding(xp.stack(inputs, 0).swapaxes(0, 2).reshape(-1, len(INPUTS)), to_actions)


FEATURES.add("team", TeamFeatures)
