"""The one renderer of the field: it lays a scene out as strokes and texts.

Video frames, matplotlib figures and inline SVG only put those on their medium. The replay page
alone draws for itself, in `templates/field.js`, since it zooms and glides between frames.
"""

import itertools
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from herding_env.arrays import Complexes, Floats
from herding_env.drawing.scene import MAX_SHEEP, Scene, sample
from herding_env.drawing.shapes import Shape, inset_map
from herding_env.drawing.views import ABOVE, SIDE, Projection, Viewport

# Outlines of an animal that heads along x, as x + iy. One at rest has no heading.
SHEEP_OUTLINE = np.array([1.15, -0.85 + 0.72j, -0.45, -0.85 - 0.72j, 1.15])
DOG_OUTLINE = np.array([1.3, 0.8j, -0.85, -0.8j, 1.3])
RESTING_OUTLINE = 0.7 * np.exp(2j * np.pi * np.linspace(0, 1, 13))

PADDING = 16

_DOG_PIXELS = 7
_ARROW_HEAD = np.array([0, -5.5 + 3j, -5.5 - 3j, 0])


class Stroke(NamedTuple):
    """Lines of one look. Colours are palette names, and the weight is in pixels."""

    lines: Complexes
    """(lines, points), in model units."""
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1.0
    dashed: bool = False
    opacity: float = 1.0


class Text(NamedTuple):
    text: str
    place: complex
    """The middle of its left or right edge, in model units."""
    side: Literal["left", "right"] = "right"
    colour: str = "muted"
    size: int = 11


