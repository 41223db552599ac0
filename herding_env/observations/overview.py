"""The observation `overview`, which has one size in every scenario. It is meant for a critic."""

import math

import numpy as np

from herding_env.arrays import Floats32
from herding_env.config import Config
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import length, short_way, vector
from herding_env.mdp.step import Packed, Step
from herding_env.observations.layout import Part, Parts
from herding_env.observations.observer import register_observation


def _parts(config: Config) -> Parts:
    lengths = "The route's length, `farthest` and `dog_distance`, as log(1 + it / `scale.length`)."
    return [
        Part("lengths", (3,), 1, lengths),
        Part(
            "stray_distance", (), config.scale.length, "The sheep's mean distance from their goals."
        ),
        Part("strays", (), 1, "The share of the sheep that are outside their goals.", (0, 1)),
        Part("is_penned", (), 1, "1 if the flock is at the task's goal.", (0, 1)),
    ]


@compiled
def _write(world: Packed, unit: float, goal_radius: float, torus: float, rows: Floats32) -> None:
    for env, flock in enumerate(world.statistics):
        for at, value in enumerate((length(flock.route), flock.farthest, flock.dog_distance)):
            rows[env, at] = math.log1p(value / unit)
        size, total, strays = world.present[env].sum(), 0.0, 0
        for sheep in range(size):
            offset = vector(world.positions[env], sheep) - vector(world.goals[env], sheep)
            gap = length(short_way(offset, torus)) - goal_radius
            total, strays = total + max(gap, 0.0), strays + (gap > 0)
        rows[env, 3], rows[env, 4], rows[env, 5] = total / size / unit, strays / size, flock.penned


@register_observation(parts=_parts, checked=False)
def overview(step: Step) -> Floats32:
    """How far the flock is from its goal, with no direction."""
    config, rows = step.config, np.empty((len(step.actions), 6), np.float32)
    rules = config.scale.length, config.task.target_radius, float(config.terrain.torus)
    _write(step.packed, *rules, rows)
    return rows
