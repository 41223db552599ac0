"""Fear that spreads among boids by scent, after Delgado-Mata et al. (2007).

The scent is known only where the animals stand, so it needs no grid and no bounds. With `alarm`
the nearest dog's exp(−r²/σ²), and s̄ the mean scent of the others within `sight` on all sides:

    s' = scent_release·alarm + scent_spread·(s̄ − s) − scent_fade·s
"""

import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.neighbours import Bins, within
from herding_env.kernels.vectors import add, dot, short_way, unit, vector


@kernel
def _alarm(herd: Herd, dogs: Dogs, point: complex) -> float:
    nearest = math.inf
    for dog in range(len(herd.dog_positions)):
        offset = short_way(vector(herd.dog_positions, dog) - point, herd.torus)
        nearest = min(nearest, dot(offset, offset))
    return math.exp(-nearest / dogs.repulsion_range**2)


@kernel
def frighten(herd: Herd, flock: BoidSettings, dogs: Dogs, bins: Bins, fears: Floats) -> None:
    """Adds the flight from the scent, and moves the scent on. Sets each boid's `fears`, 0 to 1."""
    scents = np.empty(len(bins.order))
    for slot, boid in enumerate(bins.order):
        scents[slot] = herd.memory[boid]
    # Exponentials keep the scent positive and bounded at any timestep.
    mixing = -math.expm1(-flock.scent_spread * herd.timestep)
    lasting = math.exp(-flock.scent_fade * herd.timestep)
    for slot, boid in enumerate(bins.order):
        others = within(bins, slot)
        excess, uphill = 0.0, 0j
        for other in others:
            difference = scents[other["slot"]] - scents[slot]
            excess += difference
            uphill += difference * other["offset"]
        alarm = _alarm(herd, dogs, bins.points[slot])
        fears[boid] = min(max(alarm, scents[slot]), 1.0)
        add(herd.sheep_forces, boid, -flock.flight * fears[boid] * unit(uphill))
        if herd.step:
            mixed = scents[slot] + mixing * excess / max(len(others), 1)
            herd.memory[boid] = lasting * mixed + flock.scent_release * alarm * herd.timestep