class Field:
    """One projection of a scene. Each `draw_` method adds to `strokes` and `texts`.

    Args:
        scene: What to draw from.
        projection: One of the scene's.
        view: That of the whole picture.
        pixels: How many the picture is wide, which decides how large animals are drawn.
    """

    def __init__(self, scene: Scene, projection: Projection, view: Viewport, pixels: int) -> None:
        self.scene, self.projection, self.view = scene, projection, projection.of_view(view)
        self.pixel = view.width / pixels
        self.size = pixels, math.ceil(self.view.height / self.pixel - 1e-6)
        self.strokes: list[Stroke] = []
        self.texts: list[Text] = []

    def draw_ground(self, frame: int) -> None:
        """The terrain and scenery, and what says how large they are and from where seen."""
        scene, pixel, size = self.scene, self.pixel, self.scene.config.flock.size
        self._draw_shapes(shape.at(frame) for shape in scene.shapes(self.projection))
        self._draw_shapes(inset_map(scene.config.terrain, self.view))
        _, bottom_right, top_right, top_left, _ = self.view.border()
        if self.projection.label:
            self.texts.append(Text(self.projection.label, top_right - PADDING * pixel * (1 + 1j)))
        if self.projection == SIDE:
            self.strokes.append(Stroke(np.array([[top_left, top_right]]), None, "wall", 2))
        if self.projection != ABOVE:
            end, length = bottom_right + PADDING * pixel * (1j - 1), self.view.scale_bar()
            self.strokes.append(Stroke(np.array([[end - length, end]]), stroke="muted"))
            self.texts.append(Text(f"{length:g}", end + 9j * pixel))
            if size > MAX_SHEEP:
                self.texts.append(Text(f"{MAX_SHEEP:,} of {size:,} drawn", end + 25j * pixel))

    def draw_path(self, path: Floats, colour: str, weight: float, opacity: float = 1.0) -> None:
        """A line through (steps, dimensions) points, cut where it crosses the edge of a torus."""
        points, moves = self.projection.of(path), abs(np.diff(path, axis=0)).max(axis=1, initial=0)
        cuts = np.flatnonzero(moves > (self.scene.config.terrain.torus / 2 or np.inf)) + 1
        for stretch in np.split(points, cuts):
            self.strokes.append(Stroke(stretch[None], None, colour, weight, opacity=opacity))

    def draw_dots(self, places: Floats, colour: str, pixels: float) -> None:
        outlines = self.projection.of(places)[:, None] + pixels * self.pixel * RESTING_OUTLINE
        self.strokes.append(Stroke(outlines, colour))

    def draw_sheep(self, frame: int, opacity: float = 1.0) -> None:
        scene, state = self.scene, self.scene.states[frame]
        shown = sample(scene.config.flock.size)
        places = self.projection.of(state.sheep_positions[shown])
        # Sheep that are fetched one by one diffuse, and their headings would only flicker.
        motions = self.projection.of(state.sheep_velocities[shown]) * (scene.ties is None)
        least = 1.8 if scene.is_in_the_air else 2.4
        radius = min(max(scene.sheep_radius, least * self.pixel), 5.5 * self.pixel)
        self._draw_animals(places, motions, radius * SHEEP_OUTLINE, "sheep", opacity)
        for flags, colour, _ in scene.marked:
            marked = flags[frame, shown]
            rings = places[marked, None] + (1.9 * radius + 3 * self.pixel) * RESTING_OUTLINE
            self.strokes.append(Stroke(rings, None, colour, 2, opacity=opacity))
            outline = radius * SHEEP_OUTLINE
            self._draw_animals(places[marked], motions[marked], outline, colour, opacity)
        if scene.ties is not None:
            dogs = self.projection.of(state.dog_positions)
            for dog, colour in enumerate(scene.dog_colours(0)):
                tied = places[scene.ties[frame, shown] == dog, None]
                ties = np.hstack([tied, np.full_like(tied, dogs[dog])])
                self.strokes.append(Stroke(ties, None, colour, 2, opacity=opacity))
                discs = tied + 1.4 * radius * RESTING_OUTLINE
                self.strokes.append(Stroke(discs, colour, opacity=opacity))

    def draw_dogs(
        self, frame: int, policy: int, actions: Floats | None = None, opacity: float = 1.0
    ) -> None:
        """With arrows for actions or robots' headings. One out of view is hollow, at the edge."""
        state, size = self.scene.states[frame], _DOG_PIXELS * self.pixel
        places = self.projection.of(state.dog_positions)
        headings = self.scene.dog_headings(frame, self.projection)
        arrows = 0 * places if actions is None else self.projection.of(self.scene.arrows(actions))
        arrows = 0.4 * headings if self.scene.config.dogs.is_robot else arrows
        low, high = self.view.border()[[0, 2]] + size * np.array([1 + 1j, -1 - 1j])
        within = places.real.clip(low.real, high.real) + 1j * places.imag.clip(low.imag, high.imag)
        for dog, colour in enumerate(self.scene.dog_colours(policy)):
            body, arrow = within[dog, None, None] + size * headings[dog] * DOG_OUTLINE, arrows[dog]
            if abs(within[dog] - places[dog]) > size:
                self.strokes.append(Stroke(body, None, colour, opacity=opacity))
                continue
            if arrow:
                direction = arrow / abs(arrow)
                tip = within[dog] + size * (2.3 * direction + 2.5 * arrow)
                line = np.append(within[dog], tip + self.pixel * direction * _ARROW_HEAD)
                self.strokes.append(Stroke(line[None], "sheep", "sheep"))
            self.strokes.append(Stroke(body, colour, opacity=opacity))

    def to_pixels(self, points: Any) -> Any:
        """From the top left corner, with y downwards."""
        return np.conj(points - self.view.centre) / self.pixel + complex(*self.size) / 2

    def svg_path(self, lines: Complexes) -> str:
        return "".join(
            "M" + " ".join(f"{point.real:g},{point.imag:g}" for point, _ in itertools.groupby(line))
            for line in self.to_pixels(lines).round(1)
        )

    def _draw_shapes(self, shapes: Iterable[Shape]) -> None:
        self.strokes += [
            Stroke(shape.outline()[None], shape.fill, shape.stroke, shape.weight, shape.dashed)
            for shape in shapes
        ]

    def _draw_animals(
        self, places: Complexes, motions: Complexes, outline: Complexes, colour: str, opacity: float
    ) -> None:
        moving = motions != 0
        turned = places[moving, None] + np.exp(1j * np.angle(motions[moving, None])) * outline
        resting = places[~moving, None] + abs(outline).max() * RESTING_OUTLINE
        self.strokes += [Stroke(bodies, colour, opacity=opacity) for bodies in (turned, resting)]
