"""Video frames, drawn with Pillow alone: quick, and with no need of a display."""

import functools
import math
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from herding_env.arrays import Complexes, Floats, as_complex
from herding_env.config import Config
from herding_env.drawing import scene, single_sheep
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Projection, Shape, Viewport
from herding_env.state import State

_DOG_PIXELS = 7
_ARROW_HEAD = np.array([0, -5.5 + 3j, -5.5 - 3j])
_PADDING = 16


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def _glyph(letter: str, size: int) -> tuple[Image.Image, float]:
    mask = Image.new("L", (2 * size, 2 * size))
    ImageDraw.Draw(mask).text((1, 0), letter, 255, _font(size))
    return mask, _font(size).getlength(letter)


def _write(image: Image.Image, text: str, top: int, size: int, colour: str) -> None:
    """Pastes kept letters, as setting the text anew would be a fifth of a frame's cost."""
    left, ink = float(_PADDING), ImageColor.getrgb(colour)
    for letter in text:
        mask, advance = _glyph(letter, size)
        image.paste(ink, (round(left), top), mask)
        left += advance


@functools.cache
def _faded(colour: str, strength: float) -> tuple[int, ...]:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(LIGHT.ground), strict=True)
    return tuple(round(ground + strength * (own - ground)) for own, ground in pairs)


class Painter:
    """Draws states of one episode, all in one viewport, and in three dimensions from two sides.

    Args:
        config: The episode's config.
        view: The part of the plane to show. It is widened to the shape of the frame.
        first_target: Where the target's route starts.
        size: The width and height of a frame, in pixels.
        policy: The index of the dogs' colour in the palette.
        supersampling: Pillow does not smooth edges, so a frame is drawn this many times larger,
            and then reduced.
    """

    def __init__(
        self,
        config: Config,
        view: Viewport,
        first_target: Floats,
        size: tuple[int, int],
        policy: int = 0,
        supersampling: int = 2,
    ) -> None:
        self.view = view.widened_to(size[0] / size[1])
        self._colour, self._panes, top = LIGHT.policy(policy), [], 0
        for projection in scene.projections(config):
            height = min(math.ceil(projection.share * size[1]), size[1] - top)
            view = projection.of_view(self.view)
            look = (size[0], height), self._colour, supersampling
            self._panes.append(_Pane(config, projection, view, first_target, *look))
            top += height

    def shows(self, points: Floats) -> bool:
        """Whether all of these `points`, (..., dimensions), are in the picture."""
        return all(pane.view.holds(pane.project(points)).all() for pane in self._panes)

    def frame(
        self,
        state: State,
        actions: Floats,
        sheep_radius: float,
        *,
        title: str = "",
        readout: str = "",
        centre_trail: Floats | None = None,
        dog_trails: Floats | None = None,
    ) -> Image.Image:
        """One picture of `state`.

        Args:
            state: One env's state.
            actions: Each dog's action, at most 1 long, which is drawn as an arrow.
            sheep_radius: How large to draw a sheep, in model units.
            title: The text at the top.
            readout: The text at the bottom.
            centre_trail: The path of the flock's centre so far, (steps, dimensions).
            dog_trails: Each dog's recent path, (dogs, steps, dimensions).
        """
        things = state, actions, sheep_radius, centre_trail, dog_trails
        image, *below = (pane.draw(*things) for pane in self._panes)
        if below:
            image = Image.fromarray(np.vstack([np.asarray(own) for own in (image, *below)]))
        _write(image, scene.elide(title), _PADDING - 4, 17, self._colour)
        _write(image, readout, image.height - _PADDING - 13, 13, LIGHT.muted)
        return image


