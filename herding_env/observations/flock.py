"""The observations `centre`, `summary` and `full`. Each has all that the one before it has.

Positions are relative to the target. A flock in three dimensions is seen from above.
"""

import functools
import math

import numpy as np

from herding_env.arrays import Floats, Floats32, Records
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import direction, vector
from herding_env.mdp.measures import offset
from herding_env.mdp.step import Step
from herding_env.observations.layout import Layout, Part, Parts
from herding_env.observations.observer import register_observation
from herding_env.terrain.geometry import in_use, nearest_wall

MODES = ("centre", "summary", "full")
_CENTRE, _SUMMARY, _FULL = range(3)


def _parts(level: int, config: Config) -> Parts:
    scale, dogs, sheep = config.scale, (config.dogs.count, 2), (config.flock.size, 2)
    length = scale.length
    of_dogs = functools.partial(Part, shape=dogs, lists_dogs=True)
    in_turn = "The first {}'s position and velocity, then the next's."
    parts: list[Part | list[Part]] = [
        [
            of_dogs("dogs", scale=length, meaning=in_turn.format("dog")),
            of_dogs("dog_velocities", scale=scale.dog_speed),
        ],
        Part("centre", (2,), length, "The mean position of the sheep."),
        Part("centre_velocity", (2,), scale.sheep_speed, "Their mean velocity."),
    ]
    if level >= _SUMMARY:
        spread = "Their mean squared distance from the centre. It reads −1 if none is in sight."
        parts += [
            Part("dispersion", (), length**2 / 10, spread, (-1, math.inf)),
            Part("farthest_offset", (2,), length / 2, "From the centre to the farthest sheep."),
        ]
    if config.terrain.has_walls:
        route = "Points the way that the flock must set off. Its length is that of the whole route."
        nearness = f"Points to the nearest wall, and its length is exp(−gap/{length / 2:g})."
        parts += [
            Part("route", (2,), length, route),
            Part("centre_wall", (2,), 1.0, nearness, (-1, 1)),
            of_dogs("dog_walls", meaning="The same for each dog.", bounds=(-1, 1)),
        ]
    if level == _FULL:
        positions = Part("sheep", sheep, length, in_turn.format("sheep"))
        parts.append([positions, Part("sheep_velocities", sheep, scale.sheep_speed)])
    if config.dogs.is_robot:
        facing = "The cosine and sine of each robot's heading."
        parts.append(of_dogs("dog_headings", meaning=facing, bounds=(-1, 1)))
    if level == _CENTRE and config.sensing.hides_sheep:
        parts.append(Part("in_sight", (), 1.0, "1 if any sheep is in sight.", (0, 1)))
    return parts


@kernel
def _put(row: Floats32, at: int, value: complex, scale: float) -> int:
    """Gives the next free column."""
    row[at], row[at + 1] = value.real / scale, value.imag / scale
    return at + 2


@kernel
def _wall_signal(point: complex, walls: Floats, reach: float) -> complex:
    gap, towards = nearest_wall(point, in_use(walls))
    return towards * math.exp(-max(gap, 0.0) / reach)


@compiled
def _write(
    level: int,
    size: int,
    robots: int,
    rules: tuple[float, float, float, float],
    out: Floats32,
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    statistics: Records,
    walls: Floats,
    headings: Floats,
) -> None:
    """In the order of `_parts`."""
    torus, length, dog_speed, sheep_speed = rules
    for env in range(len(out)):
        row, flock, x, v, at = out[env], statistics[env], positions[env], velocities[env], 0
        # Going by way of the centre keeps a flock and its dogs together across a periodic edge.
        centre = -offset(targets, env, flock.centre, torus)
        for dog in range(size, len(x)):
            at = _put(row, at, centre + offset(x, dog, flock.centre, torus), length)
            at = _put(row, at, vector(v, dog), dog_speed)
        at = _put(row, at, centre, length)
        at = _put(row, at, flock.centre_velocity, sheep_speed)
        if level >= _SUMMARY:
            row[at] = flock.dispersion / (length**2 / 10) if flock.sheep_seen else -1.0
            at = _put(row, at + 1, flock.farthest_offset, length / 2)
        if walls.shape[1]:
            at = _put(row, at, flock.route, length)
            at = _put(row, at, _wall_signal(flock.centre, walls[env], length / 2), 1.0)
            for dog in range(size, len(x)):
                at = _put(row, at, _wall_signal(vector(x, dog), walls[env], length / 2), 1.0)
        for sheep in range(size if level == _FULL else 0):
            at = _put(row, at, centre + offset(x, sheep, flock.centre, torus), length)
            at = _put(row, at, vector(v, sheep), sheep_speed)
        for dog in range(robots):
            at = _put(row, at, direction(headings[env, dog]), 1.0)
        if at < len(row):
            row[at] = flock.sheep_seen > 0


def _writer(level: int, step: Step) -> tuple[BoundCall[None], Floats32]:
    config, scale, terrain = step.config, step.config.scale, step.config.terrain
    rules = terrain.torus, scale.length, scale.dog_speed, scale.sheep_speed
    out = np.empty((len(step.actions), Layout(_parts(level, config)).size), np.float32)
    robots = config.dogs.count if config.dogs.is_robot else 0
    return BoundCall(_write, level, config.flock.size, robots, rules, out), out


_WRITERS = [functools.partial(_writer, level) for level in range(len(MODES))]


def _observe(step: Step, level: int) -> Floats32:
    write, out = step.constant(_WRITERS[level])
    write.run_on(*step.packed[:5], step.packed.dog_headings)
    return out.copy()


@register_observation(parts=functools.partial(_parts, _CENTRE), checked=False)
def centre(step: Step) -> Floats32:
    """The positions and velocities of the dogs and of the flock's centre."""
    return _observe(step, _CENTRE)


@register_observation(parts=functools.partial(_parts, _SUMMARY), checked=False)
def summary(step: Step) -> Floats32:
    """`centre`, with the flock's dispersion and its farthest sheep."""
    return _observe(step, _SUMMARY)


@register_observation(parts=functools.partial(_parts, _FULL), checked=False)
def full(step: Step) -> Floats32:
    """`summary`, with every sheep."""
    return _observe(step, _FULL)
