"""A still picture of whole episodes: a map of each, and their curves."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from herding_env.drawing import figures, recordings
from herding_env.drawing.field import Field, Text
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Scene, evenly
from herding_env.drawing.views import ASPECT, PLANE, Viewport
from herding_env.mdp.task import task_of
from herding_env.recording.trajectory import Trajectory

_MAX_SNAPSHOTS = 4
_MAX_PATH_POINTS = 20_000
_MAP_PIXELS = 520


def poster(trajectories: Sequence[Trajectory]) -> Figure:
    """A figure of up to 12 `trajectories`: a map of each, and two curves against time.

    A map shows the paths, and the flock at a few moments. A flock in three dimensions is shown
    from above and from the side and, if it has the poster to itself, also close up at the end.
    """
    scenes, title = recordings.scenes_of(trajectories), recordings.title_of(trajectories)
    count = len(scenes)
    has_close_up = count == 1 and scenes[0][0].is_in_the_air
    if count == 1 and not has_close_up:
        figure = figures.new_figure(title, 11, 6.3)
        grid = figure.add_gridspec(2, 2, width_ratios=[1.9, 1])
        maps, charts = [grid[:, 0]], [grid[0, 1], grid[1, 1]]
    else:
        count += has_close_up
        columns = recordings.columns_for(count)
        rows, height = math.ceil(count / columns), 11.5 / columns / ASPECT + 0.4
        figure = figures.new_figure(title, 12, rows * height + 3.4)
        grid = figure.add_gridspec(2, height_ratios=[rows * height, 2])
        above, below = grid[0].subgridspec(rows, columns), grid[1].subgridspec(1, 2)
        maps, charts = [above[index] for index in range(count)], [below[0], below[1]]
    for index, (scene, view) in enumerate(scenes):
        name = recordings.panel_titles(trajectories)[index]
        _draw_map(figure, maps[index], scene, view, index, name, _snapshots(scene, view))
    if has_close_up:
        close = Viewport.centred_on(scene.centres[-1], scene.follow_width(view))
        _draw_map(figure, maps[1], scene, close, 0, "At the end", [-1], has_paths=False)
    curves = [recordings.curves_of(run) for run in trajectories]
    titles = recordings.curve_titles(trajectories)
    for place, name in zip(charts, titles, strict=False):
        axes = figure.add_subplot(place)
        figures.style_chart(axes, titles[name], "Time")
        for index, (run, values) in enumerate(zip(trajectories, curves, strict=True)):
            if name in values:
                axes.plot(run.states.time, values[name], color=LIGHT.policy(index), linewidth=1.6)
        bottom = 0 if axes.dataLim.ymin >= 0 else None
        axes.set_ylim(bottom, 1.02 if name == "polarisation" else None)
        axes.margins(x=0)
    figures.add_legend(figure, _key(scenes[0][0]))
    return figure


def _key(scene: Scene) -> list[Line2D]:
    groups = [("sheep", "flock"), *(marked[1:] for marked in scene.marked)]
    marks = [
        Line2D([], [], color=LIGHT[ink], marker=">", ls="", label=name) for ink, name in groups
    ]
    if not scene.config.terrain.torus:
        marks.append(Line2D([], [], color=LIGHT.sheep, label="path of its centre"))
    if scene.config.dogs.count:
        dog, label = LIGHT.policy(0), f"{task_of(scene.config).dog_word} and its path"
        marks.append(Line2D([], [], color=dog, marker="D", linewidth=0.8, label=label))
    return marks + figures.shape_marks(scene.shapes(PLANE))


def _draw_map(
    figure: Figure,
    place: SubplotSpec,
    scene: Scene,
    view: Viewport,
    policy: int,
    title: str,
    frames: list[int],
    has_paths: bool = True,
) -> None:
    """Axes for each projection, with the animals as they are in these `frames`."""
    shares = [projection.share for projection in scene.projections]
    places = place.subgridspec(len(shares), 1, height_ratios=shares, hspace=0)
    kept = evenly(len(scene.centres), _MAX_PATH_POINTS)
    for index, projection in enumerate(scene.projections):
        field = Field(scene, projection, view, _MAP_PIXELS)
        field.draw_ground(-1)
        for dog, colour in enumerate(scene.dog_colours(policy) * has_paths):
            field.draw_path(scene.states.dog_positions[kept, dog], colour, 0.9, 0.55)
        if has_paths and not scene.config.terrain.torus:
            field.draw_path(scene.centres[kept], "sheep", 1.4)
        for frame in frames:
            opacity = 1.0 if frame == frames[-1] else 0.45
            field.draw_sheep(frame, opacity)
            field.draw_dogs(frame, policy, opacity=opacity)
            if not index:
                field.texts.append(_time_label(scene, frame, field.view))
        figures.show_field(figure.add_subplot(places[index]), field, title * (not index), policy)


def _snapshots(scene: Scene, view: Viewport) -> list[int]:
    """The last frame, and earlier ones in which the flock is clear of all others chosen."""
    centres, radii = PLANE.of(scene.centres), scene.radii
    frames = [len(centres) - 1]
    travel = math.hypot(np.ptp(centres.real), np.ptp(centres.imag))
    least = max(travel / _MAX_SNAPSHOTS, view.width / 12)
    while len(frames) < _MAX_SNAPSHOTS and not scene.config.terrain.torus:
        distances = abs(centres[:, None] - centres[frames])
        clear = (distances > np.maximum(radii[:, None] + radii[frames], least)).all(axis=1)
        if not clear.any():
            break
        frames.append(int(clear.argmax()))
    return sorted(frames)


def _time_label(scene: Scene, frame: int, view: Viewport) -> Text:
    """Above the flock or, if it travels up or down the picture, beside it."""
    centres = PLANE.of(scene.centres)
    right, top = scene.states.sheep_positions[frame].max(axis=0)[:2]
    if scene.config.terrain.torus:
        place = view.border()[3] + 0.01 * view.width - 0.04j * view.height
    elif np.ptp(centres.imag) > np.ptp(centres.real):
        place = complex(right + 0.015 * view.width, centres[frame].imag)
    else:
        place = complex(centres[frame].real - 0.035 * view.width, top + 0.04 * view.height)
    return Text(f"t = {scene.states.time[frame]:.6g}", place, "left", "ink")
