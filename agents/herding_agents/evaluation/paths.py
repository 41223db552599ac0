"""Sample paths: where each policy takes the flock from the benchmark's first starts."""

import dataclasses
import math

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from herding_agents.evaluation.summary import Benchmark
from herding_env.arrays import Complexes, as_complex, as_pairs
from herding_env.drawing import figures, scene
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Shape, Viewport

SAMPLES = 8
_BEADS = 15
_MAX_POINTS = 1000
_MAX_DOGS = 12


@dataclasses.dataclass(frozen=True)
class Paths:
    """One policy's. A path across the edge of a torus is in several stretches."""

    name: str
    starts: Complexes
    beads: Complexes
    """Where the centres are at equal intervals of time, which shows their speed."""
    centres: list[Complexes]
    dogs: list[Complexes]
    """In the first episode alone, as more would hide the rest."""


@dataclasses.dataclass(frozen=True)
class PathMaps:
    title: str
    view: Viewport
    shapes: list[Shape]
    policies: list[Paths]
    bead_interval: float


def sample_paths(benchmark: Benchmark) -> PathMaps:
    config, policies, borders = benchmark.config, [], []
    longest = max(method.rollouts[0].lengths[:SAMPLES].max() for method in benchmark.methods)
    bead_steps = math.ceil(scene.round_length(longest / _BEADS))

    def lines(paths: list[Complexes]) -> list[Complexes]:
        thinned = (path[scene.evenly(len(path), _MAX_POINTS)] for path in paths)
        return [part for path in thinned for part in scene.stretches(path, config.terrain.torus)]

    for method in benchmark.methods:
        rollout, centres, dogs = method.rollouts[0], [], []
        for episode in range(min(SAMPLES, len(rollout.seeds))):
            run = rollout.trajectory(episode)
            centres.append(run.measures["centre"].copy())
            if not episode:
                dogs = list(as_complex(run.states.dog_positions[:, :_MAX_DOGS, :2]).T)
            # A flock that is lost may go anywhere, so for the most part starts decide the view.
            shown = run.states if not episode and rollout.penned[0, -1] else run.states[0]
            borders.append(scene.view_from_above(config, [shown], 0).border())
        starts = np.array([centre[0] for centre in centres])
        beads = np.concatenate([centre[bead_steps::bead_steps] for centre in centres])
        policies.append(Paths(method.name, starts, beads, lines(centres), lines(dogs)))
    view = Viewport.around(np.concatenate(borders), 0.03).widened_to(1)
    shapes = scene.backdrop(config, view, *run.states.target[[0, -1]])
    title = f"{config.scenario}: the first {len(starts)} starts"
    return PathMaps(title, view, shapes, policies, bead_steps * config.engine.control_period)


def paths_figure(maps: PathMaps) -> Figure:
    columns = min(len(maps.policies), 4)
    rows = math.ceil(len(maps.policies) / columns)
    side = 6 if columns < 3 else 4
    figure = figures.new_figure(maps.title, side * columns, (side + 0.3) * rows + 0.8)
    for index, paths in enumerate(maps.policies):
        axes, colour = figure.add_subplot(rows, columns, index + 1), LIGHT.policy(index)
        figures.style_map(axes, paths.name, colour, maps.view, maps.shapes)
        dogs, centres = ([*map(as_pairs, lines)] for lines in (paths.dogs, paths.centres))
        axes.add_collection(LineCollection(dogs, color=LIGHT.muted, linewidth=0.6, alpha=0.5))
        axes.add_collection(LineCollection(centres, color=colour, linewidth=1.2, zorder=3))
        axes.plot(*as_pairs(paths.beads).T, "o", color=colour, markersize=2.5)
        axes.plot(*as_pairs(paths.starts).T, "o", color=colour, markersize=6)
    label = f"flock's centre, with a bead every {maps.bead_interval:g} time units"
    marks = [
        Line2D([], [], color=LIGHT.ink, marker="o", markersize=3, label=label),
        Line2D([], [], color=LIGHT.muted, linewidth=0.6, label="dog, in the first episode"),
    ]
    figures.add_legend(figure, marks + figures.shape_marks(maps.shapes))
    return figure
