"""The start of an episode, and what tasks share that draw their own."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.config.schema.sections import StartConfig
from herding_env.terrain.routes import wall_gaps
from herding_env.terrain.search import have_routes

_ATTEMPTS = 20


class Start(NamedTuple):
    """Where one episode begins. The fields are the reset options; a velocity may be just 0."""

    sheep: ArrayLike
    """(sheep, dimensions)"""
    dogs: ArrayLike
    """(dogs, dimensions)"""
    target: ArrayLike
    sheep_velocities: ArrayLike = 0.0
    dog_velocities: ArrayLike = 0.0
    goals: ArrayLike | None = None
    """(sheep, dimensions): where each sheep should go. Unset: to the target, wherever it moves."""
    dog_headings: ArrayLike | None = None
    """(dogs,), in radians. Unset: a dog faces the way that it moves or, at rest, the target."""


def polar(radius: float | Floats, angle: float | Floats) -> Floats:
    """The points at these distances from the origin, and these angles from the x axis."""
    x = radius * np.cos(angle)
    points = np.empty((*x.shape, 2))
    points[..., 0], points[..., 1] = x, radius * np.sin(angle)
    return points


def outside_walls(
    draw: Callable[[int], Floats], count: int, config: Config, given: Mapping[str, Floats]
) -> Floats:
    """`draw(count)`, with each point that a layout's walls hold or shut in drawn again."""
    points, target = draw(count), complex(*given.get("target", config.start.target))
    for _ in range(_ATTEMPTS if "walls" in given else 0):
        has_way = have_routes(points, target, given["walls"], config.terrain.clearance)
        if not (is_inside := (wall_gaps(points, given["walls"]) < 0) | ~has_way).any():
            break
        points[is_inside] = draw(int(is_inside.sum()))
    return points


def with_listed_animals(drawn: Start, config: Config) -> Start:
    """`drawn`, with the positions in `start.sheep` and `start.dogs` if those are set."""
    listed = {"sheep": config.start.sheep, "dogs": config.start.dogs}
    return drawn._replace(
        **{name: np.reshape(rows, (-1, 2)) for name, rows in listed.items() if rows is not None}
    )


def unused_start_keys(kind: str, replacement: str) -> dict[str, str]:
    """The keys that describe the disc, for `Task.unused_keys`."""
    keys = StartConfig.model_fields.keys() - {"target", "sheep", "dogs"}
    why = f"task.kind is '{kind}', which starts as {replacement} says"
    return {f"start.{key}": why for key in sorted(keys)}
