"""Video frames. They go straight to matplotlib's rasteriser, since a figure is far slower."""

import functools

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image, ImageColor, ImageDraw, ImageFont

from herding_env.arrays import Complexes, Floats, as_pairs
from herding_env.drawing.field import PADDING, Field, Text
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Scene, elide, evenly
from herding_env.drawing.views import Viewport

DASHES = 4, 4

_GROUND = np.array(ImageColor.getrgb(LIGHT.ground + "ff"), np.uint8).view(np.uint32)[0]
_RECENT_FRAMES = 40
_MAX_TRAIL_POINTS = 2000


def draw_frame(
    scene: Scene,
    frame: int,
    actions: Floats,
    view: Viewport,
    size: tuple[int, int],
    policy: int = 0,
    title: str = "",
    footer: str = "",
) -> Image.Image:
    """One frame of `scene`, with the paths that led to it.

    Args:
        scene: What to draw from.
        frame: The index of the frame.
        actions: Each dog's, which is drawn as an arrow.
        view: The part of the world to show. It is widened to the shape of the picture.
        size: The picture's width and height, in pixels.
        policy: The index of the dogs' colour in the palette.
        title: The text at the top.
        footer: The text at the bottom, in place of the time and the distance.
    """
    view = view.widened_to(size[0] / size[1])
    recent = slice(max(0, frame - _RECENT_FRAMES), frame + 1)
    # In the air, an old path would cross the flock in the picture but not in space.
    past = recent if scene.is_in_the_air else evenly(frame + 1, _MAX_TRAIL_POINTS)
    picture, top = Image.new("RGB", size), 0
    for projection in scene.projections:
        field = Field(scene, projection, view, size[0])
        field.draw_ground(frame)
        for dog, colour in enumerate(scene.dog_colours(policy)):
            field.draw_path(scene.states.dog_positions[recent, dog], colour, 1.4, 0.45)
        if scene.ties is None and not scene.config.terrain.torus:
            field.draw_path(scene.centres[past], "sheep", 1.4, 0.5)
        field.draw_sheep(frame)
        field.draw_dogs(frame, policy, actions)
        bottom_left, *_, top_left, _ = field.view.border() + PADDING * field.pixel
        if not top:
            place = top_left - 21j * field.pixel
            field.texts.append(Text(elide(title), place, "left", f"policy{policy}", 17))
        if projection == scene.projections[-1]:
            place = bottom_left + 21j * field.pixel
            field.texts.append(Text(footer or scene.readout(frame), place, "left", size=13))
        pane = _rasterise(field)
        picture.paste(pane, (0, top))
        top += pane.height
    return picture


def path_of(lines: Complexes) -> Path:
    """(lines, points) as one of matplotlib's paths."""
    codes = np.full(lines.shape, Path.LINETO)
    codes[:, 0] = Path.MOVETO
    return Path(as_pairs(lines.ravel()), codes.ravel())


def _rasterise(field: Field) -> Image.Image:
    (width, height), centre = field.size, field.view.centre
    canvas = RendererAgg(width, height, dpi=72)
    to_pixels = Affine2D().translate(-centre.real, -centre.imag).scale(1 / field.pixel)
    to_pixels.translate(width / 2, height / 2)
    np.asarray(canvas.buffer_rgba()).view(np.uint32).fill(_GROUND)
    for stroke in field.strokes:
        if stroke.lines.size:
            pen = canvas.new_gc()
            pen.set_foreground(to_rgba(LIGHT[stroke.stroke or "ink"], stroke.opacity))
            pen.set_linewidth(stroke.weight if stroke.stroke else 0)
            pen.set_snap(stroke.lines.shape[1] == 2)  # Fences stay crisp, and birds in shape.
            pen.set_dashes(0, DASHES if stroke.dashed else None)
            fill = stroke.fill and to_rgba(LIGHT[stroke.fill], stroke.opacity)
            canvas.draw_path(pen, path_of(stroke.lines), to_pixels, fill)
    picture = Image.frombytes("RGB", field.size, canvas.buffer_rgba(), "raw", "RGBX")
    for text, place, side, colour, size in field.texts:
        glyphs, start = [_glyph(letter, size) for letter in text], field.to_pixels(place)
        start -= sum(advance for _, advance in glyphs) * (side == "right") + 1 + size * 1j
        for mask, advance in glyphs:
            picture.paste(LIGHT[colour], (round(start.real), round(start.imag)), mask)
            start += advance
    return picture


@functools.cache
def _glyph(letter: str, size: int) -> tuple[Image.Image, float]:
    """A letter's mask and width. Setting each text anew would be much of a frame's cost."""
    mask, font = Image.new("L", (2 * size, 2 * size)), ImageFont.load_default(size)
    ImageDraw.Draw(mask).text((1, size), letter, 255, font, "lm")
    return mask, font.getlength(letter)
