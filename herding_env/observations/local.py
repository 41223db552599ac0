"""The observation `local`: what each dog sees of the animals nearest to it.

Its size does not depend on the number of sheep or of dogs, so one policy serves any team.
"""

from typing import NamedTuple

import numpy as np

from herding_env.arrays import Flags, Floats, Floats32, Integers
from herding_env.config import Config
from herding_env.kernels.grid import (
    SLOT_BITS,
    Grid,
    find_nearest,
    find_nearest_to_each,
    key_of,
    point_of,
    sort_into_grid,
)
from herding_env.kernels.jit import borrowing_kernel, compiled
from herding_env.kernels.vectors import shortest
from herding_env.mdp.step import Step
from herding_env.observations.layout import Part, Parts
from herding_env.observations.observer import register_observation

SHEEP, STRAYS, DOGS = 5, 4, 4

_LISTS = {
    "sheep": (SHEEP, "the nearest sheep"),
    "strays": (STRAYS, "the nearest sheep outside `task.target_radius`"),
    "farthest": (1, "the sheep farthest from the target of those whose nearest dog this is"),
    "dogs": (DOGS, "the nearest other dogs"),
}
_LISTED = sum(count for count, _ in _LISTS.values())
_FARTHEST = SHEEP + STRAYS


def local_parts(config: Config) -> Parts:
    """The parts of one dog's view. Lists go from near to far, and what is missing is all zeros."""
    scale, axes = config.scale, config.dimensions
    parts = [
        Part("position", (axes,), scale.length, "From the target to the dog."),
        Part("velocity", (axes,), scale.dog_speed, "The dog's velocity."),
    ]
    for name, (count, which) in _LISTS.items():
        parts += [
            Part(name, (count, axes), scale.length, f"From the dog to {which}."),
            Part(f"{name}_mask", (count,), 1, "1 where there is one in sight.", (0, 1)),
        ]
    velocities = "The velocities of those in `sheep`."
    return [*parts, Part("sheep_velocities", (SHEEP, axes), scale.sheep_speed, velocities)]


class _Rules(NamedTuple):
    goal: float
    sight: float
    torus: float
    per_length: float
    per_dog_speed: float
    per_sheep_speed: float


@borrowing_kernel
def _find_farthest(flock: Grid, dogs: Floats, radii: Floats, sight: float, lists: Integers) -> None:
    """Each sheep in sight goes to its nearest dog, who keeps the one of the largest radius."""
    find_nearest_to_each(flock, dogs)
    for dog in range(len(dogs)):
        lists[dog, _FARTHEST] = -1
    for slot in range(len(flock.order)):
        if flock.keys[slot] <= key_of(sight * sight, SLOT_BITS):
            dog, sheep = flock.keys[slot] & SLOT_BITS, flock.order[slot]
            lists[dog, _FARTHEST] = max(lists[dog, _FARTHEST], key_of(radii[sheep], sheep))
    for dog in range(len(dogs)):
        if lists[dog, _FARTHEST] >= 0:
            lists[dog, _FARTHEST] &= SLOT_BITS


@borrowing_kernel
def _copy_strays(radii: Floats, goal: float, listed: Integers) -> bool:
    """Whether the nearest sheep have enough strays among them, which saves a second search."""
    count = 0
    for place in range(SHEEP):
        if count < STRAYS and listed[place] >= 0 and radii[listed[place]] > goal**2:
            listed[SHEEP + count] = listed[place]
            count += 1
    return count == STRAYS


@borrowing_kernel
def _find_neighbours(
    flock: Grid, strays: Grid, team: Grid, x: Floats, radii: Floats, rules: _Rules, lists: Integers
) -> None:
    for dog in range(len(lists)):
        itself, listed, sight = len(x) - len(lists) + dog, lists[dog], rules.sight
        point, mates = point_of(x, itself), listed[_FARTHEST + 1 :]
        find_nearest(flock, point, sight, listed[:SHEEP])
        if not _copy_strays(radii, rules.goal, listed):
            find_nearest(strays, point, sight, listed[SHEEP:_FARTHEST])
        find_nearest(team, point, sight, mates)
        is_past_itself = False
        for place in range(DOGS):
            is_past_itself |= mates[place] == itself
            mates[place] = mates[place + is_past_itself]


@borrowing_kernel
def _write_views(
    x: Floats, v: Floats, target: Floats, lists: Integers, rules: _Rules, views: Floats32
) -> None:
    axes = x.shape[1]
    for dog in range(len(lists)):
        itself, view = len(x) - len(lists) + dog, views[dog]
        for axis in range(axes):
            view[axis] = shortest(x[itself, axis] - target[axis], rules.torus) * rules.per_length
            view[axes + axis] = v[itself, axis] * rules.per_dog_speed
        column, first = 2 * axes, 0
        for count in (SHEEP, STRAYS, 1, DOGS):
            for place in range(count):
                other = lists[dog, first + place]
                view[column + count * axes + place] = other >= 0
                for axis in range(axes if other >= 0 else 0):
                    gap = shortest(x[other, axis] - x[itself, axis], rules.torus)
                    view[column + place * axes + axis] = gap * rules.per_length
            column, first = column + count * (axes + 1), first + count
        for place in range(SHEEP):
            other = lists[dog, place]
            for axis in range(axes if other >= 0 else 0):
                view[column + place * axes + axis] = v[other, axis] * rules.per_sheep_speed


@compiled
def _write(
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    seen: Flags,
    numbers: tuple[float, float, float, float, float, float],
    views: Floats32,
) -> None:
    rules, size = _Rules(*numbers), seen.shape[1]
    shown, outside, radii = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    dogs = np.arange(size, positions.shape[1])
    # The animals in each dog's view, with room for the dog itself among its nearest.
    lists = np.empty((len(dogs), _LISTED + 1), np.int64)
    for env in range(len(views)):
        x, shown_count, outside_count = positions[env], 0, 0
        for sheep in range(size):
            squared = 0.0
            for axis in range(x.shape[1]):
                squared += shortest(x[sheep, axis] - targets[env, axis], rules.torus) ** 2
            radii[sheep], shown[shown_count], outside[outside_count] = squared, sheep, sheep
            shown_count += seen[env, sheep]
            outside_count += seen[env, sheep] & (squared > rules.goal**2)
        flock = sort_into_grid(x, shown[:shown_count], rules.torus)
        strays = sort_into_grid(x, outside[:outside_count], rules.torus)
        _find_farthest(flock, x[size:], radii, rules.sight, lists)
        team = sort_into_grid(x, dogs, rules.torus)
        _find_neighbours(flock, strays, team, x, radii, rules, lists)
        _write_views(x, velocities[env], targets[env], lists, rules, views[env])


@register_observation(parts=local_parts, per_dog=True, checked=False)
def local(step: Step) -> Floats32:
    """Each dog's view, (envs, dogs, size). It shows no animal beyond its own `sensing.sight`."""
    config, scale, axes = step.config, step.config.scale, step.config.dimensions
    size = (2 + _LISTED + SHEEP) * axes + _LISTED
    views = np.zeros((len(step.seen), config.dogs.count, size), np.float32)
    rules = config.task.target_radius, config.sensing.sight or np.inf, config.terrain.torus
    scales = 1 / scale.length, 1 / scale.dog_speed, 1 / scale.sheep_speed
    _write(*step.packed[:3], np.array(step.seen), rules + scales, views)
    return views
