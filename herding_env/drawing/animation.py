"""Episodes side by side and in step, as a looping GIF or an MP4."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageColor

from herding_env.drawing import recordings
from herding_env.drawing.frames import draw_frame
from herding_env.drawing.gif import write_gif
from herding_env.drawing.mp4 import write_mp4
from herding_env.drawing.outcome import outcome_of
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Scene
from herding_env.drawing.views import ASPECT, Viewport
from herding_env.errors import InputError
from herding_env.recording.storage import PathLike, replacing
from herding_env.recording.trajectory import Trajectory

_FRAME_MILLISECONDS = 50
_PAUSE_MILLISECONDS = 1200
_VIDEO_FPS = 30
_GUTTER = 2
_TITLE_PIXELS = 24
_MAX_PIXELS = 1_000_000_000


def save_gif(
    trajectories: Sequence[Trajectory],
    path: PathLike,
    *,
    width: int = 440,
    seconds: float = 10.0,
    follow: bool = False,
) -> None:
    """Writes a GIF of the episodes as it draws them, so a long one needs no more memory.

    Args:
        trajectories: Up to 12 episodes, each of which gets a panel.
        path: The file to write.
        width: The width of each panel, in pixels.
        seconds: How long the GIF plays, before it pauses and loops.
        follow: Whether to show a close view that travels with the flock.
    """
    film = _Film(trajectories, width, seconds, 1000 / _FRAME_MILLISECONDS, follow)
    durations = [_FRAME_MILLISECONDS] * (len(film.times) - 1) + [_PAUSE_MILLISECONDS]
    with replacing(path) as file:
        write_gif(file, zip(film.frames(), durations, strict=True), film.colours())


def save_mp4(
    trajectories: Sequence[Trajectory],
    path: PathLike,
    *,
    width: int = 440,
    seconds: float = 10.0,
    follow: bool = False,
) -> None:
    """Writes an H.264 video at 30 frames a second. The arguments are those of `save_gif`."""
    film = _Film(trajectories, width, seconds, _VIDEO_FPS, follow)
    with replacing(path) as file:
        write_mp4(file, film.frames(), _VIDEO_FPS)


class _Film:
    """A panel for each episode, which shows the recorded state nearest to each of `times`."""

    def __init__(
        self, runs: Sequence[Trajectory], width: int, seconds: float, fps: float, follow: bool
    ) -> None:
        if not (160 <= width <= 2000 and 0.1 <= seconds <= 120):
            raise InputError(
                f"width must be 160 to 2000 and seconds 0.1 to 120, got {width} and {seconds:g}"
            )
        count, self._size = round(seconds * fps), (width, round(width / ASPECT) + _TITLE_PIXELS)
        if count * len(runs) * math.prod(self._size) > _MAX_PIXELS:
            raise InputError(f"it would have over {_MAX_PIXELS:,} pixels; lower width or seconds")
        self._runs, self._scenes, self._follows = runs, recordings.scenes_of(runs), follow
        ends = np.array([run.states.time[[0, -1]] for run in runs])
        self.times = np.linspace(ends.min(), ends.max(), count)

    def frames(self) -> Iterator[Image.Image]:
        panels = [self._panel(index, *shown) for index, shown in enumerate(self._scenes)]
        columns = recordings.columns_for(len(panels))
        width, height = (side + _GUTTER for side in self._size)
        size = columns * width - _GUTTER, math.ceil(len(panels) / columns) * height - _GUTTER
        for pictures in zip(*panels, strict=True):
            sheet = Image.new("RGB", size, LIGHT.rule)
            for index, picture in enumerate(pictures):
                sheet.paste(picture, (index % columns * width, index // columns * height))
            yield sheet

    def colours(self) -> bytes:
        """Each ink in a few strengths. One short table for all frames keeps the file small."""
        inks = ["sheep"]
        flat = ["ground", "muted", "rule"]
        for index, (scene, _) in enumerate(self._scenes):
            shapes = scene.shapes(scene.projections[0])
            inks += [f"policy{index}", *scene.dog_colours(index)]
            inks += [marked.colour for marked in scene.marked]
            inks += [shape.stroke for shape in shapes if shape.stroke]
            flat += [shape.fill for shape in shapes if shape.fill]
        solid, blended = (sorted({LIGHT[name] for name in names}) for names in (flat, inks))
        ground = ImageColor.getrgb(LIGHT.ground)
        shades = [np.linspace(ground, ImageColor.getrgb(ink), 7)[1:] for ink in blended]
        table = np.concatenate([list(map(ImageColor.getrgb, solid)), *shades])
        return bytes(table.round().astype(np.uint8))

    def _panel(self, index: int, scene: Scene, whole: Viewport) -> Iterator[Image.Image]:
        run, width = self._runs[index], scene.follow_width(whole) if self._follows else whole.width
        actions, title = recordings.next_actions(run), recordings.panel_titles(self._runs)[index]
        headroom, outcome = _TITLE_PIXELS * width / self._size[0], outcome_of(run)
        for time in self.times:
            frame = int(abs(scene.states.time - time).argmin())
            view = (
                Viewport.centred_on(scene.centres[frame], width) if width < whole.width else whole
            )
            view = view._replace(
                centre=view.centre + headroom / 2 * 1j, height=view.height + headroom
            )
            footer = outcome.text if outcome and frame == len(run.actions) else ""
            yield draw_frame(scene, frame, actions[frame], view, self._size, index, title, footer)
