"""A page that plays episodes side by side and in step. `templates/player.js` runs it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from herding_env.arrays import Complexes, Floats, Integers, as_pairs
from herding_env.config import Config
from herding_env.drawing import field, recordings
from herding_env.drawing.outcome import aim_of, outcome_of
from herding_env.drawing.packing import pack
from herding_env.drawing.page import TEMPLATES, render_page
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import MAX_SHEEP, Scene, evenly, sample
from herding_env.drawing.senses import senses_data
from herding_env.drawing.shapes import Shape, inset_map
from herding_env.drawing.views import Projection, Viewport
from herding_env.mdp.task import task_of
from herding_env.recording.storage import PathLike, write_text
from herding_env.recording.trajectory import Trajectory

MAX_FRAMES = 1501
# A page holds about this many positions of sheep, which is a few megabytes at most.
PAGE_POSITIONS = 1_200_000

_MIN_FRAMES = 101
_MIN_SHEEP = 200
_STEPS_ACROSS = 3000
_HEADINGS = 64
_FRAMES_PER_SECOND = 30
_MAX_SECONDS = 40


def save_replay(trajectories: Sequence[Trajectory], path: PathLike) -> None:
    """Writes to `path` a page of one file that plays up to 12 `trajectories` side by side."""
    write_text(path, replay_page(trajectories))


def replay_page(trajectories: Sequence[Trajectory]) -> str:
    """The HTML that `save_replay` writes."""
    animals = dict.fromkeys(describe_animals(run.config) for run in trajectories)
    return render_page(
        TEMPLATES / "replay.html",
        replay=replay_data(trajectories),
        title=recordings.title_of(trajectories),
        subtitle="; ".join(animals),
    )


def describe_animals(config: Config) -> str:
    """A page's subtitle, which says how many animals there are and of which model."""
    word, count = task_of(config).dog_word, config.dogs.count
    dogs = {0: f"no {word}", 1: f"one {word}"}.get(count, f"{count} {word}s")
    return f"A flock of {config.flock.size:,} ({config.flock.model} model) and {dogs}"


