"""Reward terms for a flock among walls."""

import numpy as np

from herding_env.arrays import Floats
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import vector
from herding_env.mdp.rewards import register_reward
from herding_env.mdp.step import Packed, Step
from herding_env.terrain.geometry import in_use, nearest_wall
from herding_env.terrain.routes import is_clear


@compiled
def _mean_nearness(world: Packed, reach: float) -> Floats:
    means = np.zeros(len(world.present))
    for env in range(len(means)):
        count, walls = world.present[env].sum(), in_use(world.walls[env])
        for sheep in range(count):
            gap, _ = nearest_wall(vector(world.positions[env], sheep), walls)
            means[env] += max(1 - gap / reach, 0) / count
    return means


@compiled
def _share_walled_off(world: Packed) -> Floats:
    shares = np.zeros(len(world.present))
    for env, flock in enumerate(world.statistics):
        count, walls = world.present[env].sum(), in_use(world.walls[env])
        for sheep in range(count):
            if not is_clear(vector(world.positions[env], sheep), flock.centre, walls, 0.0):
                shares[env] += 1 / count
    return shares


@register_reward
def pressing(step: Step) -> Floats:
    """Penalty that grows to 1 over each sheep's last 15 to a wall, as a mean. None at the goal."""
    nearness = _mean_nearness(step.packed, 0.15 * step.config.scale.length)
    return np.where(step.measures["is_penned"], 0.0, -nearness)


# Without it, a flock that splits along a fence is paid `progress` as its centre passes through.
@register_reward
def walled_off(step: Step) -> Floats:
    """Penalty for the share of the sheep that have a wall between them and the flock's centre."""
    return -_share_walled_off(step.packed)
