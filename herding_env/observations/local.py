"""The observation `local`: what each dog sees of the animals nearest to it.

Its size does not depend on the number of sheep or of dogs, so one policy serves any team.
"""

from typing import NamedTuple

import numpy as np

from herding_env.arrays import Flags, Floats, Floats32, Integers, as_pairs, read_only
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
    parts.append(Part("sheep_velocities", (SHEEP, axes), scale.sheep_speed, velocities))
    if config.dogs.is_robot:
        parts.append(Part("heading", (2,), 1, "The unit vector along a robot's heading.", (-1, 1)))
    return parts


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
    size: int,
    numbers: tuple[float, float, float, float, float, float],
    views: Floats32,
) -> None:
    """`seen` has the sheep and then the dogs. `views` are those of the last dogs of each row."""
    rules = _Rules(*numbers)
    shown, outside, radii = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    # The animals in each dog's view, with room for the dog itself among its nearest.
    lists = np.empty((positions.shape[1] - size, _LISTED + 1), np.int64)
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
        dogs = size + np.flatnonzero(seen[env, size:])
        _find_farthest(flock, x[dogs], radii, rules.sight, lists)
        team = sort_into_grid(x, dogs, rules.torus)
        own = lists[len(dogs) - views.shape[1] : len(dogs)]
        _find_neighbours(flock, strays, team, x, radii, rules, own)
        _write_views(x, velocities[env], targets[env], own, rules, views[env])


def _row_for_each_dog(step: Step) -> tuple[Floats, Floats, Floats, Flags]:
    """Each env once for each of its dogs, with that dog last and with what it sees."""
    (positions, velocities, targets), (_, dogs, animals) = step.packed[:3], step.seen_by.shape
    orders, itself = np.tile(np.arange(animals), (dogs, 1)), np.arange(animals - dogs, animals)
    orders[np.arange(dogs), itself], orders[:, -1] = animals - 1, itself
    x, v = (
        rows.take(orders, 1).reshape(-1, *positions.shape[1:]) for rows in (positions, velocities)
    )
    seen = np.take_along_axis(step.seen_by, orders[None], 2).reshape(-1, animals)
    return read_only(x), read_only(v), read_only(targets.repeat(dogs, 0)), np.array(seen, order="C")


@register_observation(parts=local_parts, per_dog=True, checked=False, measures=False)
def local(step: Step) -> Floats32:
    """Each dog's view, (envs, dogs, size). It shows no animal that only another dog sees."""
    config, scale, sensing = step.config, step.config.scale, step.config.sensing
    (envs, dogs, axes), sheep = step.actions.shape, config.flock.size
    size = (2 + _LISTED + SHEEP) * axes + _LISTED + 2 * config.dogs.is_robot
    views = np.zeros((envs, dogs, size), np.float32)
    # Where the perceived distances say what each dog sees, one search serves the whole team.
    if dogs and (sensing.is_directional or (sensing.sight and sensing.noise and dogs > 1)):
        rows, sight, out = _row_for_each_dog(step), np.inf, views.reshape(-1, 1, size)
    else:
        seen = np.ones((envs, sheep + dogs), bool)
        seen[:, :sheep] = step.seen
        rows, sight, out = (*step.packed[:3], seen), sensing.sight or np.inf, views
    scales = 1 / scale.length, 1 / scale.dog_speed, 1 / scale.sheep_speed
    _write(*rows, sheep, (config.task.target_radius, sight, config.terrain.torus, *scales), out)
    if config.dogs.is_robot:
        views[..., -2:] = as_pairs(np.exp(1j * step.state.dog_headings))
    return views
