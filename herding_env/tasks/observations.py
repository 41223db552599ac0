"""What a policy sees: the layout of an observation, how it is written and how it is read back."""

import math
from typing import Any, NamedTuple

import numpy as np

from herding_env.arrays import Complexes, Floats, Floats32, Records
from herding_env.config import Config
from herding_env.errors import InputError
from herding_env.kernels.jit import compiled, kernel
from herding_env.plugins import Registry
from herding_env.tasks.measures import offset
from herding_env.terrain.geometry import nearest_wall

# Each number is divided by its typical size, to be of order one.
POSITION = 100.0
DOG_SPEED = 20.0
SHEEP_SPEED = 2.0
DISPERSION = 1000.0
SPREAD = 50.0
WALL_RANGE = 50.0
BOUND = 1e6

MODES = ("centre", "summary", "full")
Registry[object]("observation").update(dict.fromkeys(MODES))


class Sight(NamedTuple):
    """An observation in model units. Vectors are complex, x + iy, and the target is at 0.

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
    """Towards the nearest wall, with length exp(−gap/`WALL_RANGE`)."""
    dog_walls: Complexes | None
    sheep: Complexes | None
    """With the sheep as the last axis."""
    sheep_velocities: Complexes | None


@kernel
def _put(row: Floats32, at: int, vector: complex, scale: float) -> int:
    row[at] = min(max(vector.real / scale, -BOUND), BOUND)
    row[at + 1] = min(max(vector.imag / scale, -BOUND), BOUND)
    return at + 2


@kernel
def _wall_signal(point: complex, walls: Floats) -> complex:
    gap, direction = nearest_wall(point, walls)
    return direction * math.exp(-max(gap, 0.0) / WALL_RANGE)


@compiled
def _fill(
    positions: Floats,
    velocities: Floats,
    measures: Records,
    targets: Floats,
    rules: tuple[int, int, float],
    walls: Floats,
    out: Floats32,
) -> None:
    size, detail, torus = rules
    for flock in range(len(out)):
        row, own, x, v, at = out[flock], measures[flock], positions[flock], velocities[flock], 0
        # Going by way of the centre keeps a flock and its dogs together across a periodic edge.
        centre = -offset(targets, flock, own.centre, torus)
        for dog in range(size, len(x)):
            at = _put(row, at, centre + offset(x, dog, own.centre, torus), POSITION)
            at = _put(row, at, complex(v[dog, 0], v[dog, 1]), DOG_SPEED)
        at = _put(row, at, centre, POSITION)
        at = _put(row, at, own.centre_velocity, SHEEP_SPEED)
        if detail >= 1:
            row[at] = min(own.dispersion / DISPERSION, BOUND)
            at = _put(row, at + 1, own.farthest_offset, SPREAD)
        if len(walls):
            at = _put(row, at, own.route, POSITION)
            at = _put(row, at, _wall_signal(own.centre, walls), 1.0)
            for dog in range(size, len(x)):
                at = _put(row, at, _wall_signal(complex(x[dog, 0], x[dog, 1]), walls), 1.0)
        if detail == 2:
            for sheep in range(size):
                at = _put(row, at, centre + offset(x, sheep, own.centre, torus), POSITION)
                at = _put(row, at, complex(v[sheep, 0], v[sheep, 1]), SHEEP_SPEED)


class Observer:
    """Writes and reads the observations of one config. `HerdingEnv` describes their layout."""

    def __init__(self, config: Config) -> None:
        self._dogs = config.dogs.count
        self._detail = MODES.index(config.task.observation)
        self._rules = config.flock.size, self._detail, config.terrain.torus
        self._walls = config.terrain.walls()
        self._summary_at = 4 * self._dogs + 4
        self._terrain_at = self._summary_at + (3 if self._detail else 0)
        self._sheep_at = self._terrain_at + (4 + 2 * self._dogs if len(self._walls) else 0)
        self.size = self._sheep_at + (4 * config.flock.size if self._detail == 2 else 0)

    def write(
        self, positions: Floats, velocities: Floats, measures: Records, targets: Floats
    ) -> Floats32:
        out = np.empty((len(measures), self.size), np.float32)
        _fill(positions, velocities, measures, targets, self._rules, self._walls, out)
        return out

    def read(self, observation: Any) -> Sight:
        """One observation, or a batch of them."""
        values = np.asarray(observation, np.float64)
        if values.shape[-1:] != (self.size,):
            raise InputError(
                f"this env's observations have {self.size} numbers, got {values.shape}"
            )

        def vectors(at: int, count: int = 1) -> Complexes:
            return np.ascontiguousarray(values[..., at : at + 2 * count]).view(np.complex128)

        motion = vectors(0, 2 * self._dogs + 2)
        centre = motion[..., -2:-1] * POSITION
        at, walls = self._summary_at, len(self._walls) > 0
        sheep = vectors(self._sheep_at, (self.size - self._sheep_at) // 2)
        return Sight(
            dogs=motion[..., :-2:2] * POSITION,
            dog_velocities=motion[..., 1:-2:2] * DOG_SPEED,
            centre=centre,
            centre_velocity=motion[..., -1:] * SHEEP_SPEED,
            route=vectors(self._terrain_at) * POSITION if walls else -centre,
            dispersion=values[..., at : at + 1] * DISPERSION if self._detail else None,
            farthest_offset=vectors(at + 1) * SPREAD if self._detail else None,
            centre_wall=vectors(self._terrain_at + 2) if walls else None,
            dog_walls=vectors(self._terrain_at + 4, self._dogs) if walls else None,
            sheep=sheep[..., ::2] * POSITION if sheep.shape[-1] else None,
            sheep_velocities=sheep[..., 1::2] * SHEEP_SPEED if sheep.shape[-1] else None,
        )

    def order_for_dog(self, dog: int) -> list[int]:
        """The indices that rearrange an observation to list `dog` first, and the others in turn."""
        order = np.arange(self.size)
        blocks = [(0, 4), (self._terrain_at + 4, 2)] if len(self._walls) else [(0, 4)]
        for at, width in blocks:
            block = order[at : at + width * self._dogs]
            block[:] = np.roll(block, -width * dog)
        return [int(index) for index in order]