def replay_data(
    trajectories: Sequence[Trajectory],
    labels: Sequence[dict[str, Any]] | None = None,
    positions: int = PAGE_POSITIONS,
    judged: bool = True,
) -> dict[str, Any]:
    """What the template macro `player` takes, thinned to about this many `positions` of sheep.

    `labels` gives each run a `name`, a `policy` (its index in the palette) and a `caption`.
    Unless they are `judged`, the page gives neither their task nor their outcomes.
    """
    scenes = recordings.scenes_of(trajectories)
    labels = labels or [
        {"name": title, "policy": index, "caption": ""}
        for index, title in enumerate(recordings.panel_titles(trajectories))
    ]
    peaks: dict[str, float] = {}
    for run in trajectories:
        for name, values in recordings.curves_of(run).items():
            peaks[name] = max(peaks.get(name, 0), abs(values).max())
    runs = [
        label
        | _run_data(run, scene, view, label["policy"], positions // len(scenes), peaks)
        | {"outcome": judged and (outcome := outcome_of(run)) and outcome._asdict()}
        for label, run, (scene, view) in zip(labels, trajectories, scenes, strict=True)
    ]
    aims = [(run.config.scenario, aim_of(run.config)) for run in trajectories if judged]
    outlines = field.SHEEP_OUTLINE, field.DOG_OUTLINE, field.RESTING_OUTLINE
    steps = max(len(run.states.time) for run in trajectories)
    return {
        "runs": runs,
        "aims": [(scenario, aim) for scenario, aim in dict.fromkeys(aims) if aim],
        "columns": recordings.columns_for(len(runs)),
        "curves": recordings.curve_titles(trajectories),
        "seconds": min(steps / _FRAMES_PER_SECOND, _MAX_SECONDS),
        "outlines": [as_pairs(outline).round(2).tolist() for outline in outlines],
    }


def _run_data(
    run: Trajectory,
    scene: Scene,
    view: Viewport,
    policy: int,
    positions: int,
    peaks: dict[str, float],
) -> dict[str, Any]:
    config, times, task = run.config, run.states.time, task_of(run.config)
    positions //= len(scene.projections)
    sheep = sample(config.flock.size, min(max(positions // _MIN_FRAMES, _MIN_SHEEP), MAX_SHEEP))
    frames = evenly(len(times), min(max(positions // len(sheep), _MIN_FRAMES), MAX_FRAMES))
    counts = [(len(frames), len(times), "frames"), (len(sheep), config.flock.size, "animals")]
    thinned = [f"{kept:,} of {count:,} {things}" for kept, count, things in counts if kept < count]
    follow_width, interval = scene.follow_width(view), np.ptp(times) / len(frames) or 1.0
    arrows = scene.arrows(recordings.next_actions(run)[frames])
    tracks = {
        "time": pack(times[frames], 10.0 ** math.floor(math.log10(interval) - 3)),
        "penned": pack(scene.measures["is_penned"][frames] & (config.dogs.count > 0), 1),
    }
    for index, marked in enumerate(scene.marked):
        tracks[f"marked{index}"] = pack(marked.flags[frames][:, sheep], 1)
    if scene.ties is not None:
        tracks["ties"] = pack(scene.ties[frames][:, sheep], 1)
    return {
        "thinned": " and ".join(thinned),
        "followWidth": follow_width,
        "torus": config.terrain.torus,
        "dogColours": scene.dog_colours(policy % len(LIGHT.policies)),
        "marked": [{"colour": colour, "label": label} for _, colour, label in scene.marked],
        "hasRobots": config.dogs.is_robot,
        "senses": senses_data(run.frames, frames, sheep, view.width),
        "tiesLabel": scene.ties_label,
        "goal": task.goal_word,
        "words": {"sheep": task.sheep_word, "dog": task.dog_word},
        "flockWidth": 2 * float(np.median(scene.radii)),
        "sheepRadius": min(scene.sheep_radius, view.width),
        "tracks": tracks,
        "panes": [
            _pane(scene, projection, view, frames, sheep, arrows, follow_width / _STEPS_ACROSS)
            for projection in scene.projections
        ],
        "curves": {
            name: _curve(values[frames], peaks[name])
            for name, values in recordings.curves_of(run).items()
        },
    }


def _pane(
    scene: Scene,
    projection: Projection,
    whole: Viewport,
    frames: Integers,
    sheep: Integers,
    arrows: Floats,
    step: float,
) -> dict[str, Any]:
    """One projection of these `frames` and `sheep`, with positions rounded to `step`."""
    states, torus, view = scene.states, scene.config.terrain.torus, projection.of_view(whole)

    def places(points: Floats) -> dict[str, Any]:
        """Paths go on past a torus's edge, so that the page can interpolate and then wrap."""
        paths = np.unwrap(points, period=torus, axis=0) if torus else points
        return pack(as_pairs(projection.of(paths[frames])), step)

    def headings(motions: Complexes) -> dict[str, Any]:
        return pack(np.unwrap(np.angle(motions), axis=0), 2 * np.pi / _HEADINGS)

    def described(shape: Shape) -> dict[str, Any]:
        """Its track has the radius and then the points, in one frame if it never moves."""
        points = as_pairs(np.atleast_2d(shape.points))
        rows = np.column_stack([np.atleast_1d(shape.radius), points.reshape(len(points), -1)])
        track = pack(rows[frames] if np.ptp(rows, axis=0).any() else rows[:1], step)
        look = {key: getattr(shape, key) for key in ("fill", "stroke", "weight", "dashed", "label")}
        return look | {"track": track, "is_disc": shape.is_disc}

    motions = projection.of(states.sheep_velocities[frames][:, sheep]) * (scene.ties is None)
    return {
        "share": projection.share,
        "label": projection.label,
        "view": {"x": view.centre.real, "y": view.centre.imag, "width": view.width},
        "shapes": [described(shape) for shape in scene.shapes(projection)],
        "insetMap": [described(shape) for shape in inset_map(scene.config.terrain, view)],
        "tracks": {
            "sheep": places(states.sheep_positions[:, sheep]),
            "sheepHeadings": headings(motions),
            "moving": pack(motions != 0, 1),
            "dogs": places(states.dog_positions),
            "dogHeadings": headings(scene.dog_headings(frames, projection)),
            "arrows": pack(as_pairs(projection.of(arrows)), 0.01),
            "centre": places(scene.centres),
        },
    }


def _curve(values: Floats, peak: float) -> dict[str, Any]:
    """Rounded so that the largest value, `peak`, has three to five digits. Counts stay whole."""
    digits = math.floor(math.log10(max(peak, 1e-9))) + 1 if peak else 1
    decimals = 0 if (values % 1 == 0).all() else max(min(5 - digits, 3), 3 - digits, 0)
    step = 10.0 ** max(-decimals, digits - 8)  # More than eight digits would overflow.
    return pack(values, step) | {"decimals": decimals}
