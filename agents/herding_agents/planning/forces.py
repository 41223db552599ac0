"""The forces on sheep and their Jacobians, four sheep at a time.

Each force is p(r)·d for an offset d, so its Jacobian is the symmetric p·I + (p'/r)·d·dᵀ.
Arrays are (2, width): a row of x and a row of y, filled up to a whole number of vectors.
"""

from typing import Any

from herding_agents.planning.physics import Physics
from herding_env.arrays import Floats
from herding_env.flocks.dogs import ON_THE_SPOT
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import (
    WIDTH,
    exp_of_minus,
    inverse_sqrt,
    load,
    rotate,
    store,
    where_less,
)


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
def add_cohesion(sheep: Floats, vector: Floats, out: Floats, physics: Physics, slope: bool) -> None:
    """Adds the forces between sheep to `out` or, with `slope`, their Jacobian times `vector`."""
    for block in range(0, sheep.shape[1], WIDTH):
        own_x, own_y = _block(sheep, block)
        own_ux, own_uy = _block(vector, block)
        sum_x, sum_y = _block(out, block)
        for later in range(block, sheep.shape[1], WIDTH):
            x, y = _block(sheep, later)
            ux, uy = _block(vector, later)
            other_x, other_y = _block(out, later)
            for _ in range(WIDTH):
                dx, dy = x - own_x, y - own_y
                pull, bend = _pull(dx, dy, physics)
                fx, fy = pull * dx, pull * dy
                if slope:
                    along = bend * (dx * (ux - own_ux) + dy * (uy - own_uy))
                    fx, fy = pull * (ux - own_ux) + along * dx, pull * (uy - own_uy) + along * dy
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
    """As `add_cohesion`, for one dog's push."""
    fading = 1 / physics.repulsion_range**2
    for block in range(0, sheep.shape[1], WIDTH):
        x, y = _block(sheep, block)
        dx, dy = x - dog.real, y - dog.imag
        squared = dx * dx + (dy * dy + ON_THE_SPOT)
        inverse = inverse_sqrt(squared)
        push = physics.repulsion_strength * exp_of_minus(squared * fading) * inverse
        if slope:
            ux, uy = _block(vector, block)
            along = (2 * fading + inverse * inverse) * (dx * ux + dy * uy)
            dx, dy = ux - along * dx, uy - along * dy
        out_x, out_y = _block(out, block)
        _put(out, block, out_x + push * dx, out_y + push * dy)
