"""The table in which boids' rules are worked out, with a column for each boid.

A row is as long as a whole number of vectors, so that the rules can take several boids at a time.
"""

import numpy as np

from herding_env.arrays import Floats
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import WIDTH, Lanes, load, padded, sqrt, store, where_less

# Each of these is the row of x, which that of y follows.
POSITION, VELOCITY = 0, 2
HEADING = 4  # The velocity at length 1, or 0 at rest.
CRUISE = 6  # The velocity that the boid relaxes to.
CROWDING = 8  # Σ (1 − r/separation_distance)·e over the neighbours nearer than that.
DRIFT = 10  # The neighbours' mean velocity, less its own.
CENTRE = 12  # Their mean offset.
FORCE = 14
FEAR = 16  # A single row, from 0 to 1.


@kernel
def get(table: Floats, row: int, boid: int) -> complex:
    return complex(table[row, boid], table[row + 1, boid])


@kernel
def put(table: Floats, row: int, boid: int, value: complex) -> None:
    table[row, boid], table[row + 1, boid] = value.real, value.imag


@kernel
def load_pair(table: Floats, row: int, block: int) -> tuple[Lanes, Lanes]:
    """`get` for the boids from `block` on."""
    start = row * table.shape[1] + block
    return load(table, start), load(table, start + table.shape[1])


@kernel
def store_pair(table: Floats, row: int, block: int, x: Lanes, y: Lanes) -> None:
    start = row * table.shape[1] + block
    store(table, start, x)
    store(table, start + table.shape[1], y)


@kernel
def new_table(herd: Herd) -> Floats:
    """With the positions, velocities and headings. The rest is 0."""
    positions, velocities = herd.sheep_positions, herd.sheep_velocities
    table = np.zeros((FEAR + 1, padded(len(positions))))
    for boid in range(len(positions)):
        for axis in range(2):
            table[POSITION + axis, boid] = positions[boid, axis]
            table[VELOCITY + axis, boid] = velocities[boid, axis]
    for block in range(0, table.shape[1], WIDTH):
        vx, vy = load_pair(table, VELOCITY, block)
        squared = vx * vx + vy * vy
        inverse = where_less(0.0, squared, 1.0 / sqrt(squared), 0.0)
        store_pair(table, HEADING, block, inverse * vx, inverse * vy)
    return table
