"""The observation `entities`: what one dog's own senses give, with nothing worked out for it.

It has the dog itself, its beams, and a row for each dog and sheep that it sees. Every vector is in
the axes of the dog's actions: the world's for a point dog, and forwards and leftwards for a robot.
"""

import functools
from typing import NamedTuple

import numpy as np

from herding_env.arrays import Flags, Floats, Floats32, Integers
from herding_env.config import Config
from herding_env.errors import ConfigError
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.grid import SLOT_BITS, Point, key_of, point_of
from herding_env.kernels.jit import borrowing_kernel, compiled, kernel
from herding_env.kernels.vectors import direction, shortest
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.task import task_of
from herding_env.observations.layout import Layout, Part, Parts
from herding_env.observations.observer import register_observation
from herding_env.sensing.rays import beam_lengths, beam_range

MAX_NUMBERS = 2_000_000
"""In one env's observation, which has a view for each dog."""

# So few keys are sorted sooner by counting the smaller ones, which takes no branch.
_FEW = 400


def _list_lengths(config: Config) -> tuple[int, int]:
    dogs, sheep = config.sensing.listed_dogs, config.sensing.listed_sheep
    return max(config.dogs.count - 1, 0) if dogs is None else dogs, sheep or config.flock.size


def entity_parts(config: Config) -> Parts:
    """The parts of one dog's view. Lists go from near to far, and then have rows of zeros."""
    scale, axes, (dogs, sheep) = config.scale, config.dimensions, _list_lengths(config)
    length, flag = scale.length, functools.partial(Part, bounds=(0, 1))
    beams = "How far each beam goes before it meets a wall."
    parts: Parts = [
        Part("target", (axes,), length, "From the dog to the target."),
        Part("velocity", (axes,), scale.dog_speed, "The dog's velocity."),
        Part("heading", (2,), 1, "The unit vector along its heading.", (-1, 1)),
        Part("action", (axes,), 1, "Its latest action that took effect.", (-1, 1)),
        flag("is_robot", meaning="1 if its actions are a robot's, and 0 for a point dog."),
        Part("goal_radius", (), length, "`task.target_radius`.", (0, np.inf)),
        flag("keep_out", meaning="1 if the sheep must stay out of their goals, and 0 if go in."),
        Part("beams", (config.sensing.rays,), length, beams, (0, beam_range(config) / length)),
        [
            Part("dogs", (dogs, axes), length, "A row for each other dog: the offset to it,"),
            Part("dog_velocities", (dogs, axes), scale.dog_speed, "its velocity,"),
            Part("dog_headings", (dogs, 2), 1, "its heading,", (-1, 1)),
            flag("dogs_mask", (dogs,), meaning="and 1 if the row is in use."),
        ],
        [
            Part("sheep", (sheep, axes), length, "A row for each sheep: the offset to it,"),
            Part("sheep_velocities", (sheep, axes), scale.sheep_speed, "its velocity,"),
            Part("goals", (sheep, axes), length, "the offset from it to its goal,"),
            flag("sheep_mask", (sheep,), meaning="and 1 if the row is in use."),
        ],
    ]
    if (numbers := config.dogs.count * Layout(parts).size) > MAX_NUMBERS:
        raise ConfigError(
            f"the observation 'entities' would have {numbers:,} numbers, over the limit of "
            f"{MAX_NUMBERS:,}; list fewer with sensing.listed_sheep and sensing.listed_dogs"
        )
    return parts


class _Rules(NamedTuple):
    axes: int
    listed_dogs: int
    listed_sheep: int
    is_robot: bool
    keeps_out: bool
    goal_radius: float
    torus: float
    length: float
    dog_speed: float
    sheep_speed: float


@kernel
def _between(start: Point, end: Point, torus: float) -> Point:
    x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
    return shortest(x, torus), shortest(y, torus), shortest(z, torus)


@borrowing_kernel
def _put(view: Floats32, at: int, axes: int, vector: Point, turn: complex, scale: float) -> int:
    """Writes a vector in the dog's axes, and gives the next free column."""
    level = complex(vector[0], vector[1]) * turn
    view[at], view[at + 1] = level.real * (1 / scale), level.imag * (1 / scale)
    if axes == 3:
        view[at + 2] = vector[2] * (1 / scale)
    return at + axes


@borrowing_kernel
def _put_heading(view: Floats32, at: int, radians: float) -> int:
    heading = direction(radians)
    view[at], view[at + 1] = heading.real, heading.imag
    return at + 2


