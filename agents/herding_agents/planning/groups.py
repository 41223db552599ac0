"""The random batch method: a sheep feels only its group, scaled up to stand for the whole flock.

A draw of groups is (groups, members) of sheep numbers, with −1 for a gap. One group is the true
model. Sheep are (2, width): a row of x and a row of y, filled up with far-off sheep.
"""

import functools
import math

import numpy as np

from herding_agents.planning.forces import add_cohesion
from herding_agents.planning.physics import Physics
from herding_env.arrays import Floats, Integers
from herding_env.flocks.cohesion import FAR_AWAY
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import WIDTH

_DRAWS = 251


@functools.lru_cache(maxsize=4)
def draw_groups(size: int, group_size: int | None) -> Integers:
    """Even splits of the flock, one for each timestep in turn.

    They are the same at every call, so that the cost is a function of the waypoints alone.
    """
    count = min(-(-size // (group_size or size)), max(size // 2, 1))
    orders = np.arange(size)[None]
    if count > 1:
        orders = np.random.default_rng(0).permuted(orders.repeat(_DRAWS, axis=0), axis=1)
    members = -(-size // (count * WIDTH)) * WIDTH
    dealt = np.pad(orders, [(0, 0), (0, count * members - size)], constant_values=-1)
    return np.ascontiguousarray(dealt.reshape(-1, members, count).swapaxes(1, 2))


def softened(physics: Physics, groups: Integers) -> Physics:
    """Widens the core, so that two sheep in a group are never stiffer than a unit spring.

    Scaled up for the whole flock, a close pair's 1/r kicks so hard that the gradient explodes.
    """
    if (count := groups.shape[1]) == 1:
        return physics
    core = min(math.sqrt(count * physics.pair_weight), physics.rest_distance / 2)
    return physics._replace(core_radius=max(core, physics.core_radius))


@kernel
def add_group_cohesion(
    sheep: Floats,
    vector: Floats,
    out: Floats,
    groups: Integers,
    scratch: Floats,
    physics: Physics,
    slope: bool,
) -> None:
    """`add_cohesion` within each group of one draw. `scratch` is (3, 2, members)."""
    group, own_vector, pulls = scratch[0], scratch[1], scratch[2]
    for members in groups:
        count = 0
        for place, one in enumerate(members):
            count += one >= 0
            for axis in range(2):
                group[axis, place] = sheep[axis, one] if one >= 0 else FAR_AWAY
                own_vector[axis, place], pulls[axis, place] = vector[axis, one], 0.0
        add_cohesion(group, own_vector, pulls, physics, slope)
        share = physics.pair_weight * (physics.size - 1) / max(count - 1, 1)
        for place in range(count):
            for axis in range(2):
                out[axis, members[place]] += share * pulls[axis, place]
