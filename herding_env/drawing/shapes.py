"""Everything on the ground, as plain shapes: the terrain, and the scenery of tasks and flocks."""

import dataclasses
from typing import Any, Self

import numpy as np

from herding_env.arrays import Complexes, Floats, as_complex
from herding_env.config.schema.terrain import Terrain
from herding_env.drawing.views import Viewport
from herding_env.scenery import Style

# Each style of scenery, in the palette's colours.
STYLES: dict[Style, dict[str, Any]] = {
    "goal": {"fill": "pen", "stroke": "target", "weight": 1.5},
    "limit": {"stroke": "target", "dashed": True},
    "guide": {"stroke": "muted", "dashed": True},
    "keep_out": {"fill": "danger_zone", "stroke": "danger", "weight": 1.5},
    "marked": {"stroke": "marked", "weight": 2},
}

_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 73))
_INSET_MAP_SIZE = 0.17


@dataclasses.dataclass(frozen=True, eq=False)
class Shape:
    """A line through `points` or, with a radius, a circle round one. Colours are palette names.

    One that moves has time as the first axis of its `points` and `radius`.
    """

    points: Complexes
    radius: Any = 0.0
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1.0
    dashed: bool = False
    label: str = ""
    """What a key calls it."""

    @property
    def is_disc(self) -> bool:
        return bool(self.points.shape[-1] == 1)

    def at(self, frame: int) -> Self:
        if self.points.ndim == 1:
            return self
        return dataclasses.replace(self, points=self.points[frame], radius=self.radius[frame])

    def outline(self) -> Complexes:
        """The points to join with straight lines."""
        return self._round(_CIRCLE) if self.is_disc else self.points

    def extent(self) -> Complexes:
        """Points that have the same bounds as the shape has over all time."""
        return (self._round(np.array([1 + 1j, -1 - 1j])) if self.is_disc else self.points).ravel()

    def from_the_side(self, height: float) -> Self:
        """In the air a disc is an upright cylinder, which is a band when seen from the side."""
        band = Viewport(0j, 2, 2).border()
        points = self._round(band.real).real + 1j * height * band.imag
        return dataclasses.replace(self, points=points, radius=0 * self.radius)

    def _round(self, directions: Complexes | Floats) -> Complexes:
        return np.asarray(self.points + np.multiply.outer(self.radius, directions))


def terrain_shapes(terrain: Terrain) -> list[Shape]:
    shapes = []
    if terrain.torus:
        edge = Viewport(0j, terrain.torus, terrain.torus).border()
        shapes.append(Shape(edge, label="wraps round", **STYLES["guide"]))
    if terrain.pen:
        shapes.append(Shape(as_complex(terrain.pen), fill="pen", label="pen"))
    return shapes + [wall_shape(wall, terrain) for wall in terrain.walls()]


def wall_shape(wall: Floats, terrain: Terrain) -> Shape:
    """From a row of `State.walls`: a disc, a fence, or a thick wall with round ends."""
    (start, end), radius = as_complex(wall[:4].reshape(2, 2)), float(wall[4])
    if start == end:
        return Shape(np.array([start]), radius, "rock", "wall", label="obstacle")
    if radius <= terrain.fence_radius:
        return Shape(np.array([start, end]), stroke="wall", weight=2, label="fence")
    cap = radius * 1j * (end - start) / abs(end - start) * _CIRCLE[:37:3]
    outline = np.concatenate([start + cap, end - cap, start + cap[:1]])
    return Shape(outline, fill="rock", stroke="wall", label="obstacle")


def inset_map(terrain: Terrain, view: Viewport) -> list[Shape]:
    """Where `view` cuts the fenced field off: a small map of all of it, in the top right corner."""
    corners = as_complex(np.reshape(terrain.field or [], (-1, 2)))
    if view.holds(corners).all():
        return []
    whole = Viewport.around(np.append(corners, view.border()), 0.05)
    scale = _INSET_MAP_SIZE * view.width / max(whole.width, whole.height)
    corner = view.border()[2] - 0.02 * view.width * (1 + 1j)
    shapes = [
        Shape(whole.border(), fill="paper", stroke="rule", label="map of the field"),
        Shape(view.border(), fill="page", stroke="rock"),
        *terrain_shapes(terrain),
    ]
    return [
        dataclasses.replace(
            shape,
            points=corner + scale * (shape.points - whole.border()[2]),
            radius=scale * shape.radius,
            weight=1,
        )
        for shape in shapes
    ]
