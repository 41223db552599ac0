"""How a starling steers, and how it flies. `Starlings` gives the equations."""

import math
from typing import NamedTuple

import numpy as np

from herding_env.arrays import Floats
from herding_env.config.dogs import Dogs
from herding_env.flocks.dogs import repel_sheep
from herding_env.flocks.starling_settings import StarlingSettings
from herding_env.kernels.cubes import Cubes, find_within, sort_into_cubes
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import borrowing_kernel, kernel
from herding_env.kernels.random import uniform
from herding_env.kernels.space import (
    UP,
    ZERO,
    Vector,
    cross,
    dot,
    get,
    length,
    minus,
    plus,
    put,
    times,
    unit,
)

GRAVITY = 9.81
# A bird's row of the memory begins with the three components of its steering force.
RANGE, NEIGHBOURS, BANK_COSINE, BANK_SINE, COLUMNS = range(3, 8)

_FIRST_RANGE, _LEAST_RANGE, _MOST_RANGE = 1.0, 0.01, 100.0
_RANGE_RATE = 0.1  # Per second.


class Axes(NamedTuple):
    """A bird's axes before it banks."""

    forward: Vector
    left: Vector
    """It is level."""
    up: Vector


@kernel
def _axes(velocity: Vector) -> Axes:
    forward = unit(velocity, (1.0, 0.0, 0.0))
    left = unit((-forward[1], forward[0], 0.0), (0.0, 1.0, 0.0))
    return Axes(forward, left, cross(forward, left))


@borrowing_kernel
def _social_force(
    cubes: Cubes, headings: Floats, own: int, reach: float, flock: StarlingSettings
) -> tuple[Vector, int]:
    """Separation, cohesion and alignment for the bird in the slot `own`, and its neighbours."""
    point, heading = get(cubes.points, own), get(headings, own)
    edge_of_view = math.cos(math.radians(flock.field_of_view / 2))
    around = apart = together = turn = ZERO
    surrounding, neighbours, attracting = find_within(cubes, own, 2 * reach), 0, 0
    # The neighbours move to the front of the list.
    for index in range(surrounding):
        other = cubes.found[neighbours] = cubes.found[index]
        offset = minus(get(cubes.points, other), point)
        around = plus(around, 1.0, unit(offset, ZERO))
        neighbours += dot(offset, offset) <= reach * reach
    for index in range(neighbours):
        offset = minus(get(cubes.points, cubes.found[index]), point)
        towards, gap = unit(offset, ZERO), max(length(offset) - flock.hard_radius, 0.0)
        apart = plus(apart, -math.exp(-((gap / flock.separation_width) ** 2)), towards)
        if dot(towards, heading) >= edge_of_view:
            turn = plus(turn, 1.0, minus(get(headings, cubes.found[index]), heading))
            if gap > 0:
                together, attracting = plus(together, 1.0, towards), attracting + 1
    off_centre = length(around) / max(surrounding, 1)
    force = times(flock.separation / max(neighbours, 1), apart)
    force = plus(force, flock.cohesion * off_centre / max(attracting, 1), together)
    return plus(force, flock.alignment, unit(turn, ZERO)), neighbours


@kernel
def _own_force(position: Vector, velocity: Vector, flock: StarlingSettings) -> Vector:
    """Towards the cruising speed, the preferred height and the roost."""
    axes, level = _axes(velocity), (position[0], position[1], 0.0)
    force = times(flock.mass * (flock.cruise_speed - length(velocity)), axes.forward)
    force = plus(force, -flock.height_pull * position[2], UP)
    excess, outward = max(length(level) - flock.roost_radius, 0.0), unit(level, ZERO)
    turn = flock.roost_turn * excess * (1 + dot(axes.forward, outward)) / 2
    return plus(force, -turn if dot(axes.left, outward) > 0 else turn, axes.left)


