"""What steers one boid. Each rule returns an acceleration, x + iy."""

import math
from typing import NamedTuple

from herding_env.arrays import Complexes, Records
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.random import uniform
from herding_env.kernels.vectors import cross, direction, dot, length, short_way, unit

HEADING_STREAM, BOLT_STREAM = 0, 1


class Surroundings(NamedTuple):
    """What a boid makes of the neighbours that it sees. With none, everything is 0."""

    crowding: complex
    """Σ (1 − r/separation_distance)·e over those nearer than that."""
    drift: complex
    """Their mean velocity less its own."""
    centre: complex
    """Their mean offset."""


@kernel
def survey(flock: BoidSettings, velocities: Complexes, slot: int, seen: Records) -> Surroundings:
    if len(seen) == 0:
        return Surroundings(0j, 0j, 0j)
    crowding = velocity = centre = 0j
    for other in seen:
        velocity += velocities[other["slot"]]
        centre += other["offset"]
        if 0 < other["squared"] < flock.separation_distance**2:
            nearness = 1 / math.sqrt(other["squared"]) - 1 / flock.separation_distance
            crowding += nearness * other["offset"]
    share = 1 / len(seen)
    return Surroundings(crowding, share * velocity - velocities[slot], share * centre)


@kernel
def steering(flock: BoidSettings, around: Surroundings, heading: complex) -> complex:
    """Reynolds's three urges. Each in turn gets what those before it left of `max_steering`."""
    lengthwise = dot(around.centre, heading) * heading
    pull = around.centre - (1 - flock.lengthwise_cohesion) * lengthwise
    total, left = 0j, flock.max_steering
    for urge in (
        -flock.separation * around.crowding,
        flock.alignment * around.drift,
        flock.cohesion * pull,
    ):
        size = length(urge)
        total += urge if size <= left else left / size * urge
        left = max(left - size, 0.0)
    return total


@kernel
def roost_turn(flock: BoidSettings, point: complex, heading: complex, torus: float) -> complex:
    """Outside the roost, a sideways force: full when heading away, and none when heading home."""
    home = short_way(complex(flock.roost_x, flock.roost_y) - point, torus)
    if length(home) <= flock.roost_radius:
        return 0j
    side = 1j if cross(heading, home) >= 0 else -1j
    return flock.roost_turn * (1 - dot(heading, unit(home))) / 2 * side * heading


@kernel
def preference(flock: BoidSettings, boid: int) -> complex:
    """The informed are spread evenly through the numbering, as a crowded start is in order."""
    before = boid * flock.informed_share + 1e-9
    if math.floor(before + flock.informed_share) == math.floor(before):
        return 0j
    return flock.informed_weight * direction(math.radians(flock.informed_direction))


@kernel
def _urge_to_bolt(heading: complex, others: Records) -> complex:
    """0 unless all `others` are behind. Then away from their centre, as long as the eccentricity.

    That is the distance to their centre over the mean distance to them, from 0 to 1.
    """
    offsets, distances = 0j, 0.0
    for other in others:
        if dot(other["offset"], heading) >= 0:
            return 0j
        offsets += other["offset"]
        distances += math.sqrt(other["squared"])
    return -1 / distances * offsets if distances else 0j


@kernel
def bolt(herd: Herd, flock: BoidSettings, boid: int, heading: complex, others: Records) -> complex:
    """The unit direction in which this boid is bolting, or 0. It may begin to.

    `others` are all within `sight`, also in its blind sector: else none would know that it leads.
    """
    memory, at = herd.memory, len(herd.sheep_positions) + 3 * boid
    if herd.step > memory[at]:
        urge = _urge_to_bolt(heading, others)
        chance = -math.expm1(-flock.bolt_rate * length(urge) * herd.timestep)
        if uniform(herd, boid, BOLT_STREAM) > chance:
            return 0j
        memory[at] = herd.step + round(flock.bolt_time / herd.timestep) - 1
        memory[at + 1], memory[at + 2] = unit(urge).real, unit(urge).imag
    return complex(memory[at + 1], memory[at + 2])
