"""The sheep of Strömbom and others (2014), who flee from a near dog towards their neighbours."""

import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import Count, Fraction, NonNegative, Positive
from herding_env.config.schema.flock import FlockModel, World, register_model
from herding_env.kernels.herd import Herd, wariness
from herding_env.kernels.jit import kernel
from herding_env.kernels.random import random_direction, uniform
from herding_env.kernels.vectors import add, dot, unit, vector

_HEADING_STREAM, _GRAZING_STREAM = 0, 1


@kernel
def _reach_of_nearest(squares: Floats, wanted: float) -> float:
    """A squared distance that holds `wanted` of `squares`, by bisection, which has few branches."""
    low, high = 0.0, float(squares.max())
    for _ in range(60):
        middle, count = (low + high) / 2, 0
        for index in range(len(squares)):
            count += squares[index] <= middle
        if count == wanted:
            return middle
        low, high = (middle, high) if count < wanted else (low, middle)
    return high


@kernel
def _towards_neighbours(positions: Floats, sheep: int, squares: Floats, wanted: float) -> complex:
    # An unset number of neighbours is NaN. The sheep itself is the nearest, and adds nothing.
    reach = _reach_of_nearest(squares, wanted + 1) if wanted + 1 < len(squares) else math.inf
    point, x, y = vector(positions, sheep), 0.0, 0.0
    for other in range(len(squares)):
        x += (squares[other] <= reach) * (positions[other, 0] - point.real)
        y += (squares[other] <= reach) * (positions[other, 1] - point.imag)
    return unit(complex(x, y))


@kernel
def strombom_forces(herd: Herd, flock: "Strombom", dogs: Dogs) -> None:
    positions, squares = herd.sheep_positions, np.empty(len(herd.sheep_positions))
    for sheep in range(len(positions)):
        point, apart, away = vector(positions, sheep), 0j, 0j
        is_crowded = is_chased = False
        for other in range(len(positions)):
            offset = point - vector(positions, other)
            squares[other] = dot(offset, offset)
            if squares[other] < flock.separation_distance**2 and other != sheep:
                apart, is_crowded = apart + unit(offset), True
        for dog in range(len(herd.dog_positions)):
            offset = point - vector(herd.dog_positions, dog)
            if dot(offset, offset) < dogs.repulsion_range**2:
                away, is_chased = away + unit(offset), True
        wander = random_direction(herd, sheep, _HEADING_STREAM)
        if is_chased or is_crowded:
            heading = flock.persistence * unit(vector(herd.sheep_velocities, sheep))
            heading += flock.separation * unit(apart) + flock.noise * wander
        else:
            heading = wander * (uniform(herd, sheep, _GRAZING_STREAM) < flock.grazing)
        if is_chased:
            wanted: float = flock.neighbours  # type: ignore[assignment]
            heading += flock.cohesion * _towards_neighbours(positions, sheep, squares, wanted)
            heading += wariness(herd, sheep) * dogs.repulsion_strength * unit(away)
        add(herd.sheep_forces, sheep, flock.speed * unit(heading))


@register_model
class Strombom(FlockModel):
    """A sheep with a dog within `dogs.repulsion_range` moves at `speed` along

        persistence·(its last heading) + cohesion·C + separation·R + repulsion_strength·A + noise·e

    C points to its neighbours' centre, R away from sheep that are too near, A away from the dogs,
    and e anywhere; all have length 1. With no dog near, it only makes room, grazes or rests.
    """

    forces = staticmethod(strombom_forces)
    max_size = 2000
    has_inertia = False
    heeds_wariness = True
    adds_own_noise = True

    model: str = "strombom"
    """The flock model, which decides what other keys this section has."""
    noise: NonNegative = 0.3
    """The weight of a random direction in a sheep's heading."""
    speed: Positive = 1.0
    """A moving sheep's speed."""
    persistence: NonNegative = 0.5
    """The weight of its last heading."""
    cohesion: NonNegative = 1.05
    """The weight of the direction to its neighbours' centre."""
    neighbours: Count | None = None
    """How many of the nearest sheep are its neighbours. Unset: all."""
    separation: NonNegative = 2.0
    """The weight of the direction away from sheep that are too near."""
    separation_distance: Positive = 2.0
    """Sheep nearer than this are too near."""
    grazing: Fraction = 0.05
    """The chance that an undisturbed sheep takes a random step in a tick."""

    def together_radius(self) -> float:
        """f(N) of the paper, beyond which its dog collects the flock."""
        return float(self.separation_distance * self.size ** (2 / 3))

    def check(self, config: World) -> None:
        if config.engine.timestep != 1:
            raise ValueError(
                "the model 'strombom' moves in ticks; set engine.timestep to 1, "
                "as in the scenario 'strombom'"
            )