@kernel
def _sort(keys: Integers, ordered: Integers) -> None:
    if len(keys) > _FEW:
        keys.sort()
    for index in range(len(keys)):
        rank, key = index if len(keys) > _FEW else 0, keys[index]
        for other in range(0 if len(keys) > _FEW else len(keys)):
            rank += keys[other] < key
        ordered[rank] = key & SLOT_BITS


@kernel
def _list_seen(
    x: Floats, itself: int, seen: Flags, span: tuple[int, int], torus: float, room: Integers
) -> Integers:
    """The others that a dog sees among this `span` of the animals, the nearest first."""
    keys, place, count = room[: len(x)], point_of(x, itself), 0
    for animal in range(span[0], span[1]):
        dx, dy, dz = _between(place, point_of(x, animal), torus)
        keys[count] = key_of(dx * dx + dy * dy + dz * dz, animal)
        count += seen[animal] & (animal != itself)
    ordered = room[len(x) : len(x) + count]
    _sort(keys[:count], ordered)
    return ordered


@compiled
def _write(
    rules: _Rules, world: Packed, actions: Floats, seen_by: Flags, beams: Floats, views: Floats32
) -> None:
    """In the order of `entity_parts`."""
    axes, torus, length = rules.axes, rules.torus, rules.length
    size, animals = world.goals.shape[1], world.positions.shape[1]
    room = np.empty(2 * animals, np.int64)
    for env in range(len(views)):
        x, v, goals = world.positions[env], world.velocities[env], world.goals[env]
        for dog in range(animals - size):
            itself, view, seen = size + dog, views[env, dog], seen_by[env, dog]
            ahead = world.dog_headings[env, dog] if rules.is_robot else 0.0
            place, turn = point_of(x, itself), direction(-ahead)

            target = _between(place, point_of(world.targets, env), torus)
            at = _put(view, 0, axes, target, turn, length)
            at = _put(view, at, axes, point_of(v, itself), turn, rules.dog_speed)
            at = _put_heading(view, at, world.dog_headings[env, dog] - ahead)
            at = _put(view, at, axes, point_of(actions[env], dog), 1 + 0j, 1.0)
            view[at], view[at + 1] = rules.is_robot, rules.goal_radius / length
            view[at + 2] = rules.keeps_out
            for beam in range(beams.shape[2]):
                view[at + 3 + beam] = beams[env, dog, beam] / length
            at += 3 + beams.shape[2]

            after_dogs = at + rules.listed_dogs * (2 * axes + 3)
            for other in _list_seen(x, itself, seen, (size, animals), torus, room)[
                : rules.listed_dogs
            ]:
                at = _put(view, at, axes, _between(place, point_of(x, other), torus), turn, length)
                at = _put(view, at, axes, point_of(v, other), turn, rules.dog_speed)
                at = _put_heading(view, at, world.dog_headings[env, other - size] - ahead)
                view[at], at = 1, at + 1

            at = after_dogs
            for sheep in _list_seen(x, itself, seen, (0, size), torus, room)[: rules.listed_sheep]:
                there, goal = point_of(x, sheep), point_of(goals, sheep)
                at = _put(view, at, axes, _between(place, there, torus), turn, length)
                at = _put(view, at, axes, point_of(v, sheep), turn, rules.sheep_speed)
                at = _put(view, at, axes, _between(there, goal, torus), turn, length)
                view[at], at = 1, at + 1


def _writer(step: Step) -> tuple[BoundCall[None], tuple[int, ...]]:
    config, scale, task = step.config, step.config.scale, task_of(step.config)
    counts = config.dimensions, *_list_lengths(config)
    asked = config.dogs.is_robot, task.keeps_out, task.target_radius
    scales = scale.length, scale.dog_speed, scale.sheep_speed
    rules = _Rules(*counts, *asked, float(config.terrain.torus), *scales)
    shape = *step.actions.shape[:2], Layout(entity_parts(config)).size
    return BoundCall(_write, rules, step.packed, step.actions, step.seen_by), shape


@register_observation(parts=entity_parts, per_dog=True, checked=False, measures=False)
def entities(step: Step) -> Floats32:
    """Each dog's view of itself, of its beams, and of the dogs and the sheep that it sees."""
    write, shape = step.constant(_writer)
    views = np.zeros(shape, np.float32)
    write.run_on(beam_lengths(step), views)
    return views
