"""A still picture of whole episodes: a map of each, and their curves."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from herding_env.arrays import as_complex, as_pairs
from herding_env.drawing import figures, recordings, scene, single_sheep
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Projection, Viewport
from herding_env.recording.trajectory import Trajectory
from herding_env.state import State

_MAX_SNAPSHOTS = 4
_MAX_PATH_POINTS = 20_000
_THE_END = [-1]


def poster(trajectories: Sequence[Trajectory]) -> Figure:
    """A figure of up to 12 `trajectories`: a map of each, and two curves against time.

    A map shows the paths, and the flock at a few moments. A flock in three dimensions is shown
    from above and from the side and, if it has the poster to itself, also close up at the end.
    """
    recordings.check_count(trajectories)
    count, title = len(trajectories), recordings.title_of(trajectories)
    has_close_up = count == 1 and trajectories[0].config.dimensions == 3
    if count == 1 and not has_close_up:
        figure = figures.new_figure(title, 11, 6.3)
        grid = figure.add_gridspec(2, 2, width_ratios=[1.9, 1])
        maps, charts = [grid[:, 0]], [grid[0, 1], grid[1, 1]]
    else:
        count += has_close_up
        columns = recordings.columns_for(count)
        rows, height = math.ceil(count / columns), 11.5 / columns / scene.ASPECT + 0.4
        figure = figures.new_figure(title, 12, rows * height + 3.4)
        grid = figure.add_gridspec(2, height_ratios=[rows * height, 2])
        above, below = grid[0].subgridspec(rows, columns), grid[1].subgridspec(1, 2)
        maps, charts = [above[index] for index in range(count)], [below[0], below[1]]
    for index, view in enumerate(recordings.views_of(trajectories)):
        run = trajectories[index]
        _draw_maps(figure, maps[index], run, view, LIGHT.policy(index), _snapshots(run, view))
    if has_close_up:
        width = recordings.follow_width(run, view)
        close = recordings.view_round(recordings.centres_of(run)[-1], width)
        _draw_maps(figure, maps[1], run, close, LIGHT.policy(0), _THE_END, "At the end")
    curves = [recordings.curves_of(run) for run in trajectories]
    titles = recordings.curve_titles(trajectories)
    for place, name in zip(charts, titles, strict=False):
        axes = figure.add_subplot(place)
        figures.style_chart(axes, titles[name], "Time")
        for index, (run, own) in enumerate(zip(trajectories, curves, strict=True)):
            if name in own:
                axes.plot(run.states.time, own[name], color=LIGHT.policy(index), linewidth=1.6)
        bottom = 0 if axes.dataLim.ymin >= 0 else None
        axes.set_ylim(bottom, 1.02 if name == "polarisation" else None)
        axes.margins(x=0)
    figures.add_legend(figure, _key(trajectories[0]))
    return figure


def _key(run: Trajectory) -> list[Line2D]:
    marks = [Line2D([], [], color=LIGHT.sheep, marker=">", linestyle="", label="flock")]
    if not run.config.terrain.torus:
        marks.append(Line2D([], [], color=LIGHT.sheep, label="path of its centre"))
    if single_sheep.is_odd(run.config, np.array([0])):
        label = single_sheep.odd_label(run.config)
        marks.append(Line2D([], [], color=LIGHT.odd, marker=">", linestyle="", label=label))
    if run.config.dogs.count:
        dog = LIGHT.policy(0)
        marks.append(Line2D([], [], color=dog, marker="D", linewidth=0.8, label="dog and its path"))
    shapes = scene.target_shapes(run.config) + scene.scenery(run.config, run.states.target[0])
    return marks + figures.shape_marks(shapes)


def _draw_maps(
    figure: Figure,
    place: SubplotSpec,
    run: Trajectory,
    whole: Viewport,
    colour: str,
    frames: list[int],
    title: str = "",
) -> None:
    """A map for each projection, with the animals as they are in these `frames`."""
    config, title = run.config, title or recordings.name_of(run)
    shapes, projections = (
        scene.backdrop(config, whole, *run.states.target[[0, -1]]),
        scene.projections(config),
    )
    shares = [projection.share for projection in projections]
    places = place.subgridspec(len(shares), 1, height_ratios=shares, hspace=0)
    for index, projection in enumerate(projections):
        axes, view = figure.add_subplot(places[index]), projection.of_view(whole)
        figures.style_map(
            axes, title * (not index), colour, view, projection.of_shapes(shapes, config)
        )
        if frames != _THE_END:  # Close up, the paths of other moments would only confuse.
            _draw_paths(axes, run, projection, colour)
        for frame in frames:
            state = projection.of_state(run.states[frame])
            _draw_animals(axes, run, state, view, colour, 1.0 if frame == frames[-1] else 0.45)
            if not index:
                _label_time(axes, run, frame, view)
        if projection.label:
            corner = (1, 1), (-6, -12), "axes fraction", "offset points"
            axes.annotate(projection.label, *corner, ha="right", size=9, color=LIGHT.muted)
    if config.flock.size > scene.MAX_SHEEP:
        note = f"{scene.MAX_SHEEP:,} of {config.flock.size:,} animals drawn"
        axes.text(0.02, 0.025, note, transform=axes.transAxes, color=LIGHT.muted, size=9)


def _draw_paths(axes: Axes, run: Trajectory, projection: Projection, colour: str) -> None:
    kept, torus = scene.evenly(len(run.states.time), _MAX_PATH_POINTS), run.config.terrain.torus
    for path in as_complex(projection.of(run.states.dog_positions[kept])).T:
        lines = map(as_pairs, scene.stretches(path, torus))
        axes.add_collection(LineCollection(list(lines), color=colour, linewidth=0.8, alpha=0.55))
    if not torus:
        centres = projection.of(recordings.centres_of(run)[kept])
        axes.plot(*centres.T, color=LIGHT.sheep, linewidth=1.3)


def _snapshots(run: Trajectory, view: Viewport) -> list[int]:
    """The last frame, and earlier ones in which the flock is clear of all others chosen."""
    centres, radii = run.measures["centre"], run.measures["farthest"]
    frames = [len(centres) - 1]
    gap = np.ptp(centres.real) / _MAX_SNAPSHOTS, np.ptp(centres.imag) / _MAX_SNAPSHOTS
    least = max(math.hypot(*gap), view.width / 12)
    while len(frames) < _MAX_SNAPSHOTS and not run.config.terrain.torus:
        distances = abs(centres[:, None] - centres[frames])
        clear = (distances > np.maximum(radii[:, None] + radii[frames], least)).all(axis=1)
        if not clear.any():
            break
        frames.append(int(clear.argmax()))
    return sorted(frames)


def _draw_animals(
    axes: Axes, run: Trajectory, state: State, view: Viewport, colour: str, opacity: float
) -> None:
    shown = scene.sample(run.config.flock.size)
    radius = np.clip(recordings.sheep_radius_of(run), view.width / 350, view.width / 80)
    sheep = state.sheep_positions[shown], state.sheep_velocities[shown]
    odd = shown[single_sheep.is_odd(run.config, shown)]
    odd_sheep = state.sheep_positions[odd], state.sheep_velocities[odd]
    dogs = state.dog_positions, state.dog_velocities
    for (positions, velocities), outline, fill in [
        (sheep, radius * scene.SHEEP_OUTLINE, LIGHT.sheep),
        (odd_sheep, 1.5 * radius * scene.SHEEP_OUTLINE, LIGHT.odd),
        (dogs, view.width / 75 * scene.DOG_OUTLINE, colour),
    ]:
        for corners in scene.silhouettes(positions, velocities, outline):
            polygons = list(as_pairs(corners))
            axes.add_collection(PolyCollection(polygons, fc=fill, lw=0, alpha=opacity, zorder=3))


def _label_time(axes: Axes, run: Trajectory, frame: int, view: Viewport) -> None:
    """Above the flock or, if it travels up or down the picture, beside it."""
    centres, sheep = run.measures["centre"], run.states.sheep_positions[frame]
    right, top = sheep.max(axis=0)[:2]
    if run.config.terrain.torus:
        place = view.border()[3] + 0.01 * view.width - 0.04j * view.height
    elif np.ptp(centres.imag) > np.ptp(centres.real):
        place = complex(right + 0.015 * view.width, centres[frame].imag)
    else:
        place = complex(centres[frame].real - 0.035 * view.width, top + 0.04 * view.height)
    backing = {"facecolor": LIGHT.ground, "alpha": 0.8, "linewidth": 0, "pad": 1.5}
    text = f"t = {run.states.time[frame]:.6g}"
    axes.text(place.real, place.imag, text, va="center", size=9, color=LIGHT.ink, bbox=backing)