@kernel
def _random_direction(herd: Herd, bird: int) -> Vector:
    height, angle = 2 * uniform(herd, bird, 0) - 1, 2 * math.pi * uniform(herd, bird, 1)
    radius = math.sqrt(1 - height * height)
    return radius * math.cos(angle), radius * math.sin(angle), height


@kernel
def _react(herd: Herd, birds: Floats, flock: StarlingSettings, dogs: Dogs) -> None:
    """Every bird looks round, chooses its steering force, and adapts its range."""
    logs = 0.0  # The geometric mean is not led astray by the long ranges of a few stragglers.
    for bird in range(len(birds)):
        logs += math.log(birds[bird, RANGE])
    cubes = sort_into_cubes(herd.sheep_positions, 2 * math.exp(logs / len(birds)))
    headings = np.empty((len(birds), 3))
    for slot in range(len(birds)):
        put(headings, slot, _axes(get(herd.sheep_velocities, cubes.order[slot])).forward)
    repel_sheep(herd, dogs)  # The push becomes part of the steering, so that a bird banks to flee.
    rate = _RANGE_RATE * flock.reaction_time
    for slot in range(len(birds)):
        bird = cubes.order[slot]
        reach = birds[bird, RANGE]
        force, neighbours = _social_force(cubes, headings, slot, reach, flock)
        own = _own_force(get(cubes.points, slot), get(herd.sheep_velocities, bird), flock)
        force = plus(plus(force, 1.0, own), flock.mass, get(herd.sheep_forces, bird))
        put(birds, bird, plus(force, flock.noise, _random_direction(herd, bird)))
        reach = (1 - rate) * reach + rate * _MOST_RANGE * (1 - neighbours / flock.neighbours)
        birds[bird, RANGE] = min(max(reach, _LEAST_RANGE), _MOST_RANGE)
        birds[bird, NEIGHBOURS] = neighbours


@borrowing_kernel
def _fly(herd: Herd, birds: Floats, flock: StarlingSettings) -> None:
    """Sets every bird's acceleration, and rolls it."""
    for bird in range(len(birds)):
        velocity, steering = get(herd.sheep_velocities, bird), get(birds, bird)
        axes, cosine, sine = _axes(velocity), birds[bird, BANK_COSINE], birds[bird, BANK_SINE]
        wing = plus(times(cosine, axes.left), -sine, axes.up)
        back = plus(times(cosine, axes.up), sine, axes.left)
        lift = GRAVITY / flock.cruise_speed**2 * dot(velocity, velocity)
        flight = plus(times(lift, back), (GRAVITY - lift) * (1 / flock.lift_to_drag), axes.forward)
        put(herd.sheep_forces, bird, plus(plus(flight, -GRAVITY, UP), 1 / flock.mass, steering))
        # Multiplying by 1 + i·t turns a complex number by arctan(t), with no trigonometry.
        bank = complex(cosine, sine)
        bank *= complex(1, flock.roll_in * dot(steering, wing) * herd.timestep)
        bank *= complex(1, -flock.roll_out * sine * herd.timestep)
        scale = 1 / math.sqrt(bank.real * bank.real + bank.imag * bank.imag)
        birds[bird, BANK_COSINE], birds[bird, BANK_SINE] = scale * bank.real, scale * bank.imag


@kernel
def starling_forces(herd: Herd, flock: StarlingSettings, dogs: Dogs) -> None:
    birds = herd.memory.reshape(len(herd.sheep_positions), COLUMNS)
    if herd.step == 0:
        for bird in range(len(birds)):
            birds[bird, RANGE], birds[bird, BANK_COSINE] = _FIRST_RANGE, 1.0
    if herd.step % round(flock.reaction_time / herd.timestep) == 0:
        _react(herd, birds, flock, dogs)
    _fly(herd, birds, flock)
    for dog in range(len(herd.dog_positions)):
        forward = _axes(get(herd.dog_velocities, dog)).forward
        put(herd.dog_forces, dog, times(dogs.friction * flock.falcon_speed, forward))
