"""The rules of NetLogo's Flocking model (Wilensky, 1998). A tick is one unit of time."""

import math
from typing import Annotated

from pydantic import Field

from herding_env.arrays import Complexes, Records
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import Count, NonNegative, Positive
from herding_env.config.schema.flock import MAX_SHEEP, FlockModel, World, register_model
from herding_env.config.schema.reasons import NO_DOGS
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.neighbours import in_slots, sort_into_bins, within
from herding_env.kernels.random import normal_pair, random_direction
from herding_env.kernels.vectors import add, cross, direction, dot, length, short_way, unit, vector

Turn = Annotated[NonNegative, Field(le=180)]
_HEADING_STREAM, _NOISE_STREAM = 0, 1
# Unit vectors that cancel leave only rounding, which must not choose a turn.
_NO_DIRECTION = 1e-9


@kernel
def _angle(start: complex, end: complex) -> float:
    return math.atan2(cross(start, end), dot(start, end))


@kernel
def _turn(heading: complex, wanted: float, most_degrees: float) -> complex:
    most = math.radians(most_degrees)
    return heading * direction(min(max(wanted, -most), most))


@kernel
def _turn_towards(heading: complex, goal: complex, most_degrees: float) -> complex:
    if length(goal) < _NO_DIRECTION:
        return heading
    return _turn(heading, _angle(heading, goal), most_degrees)


@kernel
def _flock(flock: "NetLogo", heading: complex, mates: Records, headings: Complexes) -> complex:
    nearest, gap, common, bearings = -1, math.inf, 0j, 0j
    for mate in mates:
        common += headings[mate["slot"]]
        bearings += unit(mate["offset"])
        if mate["squared"] < gap:
            nearest, gap = mate["slot"], mate["squared"]
    if gap < flock.minimum_separation**2:
        return _turn(heading, _angle(headings[nearest], heading), flock.max_separate_turn)
    aligned = _turn_towards(heading, common, flock.max_align_turn)
    return _turn_towards(aligned, bearings, flock.max_cohere_turn)


@kernel
def _escape(herd: Herd, dogs: Dogs, point: complex) -> complex:
    """The way from the nearest dog that is in range, or 0."""
    away, nearest = 0j, dogs.repulsion_range
    for dog in range(len(herd.dog_positions)):
        offset = short_way(point - vector(herd.dog_positions, dog), herd.torus)
        if length(offset) < nearest:
            away, nearest = offset, length(offset)
    return away


@kernel
def netlogo_forces(herd: Herd, flock: "NetLogo", dogs: Dogs) -> None:
    """Turns the birds at the first timestep of each tick. LAMMPS then carries them straight on.

    NetLogo turns before it moves, but LAMMPS has already made this timestep's move. So the move is
    taken back, and made again along the new heading.
    """
    if herd.step == 0 or (herd.step - 1) % round(1 / herd.timestep):
        return
    positions, velocities = herd.sheep_positions, herd.sheep_velocities
    for bird in range(len(positions)):
        add(positions, bird, -herd.timestep * vector(velocities, bird))
    bins = sort_into_bins(positions, flock.vision, herd.torus)
    headings = in_slots(bins, velocities)
    for slot, bird in enumerate(bins.order):
        at_rest = headings[slot] == 0
        headings[slot] = (
            random_direction(herd, bird, _HEADING_STREAM) if at_rest else unit(headings[slot])
        )
    for slot, bird in enumerate(bins.order):
        point = bins.points[slot]
        away = _escape(herd, dogs, point)
        if away != 0:
            heading = _turn_towards(headings[slot], away, flock.max_flee_turn)
        else:
            heading = _flock(flock, headings[slot], within(bins, slot), headings)
        if flock.noise:
            heading *= direction(flock.noise * normal_pair(herd, bird, _NOISE_STREAM)[0])
        velocity = flock.speed * heading
        point = short_way(point + herd.timestep * velocity, herd.torus)
        velocities[bird, 0], velocities[bird, 1] = velocity.real, velocity.imag
        positions[bird, 0], positions[bird, 1] = point.real, point.imag


@register_model
class NetLogo(FlockModel):
    """Birds at a fixed speed, which all turn at once by limited angles, and then move."""

    forces = staticmethod(netlogo_forces)
    works_on_torus = True
    has_own_length = True
    adds_own_noise = True

    model: str = "netlogo"
    """The flock model, which decides what other keys this section has."""
    size: Annotated[Count, Field(le=MAX_SHEEP)] = 300
    """Number of birds."""
    friction: NonNegative = 0.0
    """Must be 0, as the speed is fixed."""
    noise: NonNegative = 0.0
    """The standard deviation, in radians, of a random turn added at each tick."""
    speed: Positive = 1.0
    """The distance flown in a tick."""
    vision: Positive = 3.0
    """Birds this near are neighbours."""
    minimum_separation: NonNegative = 1.0
    """A bird with a neighbour nearer than this only separates."""
    max_separate_turn: Turn = 1.5
    """Degrees a tick, away from the nearest neighbour's heading."""
    max_align_turn: Turn = 5.0
    """Degrees a tick, towards the neighbours' common heading."""
    max_cohere_turn: Turn = 3.0
    """Degrees a tick, towards the neighbours."""
    max_flee_turn: Turn = 20.0
    """Degrees a tick, away from a dog within `dogs.repulsion_range`, in place of other turns."""

    def relative_radius(self) -> float:
        return super().relative_radius() * self.vision / 30

    def group_gap(self) -> float:
        return self.vision

    def unused_keys(self, config: World) -> dict[str, str]:
        unused = {"dogs.repulsion_strength": f"flock.model is '{self.model}', whose birds turn"}
        return unused if config.dogs.count else unused | {"flock.max_flee_turn": NO_DOGS}

    def check(self, config: World) -> None:
        if not config.terrain.torus:
            raise ValueError(
                "the model 'netlogo' needs terrain.torus, as birds that never stop would scatter; "
                "start from the scenario 'netlogo'"
            )
        if self.friction:
            raise ValueError("the model 'netlogo' has a fixed speed, so flock.friction must be 0")
        timestep = config.engine.timestep
        if not math.isclose(round(1 / timestep) * timestep, 1):
            raise ValueError(
                "the model 'netlogo' needs a whole number of timesteps in its tick of 1, "
                f"got engine.timestep {timestep:g}"
            )
