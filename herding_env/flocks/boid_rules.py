"""What steers a boid: Reynolds's rules, and the options'. A vector for one boid is x + iy."""

import math

from herding_env.arrays import Floats, Records
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.flocks.boid_table import CENTRE, CROWDING, DRIFT, HEADING, load_pair
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.random import uniform
from herding_env.kernels.simd import Lanes, sqrt, where_less
from herding_env.kernels.vectors import cross, direction, dot, length, short_way, unit

HEADING_STREAM, BOLT_STREAM = 0, 1


@kernel
def _within_budget(x: Lanes, y: Lanes, left: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """An urge cut to the length `left`, and what is left after it."""
    size = sqrt(x * x + y * y)
    share = where_less(left, size, left / size, 1.0)
    return share * x, share * y, where_less(left, size, 0.0, left - size)


@kernel
def steering(flock: BoidSettings, table: Floats, block: int) -> tuple[Lanes, Lanes]:
    """Reynolds's three urges. Each in turn gets what those before it left of `max_steering`."""
    x, y = load_pair(table, CROWDING, block)
    away_x, away_y, left = _within_budget(
        -flock.separation * x, -flock.separation * y, flock.max_steering
    )
    x, y = load_pair(table, DRIFT, block)
    along_x, along_y, left = _within_budget(flock.alignment * x, flock.alignment * y, left)
    (x, y), (hx, hy) = load_pair(table, CENTRE, block), load_pair(table, HEADING, block)
    ignored = (1 - flock.lengthwise_cohesion) * (x * hx + y * hy)
    x, y = x - ignored * hx, y - ignored * hy
    in_x, in_y, _ = _within_budget(flock.cohesion * x, flock.cohesion * y, left)
    return away_x + along_x + in_x, away_y + along_y + in_y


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
