"""What each boid makes of the neighbours that it sees: the rows `CROWDING`, `DRIFT` and `CENTRE`.

With no neighbour, they are 0.
"""

import math

from herding_env.arrays import Complexes, Floats, Records
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.flocks.boid_table import (
    CENTRE,
    CROWDING,
    DRIFT,
    HEADING,
    POSITION,
    VELOCITY,
    load_pair,
    put,
    store_pair,
)
from herding_env.flocks.dogs import ON_THE_SPOT
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.nearest import nearest_in_view
from herding_env.kernels.neighbours import Bins, in_slots, in_view, within
from herding_env.kernels.simd import WIDTH, absolute, inverse_sqrt, shortest_lanes, where_less
from herding_env.kernels.vectors import unit

# Up to this many boids, a look at every pair costs less than a search of bins.
SMALL_FLOCK = 200


@kernel
def survey_every_pair(herd: Herd, flock: BoidSettings, table: Floats) -> None:
    """For a small flock, a vector of boids at a time."""
    edge = math.cos(math.radians(flock.field_of_view / 2)) if flock.field_of_view < 360 else -2.0
    sight, separation, torus = flock.sight, flock.separation_distance, herd.torus
    for block in range(0, table.shape[1], WIDTH):
        x, y = load_pair(table, POSITION, block)
        vx, vy = load_pair(table, VELOCITY, block)
        hx, hy = load_pair(table, HEADING, block)
        least_ahead = edge * abs(edge) * (hx * hx + hy * hy)  # As in `in_view`.
        crowding_x = crowding_y = drift_x = drift_y = centre_x = centre_y = 0.0 * x
        count = 0.0 * x - 1.0  # Each also meets itself, which adds nothing to the sums.
        for other in range(len(herd.sheep_positions)):
            dx = shortest_lanes(table[POSITION, other] - x, torus)
            dy = shortest_lanes(table[POSITION + 1, other] - y, torus)
            squared, ahead = dx * dx + (dy * dy + ON_THE_SPOT), dx * hx + dy * hy
            seen = where_less(sight * sight, squared, 0.0, 1.0)
            seen = where_less(ahead * absolute(ahead), least_ahead * (dx * dx + dy * dy), 0.0, seen)
            count = count + seen
            drift_x = drift_x + seen * (table[VELOCITY, other] - vx)
            drift_y = drift_y + seen * (table[VELOCITY + 1, other] - vy)
            dx, dy = seen * dx, seen * dy
            centre_x, centre_y = centre_x + dx, centre_y + dy
            nearness = inverse_sqrt(squared) - 1 / separation
            nearness = where_less(0.0, nearness, nearness, 0.0)
            crowding_x, crowding_y = crowding_x + nearness * dx, crowding_y + nearness * dy
        share = 1.0 / where_less(count, 1.0, 1.0, count)
        store_pair(table, CROWDING, block, crowding_x, crowding_y)
        store_pair(table, DRIFT, block, share * drift_x, share * drift_y)
        store_pair(table, CENTRE, block, share * centre_x, share * centre_y)


@kernel
def _survey(
    flock: BoidSettings, velocities: Complexes, slot: int, seen: Records
) -> tuple[complex, complex, complex]:
    crowding = drift = centre = 0j
    for other in seen:
        drift += velocities[other["slot"]] - velocities[slot]
        centre += other["offset"]
        if 0 < other["squared"] < flock.separation_distance**2:
            nearness = 1 / math.sqrt(other["squared"]) - 1 / flock.separation_distance
            crowding += nearness * other["offset"]
    share = 1 / max(len(seen), 1)
    return crowding, share * drift, share * centre


@kernel
def survey_bins(herd: Herd, flock: BoidSettings, bins: Bins, table: Floats) -> None:
    """For a large flock, or for topological neighbours."""
    velocities = in_slots(bins, herd.sheep_velocities)
    if flock.topological:
        nearest, counts = nearest_in_view(bins, velocities, flock.neighbours, flock.field_of_view)
    for slot, boid in enumerate(bins.order):
        if flock.topological:
            seen = nearest[slot, : counts[slot]]
        else:
            seen = in_view(within(bins, slot), unit(velocities[slot]), flock.field_of_view)
        crowding, drift, centre = _survey(flock, velocities, slot, seen)
        put(table, CROWDING, boid, crowding)
        put(table, DRIFT, boid, drift)
        put(table, CENTRE, boid, centre)