class _Pane:
    """The part of a frame that one projection fills."""

    def __init__(
        self,
        config: Config,
        projection: Projection,
        view: Viewport,
        first_target: Floats,
        size: tuple[int, int],
        colour: str,
        zoom: int,
    ) -> None:
        self.view, self._config, self._projection, self._zoom = view, config, projection, zoom
        self._size = complex(*size) * zoom
        self._scale = self._size.real / self.view.width
        self._shown = scene.sample(config.flock.size)
        self._is_odd = single_sheep.is_odd(config, self._shown)
        self._shows_fetching = single_sheep.shows_fetching(config)
        self._dog_colours = [
            LIGHT.policy(dog % single_sheep.DOG_COLOURS) if self._shows_fetching else colour
            for dog in range(config.dogs.count)
        ]
        self._target_shapes = projection.of_shapes(scene.target_shapes(config), config)
        self._ground = Image.new("RGB", (size[0] * zoom, size[1] * zoom), LIGHT.ground)
        draw = ImageDraw.Draw(self._ground)
        inset_map = scene.inset_map(config, first_target, self.view)
        for shape in projection.of_shapes(scene.scenery(config, first_target), config) + inset_map:
            self._draw_shape(draw, shape, 0j)
        if projection == scene.PLANE:
            self._draw_scale(draw)

    def project(self, points: Floats) -> Complexes:
        return as_complex(self._projection.of(points))

    def draw(
        self,
        state: State,
        actions: Floats,
        sheep_radius: float,
        centre_trail: Floats | None,
        dog_trails: Floats | None,
    ) -> Image.Image:
        image, state = self._ground.copy(), self._projection.of_state(state)
        draw = ImageDraw.Draw(image)
        for shape in self._target_shapes:
            self._draw_shape(draw, shape, complex(*state.target))
        if dog_trails is not None:
            for trail, colour in zip(self.project(dog_trails), self._dog_colours, strict=True):
                self._draw_trail(draw, trail, _faded(colour, 0.45))
        if centre_trail is not None and not self._shows_fetching:
            self._draw_trail(draw, self.project(centre_trail), _faded(LIGHT.sheep, 0.5))
        self._draw_sheep(draw, state, sheep_radius)
        self._draw_dogs(draw, state, actions)
        if self._projection.label:
            self._draw_label(draw)
        return image.reduce(self._zoom)

    def _draw_label(self, draw: ImageDraw.ImageDraw) -> None:
        zoom, corner = self._zoom, (self._size.real - _PADDING * self._zoom, 8 * self._zoom)
        draw.text(corner, self._projection.label, LIGHT.muted, _font(11 * zoom), "ra")
        if self._projection == scene.SIDE:
            draw.line([0, 0, self._size.real, 0], LIGHT.wall, zoom)
            self._draw_scale(draw)

    def _pixels(self, points: Complexes) -> Complexes:
        return np.asarray((points - self.view.centre).conj() * self._scale + self._size / 2)

    def _flat(self, points: Complexes) -> Any:
        """Pixel coordinates as Pillow takes them, which is within the range of a C int."""
        return self._pixels(points).view(np.float64).clip(-1e6, 1e6).tolist()

    def _draw_shape(self, draw: ImageDraw.ImageDraw, shape: Shape, origin: complex) -> None:
        points = self._flat(shape.outline() + origin)
        if shape.fill:
            draw.polygon(points, getattr(LIGHT, shape.fill))
        if shape.stroke:
            colour = _faded(getattr(LIGHT, shape.stroke), 0.45 if shape.dashed else 1)
            draw.line(points, colour, round(shape.weight * self._zoom))

    def _draw_scale(self, draw: ImageDraw.ImageDraw) -> None:
        length = scene.round_length(self.view.width / 6)
        zoom, font = self._zoom, _font(11 * self._zoom)
        right, level = self._size.real - _PADDING * zoom, self._size.imag - _PADDING * zoom
        draw.line([right - length * self._scale, level, right, level], LIGHT.muted, zoom)
        draw.text((right, level - 4 * zoom), f"{length:g}", LIGHT.muted, font, "rs")
        if len(self._shown) < self._config.flock.size:
            note = f"{len(self._shown):,} of {self._config.flock.size:,} drawn"
            draw.text((right, level - 20 * zoom), note, LIGHT.muted, font, "rs")

    def _draw_trail(
        self, draw: ImageDraw.ImageDraw, path: Complexes, colour: tuple[int, ...]
    ) -> None:
        for stretch in scene.stretches(path, self._config.terrain.torus):
            if len(stretch) > 1:
                draw.line(self._flat(stretch), colour, round(1.4 * self._zoom))

    def _draw_sheep(self, draw: ImageDraw.ImageDraw, state: State, radius: float) -> None:
        least = 2 if self._projection == scene.PLANE else 1.3  # Birds hide each other.
        radius = min(max(radius * self._scale, least * self._zoom), 5.5 * self._zoom)
        positions = state.sheep_positions[self._shown]
        velocities = state.sheep_velocities[self._shown] * (not self._shows_fetching)
        outline, colour = radius / self._scale * scene.SHEEP_OUTLINE, _faded(LIGHT.sheep, 1)
        for corners in scene.silhouettes(positions, velocities, outline):
            for polygon in self._flat(corners):
                draw.polygon(polygon, colour)
        for x, y in self._flat(as_complex(positions[self._is_odd, None])):
            ring = 1.3 * radius + 2 * self._zoom
            draw.ellipse([x - ring, y - ring, x + ring, y + ring], None, LIGHT.odd, 2 * self._zoom)
        if self._shows_fetching:
            self._draw_fetching(draw, state, radius)

    def _draw_fetching(self, draw: ImageDraw.ImageDraw, state: State, size: float) -> None:
        """A sheep that is being fetched takes its dog's colour, and is tied to it by a line."""
        dogs = single_sheep.fetchers(self._config, state, self._shown)
        for sheep, dog in zip(self._shown[dogs >= 0], dogs[dogs >= 0], strict=True):
            ends = as_complex([state.sheep_positions[sheep], state.dog_positions[dog]])
            x, y, *_ = line = self._flat(ends)
            draw.line(line, self._dog_colours[dog], 2 * self._zoom)
            draw.ellipse([x - size, y - size, x + size, y + size], self._dog_colours[dog])

    def _draw_dogs(self, draw: ImageDraw.ImageDraw, state: State, actions: Floats) -> None:
        """A dog out of view is drawn hollow at the edge."""
        size = _DOG_PIXELS * self._zoom
        places = self._pixels(as_complex(state.dog_positions))
        headings = np.exp(-1j * np.angle(as_complex(state.dog_velocities)))
        arrows = self.project(scene.action_arrows(self._config, actions)).conj()
        dogs = zip(places, headings, arrows, self._dog_colours, strict=True)
        for place, heading, arrow, colour in dogs:
            x = min(max(place.real, size), self._size.real - size)
            y = min(max(place.imag, size), self._size.imag - size)
            body = (x + 1j * y + size * heading * scene.DOG_OUTLINE).view(np.float64).tolist()
            if abs(x + 1j * y - place) > size:
                draw.line(body + body[:2], colour, self._zoom)
                continue
            if arrow and not self._shows_fetching:
                direction = arrow / abs(arrow)
                tip = x + 1j * y + size * (2.3 * direction + 2.5 * arrow)
                head = tip + self._zoom * direction * _ARROW_HEAD
                draw.line([x, y, tip.real, tip.imag], LIGHT.sheep, self._zoom)
                draw.polygon(head.view(np.float64).tolist(), LIGHT.sheep)
            draw.polygon(body, colour)


def readout(config: Config, time: float, statistics: Any) -> str:
    """The line at the foot of a frame. `statistics` is one record of the flock's `STATISTICS`."""
    parts = [f"t = {time:.6g}"]
    if config.dogs.count:
        decimals = max(0, 3 - round(math.log10(config.scale.length)))
        parts.append(f"distance {statistics['distance']:.{decimals}f}")
        parts += [scene.goal_word(config)] if statistics["penned"] else []
    return "    ".join(parts)
