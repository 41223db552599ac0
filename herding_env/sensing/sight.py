"""Which animals each dog sees: those near enough, in its field of view, and behind no wall."""

import math

import numpy as np

from herding_env.arrays import Flags, Floats, Integers, Records
from herding_env.config.schema.sections import Sensing
from herding_env.kernels.grid import SLOT_BITS, key_of
from herding_env.kernels.jit import borrowing_kernel, compiled
from herding_env.kernels.simd import padded
from herding_env.kernels.vectors import direction, shortest
from herding_env.mdp.step import Packed, Step
from herding_env.sensing.rays import cast

_SENSES = np.dtype([("squared_sight", float), ("half_view", float), ("noise", float)])


@borrowing_kernel
def _mark_near(places: Floats, dog: int, limit: float, torus: float, seen: Flags) -> None:
    """`places` is (3, animals), and `limit` a squared distance."""
    own_x, own_y, own_z = places[0, dog], places[1, dog], places[2, dog]
    for animal in range(len(seen)):
        x, y, z = places[0, animal] - own_x, places[1, animal] - own_y, places[2, animal] - own_z
        if torus > 0:
            x, y, z = shortest(x, torus), shortest(y, torus), shortest(z, torus)
        seen[animal] = x * x + y * y + z * z <= limit


@borrowing_kernel
def _aim(places: Floats, dog: int, torus: float, x: Floats, y: Floats, distances: Floats) -> None:
    """The unit vector and the distance from a dog to each animal, as seen from above."""
    own_x, own_y = places[0, dog], places[1, dog]
    for animal in range(places.shape[1]):
        dx = shortest(places[0, animal] - own_x, torus)
        dy = shortest(places[1, animal] - own_y, torus)
        distances[animal] = math.sqrt(dx * dx + dy * dy)
        inverse = 1 / max(distances[animal], 1e-300)
        x[animal], y[animal] = dx * inverse, dy * inverse


@compiled
def mark_seen(
    senses: Records, torus: float, occlusion: bool, seen_by: Flags, true: Packed, envs: Integers
) -> None:
    """Sets these envs' rows of `seen_by`, from each one's `senses`."""
    dogs, animals = seen_by.shape[1:]
    places, room = np.zeros((3, animals)), padded(animals)
    x, y, distances, clear = np.zeros(room), np.zeros(room), np.zeros(room), np.zeros(room)
    for env in envs:
        limit, half_view = senses[env].squared_sight, senses[env].half_view
        for axis in range(true.positions.shape[2]):
            for animal in range(animals):
                places[axis, animal] = true.positions[env, animal, axis]
        for dog in range(dogs):
            itself, seen = animals - dogs + dog, seen_by[env, dog]
            _mark_near(places, itself, limit, torus, seen)
            for sheep in range(animals - dogs):
                seen[sheep] &= true.present[env, sheep]
            if occlusion or half_view < math.pi:
                _aim(places, itself, torus, x, y, distances)
            if half_view < math.pi:
                ahead, least_cosine = direction(true.dog_headings[env, dog]), math.cos(half_view)
                for animal in range(animals):
                    cosine = x[animal] * ahead.real + y[animal] * ahead.imag
                    seen[animal] &= (cosine >= least_cosine) | (distances[animal] == 0)
            if occlusion:
                reach, origin = 0.0, complex(places[0, itself], places[1, itself])
                for animal in range(animals):
                    clear[animal] = distances[animal]
                    reach = max(reach, distances[animal] * seen[animal])
                cast(origin, true.walls[env], reach, x, y, clear)
                for animal in range(animals):
                    seen[animal] &= clear[animal] == distances[animal]


def senses_of(sensing: Sensing, count: int = 1) -> Records:
    """For each of `count` envs, the settings that may differ within a batch."""
    limit = math.inf
    if sensing.sight:  # Rounded up as the grid's searches do, so that both find the same animals.
        limit = float(np.int64(key_of(sensing.sight**2, SLOT_BITS)).view(np.float64))
    row = limit, math.radians(sensing.field_of_view / 2), sensing.noise
    return np.array([row] * count, _SENSES)


def seen_by_each(true: Step) -> Flags:
    """What an observation is given as `Step.seen_by`, for a step of the true world."""
    seen_by = np.ones(true.seen_by.shape, bool)
    sensing, torus, count = true.config.sensing, float(true.config.terrain.torus), len(seen_by)
    if sensing.hides_sheep:
        rules = senses_of(sensing, count), torus, sensing.occlusion
        mark_seen(*rules, seen_by, true.packed, np.arange(count))
    return seen_by
