"""The forces on sheep and their Jacobians, four sheep at a time.

Each force is p(r)·d for an offset d, so its Jacobian is the symmetric p·I + (p'/r)·d·dᵀ. The
engine's loop over pairs gives no Jacobian, and has no groups.

Arrays are (2, width): a row of x and a row of y, filled up with far-off sheep to a whole number of
vectors. In the random batch method a sheep feels only its group, scaled up to stand for the flock.
A draw of groups is (groups, members) of sheep numbers, with −1 for a gap.
"""

import functools
import math
from typing import Any

import numpy as np

from herding_agents.planning.model.physics import Physics
from herding_env.arrays import Floats, Integers
from herding_env.flocks.cohesion import FAR_AWAY
from herding_env.flocks.dogs import ON_THE_SPOT, push_per_length
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import WIDTH, inverse_sqrt, load, rotate, store, where_less

_DRAWS = 251


@kernel
def _block(rows: Floats, start: int) -> Any:
    return load(rows, start), load(rows, rows.shape[1] + start)


@kernel
def _put(rows: Floats, start: int, x: Any, y: Any) -> None:
    store(rows, start, x)
    store(rows, rows.shape[1] + start, y)


@kernel
def _pull(dx: Any, dy: Any, physics: Physics) -> Any:
    """p and p'/r for a pair of sheep."""
    squared, core = dx * dx + dy * dy, physics.core_radius**2
    inverse = inverse_sqrt(where_less(squared, core, core, squared))
    inverse = where_less(squared, physics.cutoff**2, inverse, 0.0)
    pull = inverse * (1 / physics.rest_distance - inverse)
    return pull, where_less(squared, core, 0.0, inverse * inverse * (inverse * inverse - pull))


@kernel
def _add_cohesion(
    sheep: Floats, vector: Floats, out: Floats, physics: Physics, slope: bool
) -> None:
    """Adds the forces between sheep to `out` or, with `slope`, their Jacobian times `vector`."""
    for block in range(0, sheep.shape[1], WIDTH):
        block_x, block_y = _block(sheep, block)
        block_ux, block_uy = _block(vector, block)
        sum_x, sum_y = _block(out, block)
        for later in range(block, sheep.shape[1], WIDTH):
            x, y = _block(sheep, later)
            ux, uy = _block(vector, later)
            other_x, other_y = _block(out, later)
            for _ in range(WIDTH):
                dx, dy = x - block_x, y - block_y
                pull, bend = _pull(dx, dy, physics)
                fx, fy = pull * dx, pull * dy
                if slope:
                    along = bend * (dx * (ux - block_ux) + dy * (uy - block_uy))
                    fx, fy = (
                        pull * (ux - block_ux) + along * dx,
                        pull * (uy - block_uy) + along * dy,
                    )
                sum_x, sum_y = sum_x + fx, sum_y + fy
                other_x, other_y = rotate(other_x - fx), rotate(other_y - fy)
                x, y, ux, uy = rotate(x), rotate(y), rotate(ux), rotate(uy)
            _put(out, later, other_x, other_y)
        # A block that meets itself sees each pair from both ends, so this store replaces that one.
        _put(out, block, sum_x, sum_y)


@kernel
def add_repulsion(
    sheep: Floats, dog: complex, vector: Floats, out: Floats, physics: Physics, slope: bool
) -> None:
    """As `_add_cohesion`, for one dog's push."""
    for block in range(0, sheep.shape[1], WIDTH):
        x, y = _block(sheep, block)
        dx, dy = x - dog.real, y - dog.imag
        push = push_per_length(dx, dy, physics)  # type: ignore[arg-type]
        if slope:
            inverse = inverse_sqrt(dx * dx + (dy * dy + ON_THE_SPOT))
            ux, uy = _block(vector, block)
            along = (2 * (1 / physics.repulsion_range**2) + inverse * inverse) * (dx * ux + dy * uy)
            dx, dy = ux - along * dx, uy - along * dy
        out_x, out_y = _block(out, block)
        _put(out, block, out_x + push * dx, out_y + push * dy)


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
    """`_add_cohesion` within each group of one draw. `scratch` is (3, 2, members)."""
    group, group_vector, pulls = scratch[0], scratch[1], scratch[2]
    for members in groups:
        count = 0
        for place, one in enumerate(members):
            count += one >= 0
            for axis in range(2):
                group[axis, place] = sheep[axis, one] if one >= 0 else FAR_AWAY
                group_vector[axis, place], pulls[axis, place] = vector[axis, one], 0.0
        _add_cohesion(group, group_vector, pulls, physics, slope)
        share = physics.pair_weight * (physics.size - 1) / max(count - 1, 1)
        for place in range(count):
            for axis in range(2):
                out[axis, members[place]] += share * pulls[axis, place]
