"""Boids (Reynolds, 1987): animals that keep apart from, align with and join those they see."""

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.flock import register_model
from herding_env.flocks.boid_rules import HEADING_STREAM, bolt, preference, roost_turn, steering
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.flocks.boid_survey import SMALL_FLOCK, survey_bins, survey_every_pair
from herding_env.flocks.boid_table import (
    CENTRE,
    CRUISE,
    DRIFT,
    FEAR,
    FORCE,
    HEADING,
    POSITION,
    get,
    load_pair,
    new_table,
    put,
    store_pair,
)
from herding_env.flocks.dogs import correct_for_wariness, push_per_length
from herding_env.flocks.fear import frighten
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.neighbours import Bins, sort_into_bins, within
from herding_env.kernels.random import random_direction
from herding_env.kernels.simd import WIDTH, load, shortest_lanes
from herding_env.kernels.vectors import add, unit


@kernel
def _set_cruise(herd: Herd, flock: BoidSettings, table: Floats) -> None:
    for boid in range(len(herd.sheep_positions)):
        heading = get(table, HEADING, boid)
        course = heading if heading != 0 else random_direction(herd, boid, HEADING_STREAM)
        put(table, CRUISE, boid, flock.cruise_speed * course)


@kernel
def _let_bolt(herd: Herd, flock: BoidSettings, bins: Bins, table: Floats) -> None:
    for slot, boid in enumerate(bins.order):
        away = bolt(herd, flock, boid, get(table, HEADING, boid), within(bins, slot))
        if away != 0:
            put(table, CRUISE, boid, flock.bolt_speed * away)
            put(table, DRIFT, boid, 0j)
            put(table, CENTRE, boid, 0j)


@kernel
def _set_forces(herd: Herd, flock: BoidSettings, dogs: Dogs, table: Floats) -> None:
    for block in range(0, table.shape[1], WIDTH):
        fx, fy = steering(flock, table, block)
        gain = 1.0 + flock.fear_gain * load(table, FEAR * table.shape[1] + block)
        # LAMMPS takes friction·v away, so this makes the velocity relax to the cruise.
        cruise_x, cruise_y = load_pair(table, CRUISE, block)
        fx, fy = gain * fx + flock.friction * cruise_x, gain * fy + flock.friction * cruise_y
        x, y = load_pair(table, POSITION, block)
        for dog in range(len(herd.dog_positions)):
            dx = shortest_lanes(x - herd.dog_positions[dog, 0], herd.torus)
            dy = shortest_lanes(y - herd.dog_positions[dog, 1], herd.torus)
            push = push_per_length(dx, dy, dogs)
            fx, fy = fx + push * dx, fy + push * dy
        store_pair(table, FORCE, block, fx, fy)


@kernel
def boid_forces(herd: Herd, flock: BoidSettings, dogs: Dogs) -> None:
    count, table = len(herd.sheep_positions), new_table(herd)
    if flock.cruise_speed:
        _set_cruise(herd, flock, table)
    is_small = count <= SMALL_FLOCK and not flock.topological
    if is_small:
        survey_every_pair(herd, flock, table)
    if not is_small or flock.scent_release or flock.bolt_rate:
        bins = sort_into_bins(herd.sheep_positions, flock.sight, herd.torus)
        if not is_small:
            survey_bins(herd, flock, bins, table)
        if flock.scent_release:
            frighten(herd, flock, dogs, bins, table[FEAR])
        if flock.bolt_rate:
            _let_bolt(herd, flock, bins, table)
    _set_forces(herd, flock, dogs, table)
    for boid in range(count):
        force = get(table, FORCE, boid)
        if flock.roost_radius:
            point, heading = get(table, POSITION, boid), get(table, HEADING, boid)
            force += roost_turn(flock, point, heading, herd.torus)
        if flock.lure:
            force -= flock.lure * unit(get(table, POSITION, boid))
        if flock.informed_share:
            force += preference(flock, boid)
        add(herd.sheep_forces, boid, force)
    correct_for_wariness(herd, dogs)


@register_model
class Boids(BoidSettings):
    """v' = friction·(cruise_speed·heading − v) + steering + the options' forces + the dogs' push.

    The defaults are grazing sheep, with every option off.
    """

    forces = staticmethod(boid_forces)
    works_on_torus = True
    heeds_wariness = True
    has_own_length = True
