"""The observations `centre`, `summary` and `full`, which are written by compiled code.

Positions are relative to the target. A flock in three dimensions is seen from above.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Complexes, Floats, Floats32, Integers, Records
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import vector
from herding_env.tasks.layout import Layout, Part, Parts
from herding_env.tasks.measures import offset
from herding_env.tasks.step import Packed, Step
from herding_env.terrain.geometry import nearest_wall

MODES = ("centre", "summary", "full")
# No number of an observation is larger than this.
LIMIT = 1e6


def flock_parts(config: Config, mode: str) -> Parts:
    """The parts of one of `MODES`. Each mode has all that the one before it has."""
    length, dog_speed, sheep_speed = dict(config.scale).values()
    dogs, sheep = (config.dogs.count, 2), (config.flock.size, 2)
    nearness = f"Points to the nearest wall, and its length is exp(−gap/{length / 2:g})."
    parts: list[Part | list[Part]] = [
        [
            Part("dogs", dogs, length, "The first dog's position and velocity, then the next's."),
            Part("dog_velocities", dogs, dog_speed),
        ],
        Part("centre", (2,), length, "The mean position of the sheep."),
        Part("centre_velocity", (2,), sheep_speed, "Their mean velocity."),
    ]
    if mode != "centre":
        parts += [
            Part("dispersion", (), length**2 / 10, "Their mean squared distance from the centre."),
            Part("farthest_offset", (2,), length / 2, "From the centre to the farthest sheep."),
        ]
    if config.terrain.has_walls:
        route = "Points the way that the flock must set off. Its length is that of the whole route."
        parts += [
            Part("route", (2,), length, route),
            Part("centre_wall", (2,), 1.0, nearness),
            Part("dog_walls", dogs, 1.0, "The same for each dog."),
        ]
    if mode == "full":
        meaning = "The first sheep's position and velocity, then the next's."
        parts.append(
            [Part("sheep", sheep, length, meaning), Part("sheep_velocities", sheep, sheep_speed)]
        )
    return parts


class DecodedObservation(NamedTuple):
    """One of `MODES` in model units. Vectors are complex, x + iy, and the target is at 0.

    Fields of the flock have the observation's leading axes and a last axis of 1, so that they
    broadcast against those of the dogs, whose last axis is the dog. What was not seen is None.
    """

    dogs: Complexes
    dog_velocities: Complexes
    centre: Complexes
    centre_velocity: Complexes
    route: Complexes
    """From the centre to the target. With terrain: along the way round, and as long as it."""
    dispersion: Floats | None
    farthest_offset: Complexes | None
    centre_wall: Complexes | None
    dog_walls: Complexes | None
    sheep: Complexes | None
    """With the sheep as the last axis."""
    sheep_velocities: Complexes | None


# The rows of the table that tells compiled code where each part goes.
_DOGS, _DOG_VELOCITIES, _CENTRE, _CENTRE_VELOCITY, _ROUTE, _DISPERSION = range(6)
_FARTHEST, _CENTRE_WALL, _DOG_WALLS, _SHEEP, _SHEEP_VELOCITIES = range(6, 11)
_ABSENT = -1


class _Table(NamedTuple):
    """For each field of `DecodedObservation`: its first column, its stride and its scale."""

    places: Integers
    scales: Floats


@kernel
def _put(row: Floats32, table: _Table, part: int, animal: int, value: complex) -> None:
    at = table.places[part, 0] + animal * table.places[part, 1]
    row[at] = min(max(value.real / table.scales[part], -LIMIT), LIMIT)
    row[at + 1] = min(max(value.imag / table.scales[part], -LIMIT), LIMIT)


@kernel
def _wall_signal(point: complex, walls: Floats, reach: float) -> complex:
    gap, direction = nearest_wall(point, walls)
    return direction * math.exp(-max(gap, 0.0) / reach)


@compiled
def _fill(
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    statistics: Records,
    places: Integers,
    scales: Floats,
    size: int,
    torus: float,
    walls: Floats,
    out: Floats32,
) -> None:
    table, wall_reach = _Table(places, scales), scales[_CENTRE] / 2
    for env in range(len(out)):
        row, own, x, v = out[env], statistics[env], positions[env], velocities[env]
        # Going by way of the centre keeps a flock and its dogs together across a periodic edge.
        centre = -offset(targets, env, own.centre, torus)
        for dog in range(len(x) - size):
            _put(row, table, _DOGS, dog, centre + offset(x, size + dog, own.centre, torus))
            _put(row, table, _DOG_VELOCITIES, dog, vector(v, size + dog))
        _put(row, table, _CENTRE, 0, centre)
        _put(row, table, _CENTRE_VELOCITY, 0, own.centre_velocity)
        if places[_DISPERSION, 0] != _ABSENT:
            row[places[_DISPERSION, 0]] = min(own.dispersion / scales[_DISPERSION], LIMIT)
            _put(row, table, _FARTHEST, 0, own.farthest_offset)
        if len(walls):
            _put(row, table, _ROUTE, 0, own.route)
            _put(row, table, _CENTRE_WALL, 0, _wall_signal(own.centre, walls, wall_reach))
            for dog in range(len(x) - size):
                signal = _wall_signal(vector(x, size + dog), walls, wall_reach)
                _put(row, table, _DOG_WALLS, dog, signal)
        if places[_SHEEP, 0] != _ABSENT:
            for sheep in range(size):
                _put(row, table, _SHEEP, sheep, centre + offset(x, sheep, own.centre, torus))
                _put(row, table, _SHEEP_VELOCITIES, sheep, vector(v, sheep))


class FlockCodec:
    """Writes and reads observations in a layout of `flock_parts`."""

    def __init__(self, config: Config, layout: Layout) -> None:
        self._layout, fields = layout, DecodedObservation._fields
        places, scales = np.full((len(fields), 2), _ABSENT), np.ones(len(fields))
        for part in layout.parts:
            row, columns = fields.index(part.name), layout.columns[part.name]
            firsts = np.append(columns.ravel()[::2], [0, 0])
            places[row], scales[row] = (firsts[0], firsts[1] - firsts[0]), part.scale
        terrain = config.terrain
        self._rules = places, scales, config.flock.size, terrain.torus, terrain.walls()
        self._packed: Packed | None = None
        # Reading gathers all vectors into one block, which can be viewed as complex numbers.
        vectors = [part for part in layout.parts if part.shape]
        sizes = [math.prod(part.shape) for part in vectors]
        self._gathered = np.concatenate([layout.columns[part.name].ravel() for part in vectors])
        self._scales = np.repeat([part.scale for part in vectors], sizes)
        self._slices = {
            part.name: slice((end - size) // 2, end // 2)
            for part, size, end in zip(vectors, sizes, np.cumsum(sizes).tolist(), strict=True)
        }

    def write(self, step: Step) -> Floats32:
        packed = step.packed
        if packed is not self._packed:  # A batch comes with the same arrays at every step.
            self._packed = packed
            self._out = np.empty((len(step.actions), self._layout.size), np.float32)
            arguments: Any = *packed, *self._rules, self._out
            self._fill = BoundCall(_fill, *arguments)
        self._fill.run()
        return self._out.copy()

    def read(self, observations: ArrayLike) -> DecodedObservation:
        values, (places, scales, *_) = self._layout.checked(observations), self._rules
        block = (values.take(self._gathered, axis=-1) * self._scales).view(np.complex128)
        fields = dict.fromkeys(DecodedObservation._fields)
        fields |= {name: block[..., own] for name, own in self._slices.items()}
        if "route" not in self._slices:
            fields["route"] = -block[..., self._slices["centre"]]
        if (at := places[_DISPERSION, 0]) != _ABSENT:
            fields["dispersion"] = values[..., at : at + 1] * scales[_DISPERSION]
        return DecodedObservation(**fields)  # type: ignore[arg-type]
