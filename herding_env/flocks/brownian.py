"""Sheep that ignore each other and only diffuse (Lama and di Bernardo, 2024)."""

import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import NonNegative, Positive
from herding_env.config.schema.flock import FlockModel, register_model
from herding_env.kernels.grid import (
    SLOT_BITS,
    Grid,
    find_candidates,
    key_of,
    point_of,
    sort_into_grid,
)
from herding_env.kernels.herd import Herd, wariness
from herding_env.kernels.jit import borrowing_kernel, kernel
from herding_env.kernels.vectors import add, length, unit, vector


@kernel
def _keep_inside(positions: Floats, velocities: Floats, edge: float, duration: float) -> None:
    """Clips the move just made, which took `duration`."""
    for animal in range(len(positions)):
        for axis in range(2):
            place = positions[animal, axis]
            if abs(place) > edge:  # Never for an unset edge, which is NaN.
                positions[animal, axis] = math.copysign(edge, place)
                velocities[animal, axis] += (positions[animal, axis] - place) / duration


@borrowing_kernel
def _push(herd: Herd, grid: Grid, dogs: Dogs) -> None:
    reach = dogs.repulsion_range
    for dog in range(len(herd.dog_positions)):
        for index in range(find_candidates(grid, point_of(herd.dog_positions, dog), reach)):
            if grid.keys[index] < key_of(reach * reach, 0):
                sheep = grid.order[grid.keys[index] & SLOT_BITS]
                away = vector(herd.sheep_positions, sheep) - vector(herd.dog_positions, dog)
                speed = wariness(herd, sheep) * dogs.repulsion_strength * (reach - length(away))
                add(herd.sheep_forces, sheep, speed * unit(away))


@kernel
def brownian_forces(herd: Herd, flock: "Brownian", dogs: Dogs) -> None:
    edge: float = flock.half_width  # type: ignore[assignment]
    sheep, duration = herd.sheep_positions, herd.timestep if herd.step else math.inf
    _keep_inside(sheep, herd.sheep_velocities, edge, duration)
    _keep_inside(herd.dog_positions, herd.dog_velocities, edge, duration)
    _push(herd, sort_into_grid(sheep, np.arange(len(sheep)), 0.0), dogs)


@register_model
class Brownian(FlockModel):
    """x' = Σ repulsion_strength·(repulsion_range − r)·e + noise, over the dogs within that range.

    Nobody has inertia: a dog's velocity is its action, of at most `dogs.max_acceleration` on each
    axis.
    """

    forces = staticmethod(brownian_forces)
    max_size = 10_000
    max_dogs = 256
    has_inertia = False
    heeds_wariness = True
    limits_each_axis = True

    model: str = "brownian"
    """The flock model, which decides what other keys this section has."""
    noise: NonNegative = math.sqrt(2)
    """√(2·D), for the diffusion constant D: over time t a coordinate spreads by noise·√t."""
    half_width: Positive | None = None
    """Every coordinate is clipped to this, on both sides of the origin. Unset: there is no edge."""
