"""Boids (Reynolds, 1987): animals that keep apart from, align with and join those they see."""

import numpy as np

from herding_env.config.dogs import Dogs
from herding_env.config.flock import register_model
from herding_env.flocks.boid_rules import (
    HEADING_STREAM,
    Surroundings,
    bolt,
    preference,
    roost_turn,
    steering,
    survey,
)
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.flocks.dogs import repel_sheep
from herding_env.flocks.fear import frighten
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.nearest import nearest_in_view
from herding_env.kernels.neighbours import NEIGHBOUR, in_slots, in_view, sort_into_bins, within
from herding_env.kernels.random import random_direction
from herding_env.kernels.vectors import add, unit


@kernel
def boid_forces(herd: Herd, flock: BoidSettings, dogs: Dogs) -> None:
    count = len(herd.sheep_positions)
    bins = sort_into_bins(herd.sheep_positions, flock.sight, herd.torus)
    velocities = in_slots(bins, herd.sheep_velocities)
    fears = frighten(herd, flock, dogs, bins) if flock.scent_release else np.zeros(count)
    if flock.topological:
        nearest, counts = nearest_in_view(bins, velocities, flock.neighbours, flock.field_of_view)
    else:
        nearest, counts = np.empty((0, 0), NEIGHBOUR), np.empty(0, np.int64)
    forces = np.empty(count, np.complex128)
    for slot, boid in enumerate(bins.order):
        heading = unit(velocities[slot])
        if flock.topological:
            seen = nearest[slot, : counts[slot]]
        else:
            seen = in_view(within(bins, slot), heading, flock.field_of_view)
        around = survey(flock, velocities, slot, seen)
        course = heading if heading != 0 else random_direction(herd, boid, HEADING_STREAM)
        cruise = flock.cruise_speed * course
        away = bolt(herd, flock, boid, heading, within(bins, slot)) if flock.bolt_rate else 0j
        if away != 0:
            around, cruise = Surroundings(around.crowding, 0j, 0j), flock.bolt_speed * away
        force = (1 + flock.fear_gain * fears[slot]) * steering(flock, around, heading)
        if flock.roost_radius:
            force += roost_turn(flock, bins.points[slot], heading, herd.torus)
        # LAMMPS takes friction·v away, so this makes the velocity relax to `cruise`.
        forces[slot] = force + flock.friction * cruise + preference(flock, boid)
    for slot, boid in enumerate(bins.order):
        add(herd.sheep_forces, boid, forces[slot])
    repel_sheep(herd, dogs)


@register_model
class Boids(BoidSettings):
    """v' = friction·(cruise_speed·heading − v) + steering + the options' forces + the dogs' push.

    The defaults are grazing sheep, with every option off.
    """

    forces = staticmethod(boid_forces)
    works_on_torus = True
    has_own_length = True
