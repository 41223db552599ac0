"""The default flock (Oroya, 2020): every sheep pulls every other with 1/rest_distance − 1/r."""

import math
from pathlib import Path
from typing import Annotated

from pydantic import Field

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import Positive
from herding_env.config.schema.flock import FlockModel, World, register_model
from herding_env.flocks.dogs import correct_for_wariness, native_dog_commands, push_per_length
from herding_env.flocks.pair_table import pair_table_commands
from herding_env.kernels.herd import CORE_RADIUS, Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import (
    WIDTH,
    Lanes,
    inverse_sqrt,
    load,
    padded,
    rotate,
    scratch,
    store,
    where_less,
)

# Sheep that only fill up the last vector stand beyond every cutoff.
FAR_AWAY = 1e15


@kernel
def _pull_per_length(dx: Lanes, dy: Lanes, flock: "Cohesion") -> Lanes:
    squared = dx * dx + dy * dy
    inverse = inverse_sqrt(where_less(squared, CORE_RADIUS**2, CORE_RADIUS**2, squared))
    return where_less(squared, flock.cutoff**2, inverse * (1 / flock.rest_distance - inverse), 0.0)


@kernel
def _add_cohesion(x: Floats, y: Floats, fx: Floats, fy: Floats, flock: "Cohesion") -> None:
    """Meets each block of sheep with each later one, by giving the later one a full turn."""
    for block in range(0, len(x), WIDTH):
        block_x, block_y = load(x, block), load(y, block)
        block_fx, block_fy = load(fx, block), load(fy, block)
        other_x, other_y = block_x, block_y
        other_fx = other_fy = 0.0 * block_fx
        for turn in range(1, WIDTH + 1):
            other_x, other_y = rotate(other_x), rotate(other_y)
            other_fx, other_fy = rotate(other_fx), rotate(other_fy)
            # Within a block half a turn meets every pair, and its last stop from both ends.
            if turn <= WIDTH // 2:
                dx, dy = other_x - block_x, other_y - block_y
                pull = _pull_per_length(dx, dy, flock)
                block_fx, block_fy = block_fx + pull * dx, block_fy + pull * dy
                if turn < WIDTH // 2:
                    other_fx, other_fy = other_fx - pull * dx, other_fy - pull * dy
        block_fx, block_fy = block_fx + other_fx, block_fy + other_fy
        for later in range(block + WIDTH, len(x), WIDTH):
            other_x, other_y = load(x, later), load(y, later)
            other_fx, other_fy = load(fx, later), load(fy, later)
            for _ in range(WIDTH):
                dx, dy = other_x - block_x, other_y - block_y
                pull = _pull_per_length(dx, dy, flock)
                block_fx, block_fy = block_fx + pull * dx, block_fy + pull * dy
                other_fx, other_fy = rotate(other_fx - pull * dx), rotate(other_fy - pull * dy)
                other_x, other_y = rotate(other_x), rotate(other_y)
            store(fx, later, other_fx)
            store(fy, later, other_fy)
        store(fx, block, block_fx)
        store(fy, block, block_fy)


@kernel
def _add_repulsion(x: Floats, y: Floats, fx: Floats, fy: Floats, dog: Floats, dogs: Dogs) -> None:
    for block in range(0, len(x), WIDTH):
        dx, dy = load(x, block) - dog[0], load(y, block) - dog[1]
        push = push_per_length(dx, dy, dogs)
        store(fx, block, load(fx, block) + push * dx)
        store(fy, block, load(fy, block) + push * dy)


@kernel
def cohesion_forces(herd: Herd, flock: "Cohesion", dogs: Dogs) -> None:
    count = len(herd.sheep_positions)
    room = padded(count)
    x, y, fx, fy = scratch(room), scratch(room), scratch(room), scratch(room)
    for sheep in range(count):
        x[sheep], y[sheep] = herd.sheep_positions[sheep, 0], herd.sheep_positions[sheep, 1]
    for filler in range(count, room):
        x[filler], y[filler] = FAR_AWAY, 0.0
    for index in range(room):
        fx[index] = fy[index] = 0.0
    _add_cohesion(x, y, fx, fy, flock)
    if flock.normalised:
        for sheep in range(count):
            fx[sheep] /= max(count - 1, 1)
            fy[sheep] /= max(count - 1, 1)
    for dog in range(len(herd.dog_positions)):
        _add_repulsion(x, y, fx, fy, herd.dog_positions[dog], dogs)
    for sheep in range(count):
        herd.sheep_forces[sheep, 0], herd.sheep_forces[sheep, 1] = fx[sheep], fy[sheep]
    correct_for_wariness(herd, dogs)


@register_model
class Cohesion(FlockModel):
    """v' = −friction·v + Σ (1/rest_distance − 1/r)·e + the dogs' push."""

    forces = staticmethod(cohesion_forces)
    max_size = 10_000
    has_native_forces = True
    heeds_wariness = True

    model: str = "cohesion"
    """The flock model, which decides what other keys this section has."""
    rest_distance: Positive = 30.0
    """The distance at which two sheep neither attract nor repel."""
    cutoff: Annotated[Positive, Field(ge=1, le=4000)] = 200.0
    """Sheep farther apart than this ignore each other."""
    normalised: bool = False
    """Divide the sum over the other sheep by their number."""

    @property
    def pair_weight(self) -> float:
        return 1 / max(self.size - 1, 1) if self.normalised else 1.0

    def relative_radius(self) -> float:
        # A fit to relaxed flocks of 30 to 1,000, whose radius is 34.7 − 32/√size.
        return (34.7 - 32 / math.sqrt(max(self.size, 30))) / (34.7 - 32 / math.sqrt(30))

    def check(self, config: World) -> None:
        # The fastest vibration of a relaxed flock, from the largest eigenvalue of its Hessian.
        frequency = math.sqrt(1.7 * self.size * self.pair_weight) / self.rest_distance
        if frequency * config.engine.timestep > 0.5:
            raise ValueError(
                f"engine.timestep {config.engine.timestep:g} is too large for a flock of "
                f"{self.size} with rest_distance {self.rest_distance:g}, which stiffens as it "
                f"grows; use at most {0.5 / frequency:.2g}"
            )

    def native_commands(self, dogs: Dogs, folder: Path) -> list[str]:
        def pull(distance: Floats) -> Floats:
            return self.pair_weight * (1 / self.rest_distance - 1 / distance)

        table = pair_table_commands(pull, self.cutoff, folder / "cohesion.table")
        return table + native_dog_commands(dogs, self.size)
