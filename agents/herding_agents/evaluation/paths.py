"""Sample paths: where each policy takes the flock from the benchmark's first starts."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from herding_agents.evaluation.summary import Benchmark
from herding_env.arrays import Floats
from herding_env.drawing import figures
from herding_env.drawing.field import Field
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Scene, evenly, view_from_above
from herding_env.drawing.shapes import Shape
from herding_env.drawing.views import PLANE, Viewport, round_length

SAMPLES = 8
_BEADS = 15
_MAX_POINTS = 1000
_MAX_DOGS = 12
_MAP_PIXELS = 380


class PathMaps(NamedTuple):
    title: str
    fields: list[tuple[str, Field]]
    """Each method's name and map."""
    shapes: list[Shape]
    starts: int
    bead_interval: float
    """Beads mark the centres at equal intervals of time, which shows their speed."""


def sample_paths(benchmark: Benchmark) -> PathMaps:
    rollouts = [method.rollouts[0] for method in benchmark.methods]
    # Episodes that each have their own walls cannot share a map.
    starts = 1 if benchmark.config.terrain.layout else min(SAMPLES, len(rollouts[0].seeds))
    longest = max(rollout.lengths[:starts].max() for rollout in rollouts)
    bead_steps = math.ceil(round_length(longest / _BEADS))
    firsts, borders = [], []
    centres: list[list[Floats]] = []
    for rollout in rollouts:
        centres.append([])
        for episode in range(starts):
            frames = rollout.trajectory(episode).frames
            centres[-1].append(frames.measures["centre"].copy())
            firsts += [Scene(frames)] if not episode else []
            # A flock that is lost may go anywhere, so for the most part starts decide the view.
            is_whole = not episode and frames.measures["is_penned"][-1]
            borders.append(view_from_above([Scene(frames if is_whole else frames[:1])], 0).border())
    view = Viewport.around(np.concatenate(borders), 0.03).widened_to(1)
    fields = [
        (method.name, _draw(firsts[index], centres[index], view, index, bead_steps))
        for index, method in enumerate(benchmark.methods)
    ]
    title = f"{benchmark.config.scenario}: the first " + (
        f"{starts} starts" if starts > 1 else "start"
    )
    interval = bead_steps * benchmark.config.engine.control_period
    return PathMaps(title, fields, firsts[0].shapes(PLANE), starts, interval)


def _draw(
    first: Scene, centres: list[Floats], view: Viewport, policy: int, bead_steps: int
) -> Field:
    """Dogs are drawn for the `first` episode alone, as more would hide the rest."""
    field, colour = Field(first, PLANE, view, _MAP_PIXELS), f"policy{policy % len(LIGHT.policies)}"
    field.draw_ground(-1)
    for path in first.states.dog_positions.swapaxes(0, 1)[:_MAX_DOGS]:
        field.draw_path(path[evenly(len(path), _MAX_POINTS)], "muted", 0.7, 0.5)
    for path in centres:
        field.draw_path(path[evenly(len(path), _MAX_POINTS)], colour, 1.4)
        field.draw_dots(path[bead_steps::bead_steps], colour, 2.6)
        field.draw_dots(path[:1], colour, 6)
    return field


def paths_figure(maps: PathMaps) -> Figure:
    columns = min(len(maps.fields), 4)
    rows = math.ceil(len(maps.fields) / columns)
    side = 6 if columns < 3 else 4
    figure = figures.new_figure(maps.title, side * columns, (side + 0.3) * rows + 0.8)
    for index, (name, field) in enumerate(maps.fields):
        figures.show_field(figure.add_subplot(rows, columns, index + 1), field, name, index)
    label = f"flock's centre, with a bead every {maps.bead_interval:g} time units"
    marks = [
        Line2D([], [], color=LIGHT.ink, marker="o", markersize=3, label=label),
        Line2D([], [], color=LIGHT.muted, linewidth=0.6, label="dog, in the first episode"),
    ]
    figures.add_legend(figure, marks + figures.shape_marks(maps.shapes))
    return figure
