"""Starlings that fly, bank and sink in turns (Hildenbrandt, Carere and Hemelrijk, 2010)."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import NonNegative, Positive
from herding_env.config.schema.flock import FlockModel, World, register_model
from herding_env.config.schema.reasons import NO_DOGS
from herding_env.flocks.dogs import repel_sheep
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import borrowing_kernel, kernel
from herding_env.kernels.neighbours import Bins, find_within, sort_into_cubes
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
from herding_env.scenery import Disc, Scenery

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
def _offset(bins: Bins, slot: int, index: int) -> Vector:
    """From the bird in `slot` to one that its search has found."""
    other = bins.found[index]
    level = other["offset"]
    return level.real, level.imag, bins.heights[other["slot"]] - bins.heights[slot]


@borrowing_kernel
def _social_force(
    bins: Bins, headings: Floats, slot: int, reach: float, flock: "Starlings"
) -> tuple[Vector, int]:
    """Separation, cohesion and alignment for the bird in `slot`, and its neighbours."""
    heading, edge_of_view = get(headings, slot), math.cos(math.radians(flock.field_of_view / 2))
    around = apart = together = turn = ZERO
    surrounding, neighbours, attracting = find_within(bins, bins.heights, slot, 2 * reach), 0, 0
    # The neighbours move to the front of the list.
    for index in range(surrounding):
        offset = _offset(bins, slot, index)
        around = plus(around, 1.0, unit(offset, ZERO))
        bins.found[neighbours] = bins.found[index]
        neighbours += dot(offset, offset) <= reach * reach
    for index in range(neighbours):
        offset = _offset(bins, slot, index)
        towards, gap = unit(offset, ZERO), max(length(offset) - flock.hard_radius, 0.0)
        apart = plus(apart, -math.exp(-((gap / flock.separation_width) ** 2)), towards)
        if dot(towards, heading) >= edge_of_view:
            turn = plus(turn, 1.0, minus(get(headings, bins.found[index]["slot"]), heading))
            if gap > 0:
                together, attracting = plus(together, 1.0, towards), attracting + 1
    off_centre = length(around) / max(surrounding, 1)
    force = times(flock.separation / max(neighbours, 1), apart)
    force = plus(force, flock.cohesion * off_centre / max(attracting, 1), together)
    return plus(force, flock.alignment, unit(turn, ZERO)), neighbours


@kernel
def _solitary_force(position: Vector, velocity: Vector, flock: "Starlings") -> Vector:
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
def _react(herd: Herd, birds: Floats, flock: "Starlings", dogs: Dogs) -> None:
    """Every bird looks round, chooses its steering force, and adapts its range."""
    logs = 0.0  # The geometric mean is not led astray by the long ranges of a few stragglers.
    for bird in range(len(birds)):
        logs += math.log(birds[bird, RANGE])
    bins = sort_into_cubes(herd.sheep_positions, 2 * math.exp(logs / len(birds)))
    headings = np.empty((len(birds), 3))
    for slot in range(len(birds)):
        put(headings, slot, _axes(get(herd.sheep_velocities, bins.order[slot])).forward)
    repel_sheep(herd, dogs)  # The push becomes part of the steering, so that a bird banks to flee.
    rate = _RANGE_RATE * flock.reaction_time
    for slot in range(len(birds)):
        bird = bins.order[slot]
        reach = birds[bird, RANGE]
        force, neighbours = _social_force(bins, headings, slot, reach, flock)
        alone = _solitary_force(
            get(herd.sheep_positions, bird), get(herd.sheep_velocities, bird), flock
        )
        force = plus(plus(force, 1.0, alone), flock.mass, get(herd.sheep_forces, bird))
        put(birds, bird, plus(force, flock.noise, _random_direction(herd, bird)))
        reach = (1 - rate) * reach + rate * _MOST_RANGE * (1 - neighbours / flock.neighbours)
        birds[bird, RANGE] = min(max(reach, _LEAST_RANGE), _MOST_RANGE)
        birds[bird, NEIGHBOURS] = neighbours


@borrowing_kernel
def _fly(herd: Herd, birds: Floats, flock: "Starlings") -> None:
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
def starling_forces(herd: Herd, flock: "Starlings", dogs: Dogs) -> None:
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


@register_model
class Starlings(FlockModel):
    """Birds in three dimensions, in metres, seconds, kilograms and newtons, round the origin.

    A bird has the axes e_x along its velocity, e_y to its left and e_z out of its back, rolled by
    its bank β. With its steering force F, and the lift L = mass·g·v²/cruise_speed²:

        mass·v' = F + L·e_z + (mass·g − L)/lift_to_drag·e_x − mass·g·(up)
        β ← β + arctan(roll_in·(F·e_y)·Δt) − arctan(roll_out·sin β·Δt)

    Every `reaction_time` it finds the n neighbours within its range R, and sets F to the sum of:

        separation·(mean of −ê·exp(−gap²/separation_width²))
        cohesion·|mean of ê within 2·R|·(mean of ê over those in view and beyond hard_radius)
        alignment·(the direction of Σ over those in view of (their e_x − its e_x))
        mass·(cruise_speed − v)·e_x per second
        roost_turn·(its distance beyond roost_radius)·(1 + e_x·outward)/2, level and to the side
        −height_pull·z, upwards
        noise·(a random unit vector)
        mass·(the dogs' push)

    ê points to a neighbour, and the gap is its distance beyond `hard_radius`. Then R moves by
    reaction_time/(10 s) of the way to 100 m·(1 − n/neighbours), within 0.01 to 100 m.

    A dog is a falcon, which cannot hover: v' = action + dogs.friction·(falcon_speed·e_x − v).
    """

    forces = staticmethod(starling_forces)
    dimensions = 3
    heeds_wariness = True
    adds_own_noise = True
    labels: ClassVar[Mapping[str, str]] = {"bank": "Mean bank (°)", "neighbours": "Neighbours"}

    model: str = "starlings"
    """The flock model, which decides what other keys this section has."""
    friction: NonNegative = 0.0
    """Drag per unit of speed, beyond that of flight."""
    noise: NonNegative = 0.01
    """A steering force in a random direction."""
    mass: Positive = 0.08
    """A bird's mass."""
    cruise_speed: Positive = 10.0
    """The speed at which lift equals weight."""
    lift_to_drag: Positive = 3.3
    """The ratio of lift to drag."""
    roll_in: NonNegative = 10.0
    """How fast a bird banks into a turn, in radians a second for each newton to the side."""
    roll_out: NonNegative = 1.0
    """The rate at which it rolls back to level."""
    reaction_time: Annotated[Positive, Field(le=1)] = 0.05
    """How long a bird holds its steering: a whole number of timesteps."""
    neighbours: Positive = 6.5
    """How many others a bird tries to keep within its range."""
    field_of_view: Annotated[Positive, Field(le=360)] = 270.0
    """The full angle in degrees, round its heading, within which it sees."""
    separation: NonNegative = 1.0
    """The force away from neighbours."""
    hard_radius: NonNegative = 0.2
    """A neighbour this near repels with the whole of `separation`, and does not attract."""
    separation_width: Positive = 1.77
    """The distance beyond that over which separation fades."""
    cohesion: NonNegative = 1.0
    """The force towards neighbours, for a bird at the flock's edge."""
    alignment: NonNegative = 0.5
    """The force towards the neighbours' heading."""
    roost_radius: Positive = 150.0
    """Beyond this level distance from the origin, a bird turns back."""
    roost_turn: NonNegative = 0.01
    """The force of that turn, for each metre beyond."""
    height_pull: NonNegative = 0.015
    """The force back to z = 0, for each metre. It flattens the flock."""
    falcon_speed: NonNegative = 20.0
    """A dog's speed when it takes no action."""

    def memory_size(self) -> int:
        return COLUMNS * self.size

    def report(self, memory: Floats) -> Mapping[str, Floats]:
        """The mean bank in degrees, positive to the left, and the mean number of neighbours."""
        birds = memory.reshape(len(memory), self.size, COLUMNS)
        banks = np.arctan2(birds[..., BANK_SINE], birds[..., BANK_COSINE])
        neighbours = birds[..., NEIGHBOURS]
        return {"bank": np.degrees(banks.mean(axis=1)), "neighbours": neighbours.mean(axis=1)}

    def group_gap(self) -> float:
        return 3 * self.separation_width

    def scenery(self) -> Iterable[Scenery]:
        return [Disc((0, 0, 0), self.roost_radius, "roost", "guide")]

    def check(self, config: World) -> None:
        timesteps = self.reaction_time / config.engine.timestep
        if not math.isclose(timesteps, round(timesteps), rel_tol=1e-9):
            raise ValueError(
                f"flock.reaction_time {self.reaction_time:g} is not a whole multiple of "
                f"engine.timestep {config.engine.timestep:g}; the scenario 'starlings' has 0.005"
            )

    def unused_keys(self, config: World) -> dict[str, str]:
        return {} if config.dogs.count else {"flock.falcon_speed": NO_DOGS}
