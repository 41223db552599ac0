"""Episodes side by side and in step, as a looping GIF or an MP4."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PIL import Image, ImageColor

from herding_env.drawing import recordings, single_sheep
from herding_env.drawing.frames import Painter, readout
from herding_env.drawing.gif import write_gif
from herding_env.drawing.mp4 import write_mp4
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import ASPECT, Viewport, evenly
from herding_env.errors import InputError
from herding_env.recording.storage import PathLike, replacing
from herding_env.recording.trajectory import Trajectory

_FRAME_MILLISECONDS = 50
_PAUSE_MILLISECONDS = 1200
_VIDEO_FPS = 30
_GUTTER = 2
_TITLE_PIXELS = 24
_DOG_TRAIL_STEPS = 40
_MAX_TRAIL_POINTS = 2000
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
    count, frames = _frames(trajectories, width, seconds, 1000 / _FRAME_MILLISECONDS, follow)
    durations = [_FRAME_MILLISECONDS] * (count - 1) + [_PAUSE_MILLISECONDS]
    with replacing(path) as file:
        write_gif(file, zip(frames, durations, strict=True), _colours(trajectories))


def save_mp4(
    trajectories: Sequence[Trajectory],
    path: PathLike,
    *,
    width: int = 440,
    seconds: float = 10.0,
    follow: bool = False,
) -> None:
    """Writes an H.264 video at 30 frames a second. The arguments are those of `save_gif`."""
    _, frames = _frames(trajectories, width, seconds, _VIDEO_FPS, follow)
    with replacing(path) as file:
        write_mp4(file, frames, _VIDEO_FPS)


def _frames(
    trajectories: Sequence[Trajectory], width: int, seconds: float, fps: float, follow: bool
) -> tuple[int, Iterator[Image.Image]]:
    """How many there are, and each as it is asked for."""
    recordings.check_count(trajectories)
    if not (160 <= width <= 2000 and 0.1 <= seconds <= 120):
        raise InputError(
            f"width must be 160 to 2000 and seconds 0.1 to 120, got {width} and {seconds:g}"
        )
    start = min(run.states.time[0] for run in trajectories)
    end = max(run.states.time[-1] for run in trajectories)
    count = round(seconds * fps)
    size = width, round(width / ASPECT) + _TITLE_PIXELS
    if count * len(trajectories) * math.prod(size) > _MAX_PIXELS:
        raise InputError(f"it would have over {_MAX_PIXELS:,} pixels; lower width or seconds")
    views = recordings.views_of(trajectories)
    panels = [
        _panel(run, views[index], size, index, follow) for index, run in enumerate(trajectories)
    ]
    times = np.linspace(start, end, count)
    return count, (_tile([panel(time) for panel in panels]) for time in times)


def _panel(
    run: Trajectory, view: Viewport, size: tuple[int, int], policy: int, follow: bool
) -> Callable[[float], Image.Image]:
    """A function that draws the recorded state nearest to a time."""
    config, times = run.config, run.states.time

    @functools.lru_cache(1)
    def painter(view: Viewport) -> Painter:
        headroom = _TITLE_PIXELS * view.width / size[0]
        view = view._replace(centre=view.centre + 0.5j * headroom, height=view.height + headroom)
        return Painter(config, view, run.states.target[0], size, policy, supersampling=3)

    width = recordings.follow_width(run, view) if follow else view.width
    radius, dogs = recordings.sheep_radius_of(run), run.states.dog_positions.swapaxes(0, 1)
    centres = recordings.centres_of(run)
    actions = recordings.actions_at(run, np.arange(len(times)))

    def draw(time: float) -> Image.Image:
        frame = int(abs(times - time).argmin())
        close = recordings.view_round(centres[frame], width)
        recent = slice(max(0, frame - _DOG_TRAIL_STEPS), frame + 1)
        # In the air, an old path would cross the flock in the picture but not in space.
        trail = centres[evenly(frame + 1, _MAX_TRAIL_POINTS) if config.dimensions == 2 else recent]
        return painter(close if width < view.width else view).frame(
            run.states[frame],
            actions[frame],
            radius,
            title=recordings.name_of(run),
            readout=readout(config, times[frame], run.measures[frame]),
            centre_trail=None if config.terrain.torus else trail,
            dog_trails=dogs[:, recent],
        )

    return draw


def _tile(panels: list[Image.Image]) -> Image.Image:
    columns = recordings.columns_for(len(panels))
    width, height = (side + _GUTTER for side in panels[0].size)
    size = columns * width - _GUTTER, math.ceil(len(panels) / columns) * height - _GUTTER
    sheet = Image.new("RGB", size, LIGHT.rule)
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % columns * width, index // columns * height))
    return sheet


def _colours(runs: Sequence[Trajectory]) -> bytes:
    """Each ink in a few strengths. One short table for all frames keeps the file small."""
    fetching = any(single_sheep.shows_fetching(run.config) for run in runs)
    hues = max(len(runs), single_sheep.DOG_COLOURS * fetching)
    inks = [LIGHT.sheep, LIGHT.target, *LIGHT.policies[:hues]]
    inks += [LIGHT.odd] * any(run.config.variation.ranges() for run in runs)
    ground = np.array(ImageColor.getrgb(LIGHT.ground))
    shades = [np.linspace(ground, ImageColor.getrgb(ink), 7)[1:] for ink in inks]
    flat = [LIGHT.ground, LIGHT.pen, LIGHT.rock, LIGHT.wall, LIGHT.muted, LIGHT.rule]
    table = np.concatenate([list(map(ImageColor.getrgb, flat)), *shades])
    return bytes(table.round().astype(np.uint8))
