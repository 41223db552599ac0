"""A page that plays episodes side by side and in step. `templates/player.js` runs it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from herding_env.arrays import Floats, Integers, as_complex, as_pairs
from herding_env.config import Config
from herding_env.drawing import recordings, scene, single_sheep
from herding_env.drawing.packing import pack
from herding_env.drawing.page import TEMPLATES, render_page
from herding_env.drawing.scene import Projection, Viewport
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
    dogs = {0: "no dog", 1: "one dog"}.get(config.dogs.count, f"{config.dogs.count} dogs")
    return f"A flock of {config.flock.size:,} ({config.flock.model} model) and {dogs}"


def replay_data(
    trajectories: Sequence[Trajectory],
    labels: Sequence[dict[str, Any]] | None = None,
    positions: int = PAGE_POSITIONS,
) -> dict[str, Any]:
    """What the template macro `player` takes, thinned to about this many `positions` of sheep.

    `labels` gives each run a `name`, a `policy` (its index in the palette) and a `caption`.
    """
    recordings.check_count(trajectories)
    labels = labels or [
        {"name": recordings.name_of(run), "policy": index, "caption": ""}
        for index, run in enumerate(trajectories)
    ]
    views = recordings.views_of(trajectories)
    peaks: dict[str, float] = {}
    for run in trajectories:
        for name, values in recordings.curves_of(run).items():
            peaks[name] = max(peaks.get(name, 0), abs(values).max())
    runs = [
        label | _run_data(run, view, positions // len(trajectories), peaks)
        for label, run, view in zip(labels, trajectories, views, strict=True)
    ]
    outlines = scene.SHEEP_OUTLINE, scene.DOG_OUTLINE, scene.RESTING_OUTLINE
    steps = max(len(run.states.time) for run in trajectories)
    return {
        "runs": runs,
        "columns": recordings.columns_for(len(runs)),
        "curves": recordings.curve_titles(trajectories),
        "seconds": min(steps / _FRAMES_PER_SECOND, _MAX_SECONDS),
        "outlines": [as_pairs(outline).round(2).tolist() for outline in outlines],
    }


def _run_data(
    run: Trajectory, view: Viewport, positions: int, peaks: dict[str, float]
) -> dict[str, Any]:
    config, first_target, recorded = run.config, run.states.target[0], len(run.states.time)
    projections = scene.projections(config)
    positions //= len(projections)
    most_sheep = min(max(positions // _MIN_FRAMES, _MIN_SHEEP), scene.MAX_SHEEP)
    sheep = scene.sample(config.flock.size, most_sheep)
    frames = scene.evenly(recorded, min(max(positions // len(sheep), _MIN_FRAMES), MAX_FRAMES))
    thinned = [
        f"{len(kept):,} of {count:,} {things}"
        for kept, count, things in [
            (frames, recorded, "frames"),
            (sheep, config.flock.size, "animals"),
        ]
        if len(kept) < count
    ]
    follow_width = recordings.follow_width(run, view)
    shapes = {
        "scenery": scene.scenery(config, first_target),
        "insetMap": scene.inset_map(config, first_target, view),
        "target": scene.target_shapes(config),
    }
    step = follow_width / _STEPS_ACROSS
    tracks, side = _tracks(run, frames, sheep, step, projections[0]), None
    if scene.SIDE in projections:
        seen = _tracks(run, frames, sheep, step, scene.SIDE)
        tracks |= {f"side.{name}": track for name, track in seen.items()}
        bands = {kind: scene.SIDE.of_shapes(own, config) for kind, own in shapes.items()}
        side = {"share": scene.SIDE.share, "level": view.level, "shapes": _as_dicts(bands)}
    return {
        "side": side,
        "thinned": " and ".join(thinned),
        "view": {"x": view.centre.real, "y": view.centre.imag, "width": view.width},
        "followWidth": follow_width,
        "torus": config.terrain.torus,
        "dogs": config.dogs.count,
        "dogColours": single_sheep.DOG_COLOURS * single_sheep.shows_fetching(config),
        "oddSheep": int(single_sheep.is_odd(config, sheep).sum()),
        "oddLabel": single_sheep.odd_label(config),
        "goal": scene.goal_word(config),
        "sheepRadius": min(recordings.sheep_radius_of(run), view.width),
        "shapes": _as_dicts(shapes),
        "tracks": tracks,
        "curves": {
            name: _curve(own[frames], peaks[name])
            for name, own in recordings.curves_of(run).items()
        },
    }


def _as_dicts(shapes: dict[str, list[scene.Shape]]) -> dict[str, Any]:
    return {kind: [*map(dataclasses.asdict, own)] for kind, own in shapes.items()}


def _tracks(
    run: Trajectory, frames: Integers, sheep: Integers, step: float, projection: Projection
) -> dict[str, Any]:
    states, torus = projection.of_state(run.states), run.config.terrain.torus
    arrows = scene.action_arrows(run.config, recordings.actions_at(run, frames))

    def places(points: Floats) -> dict[str, Any]:
        """Paths go on past a torus's edge, so that the page can interpolate and then wrap."""
        return pack((np.unwrap(points, period=torus, axis=0) if torus else points)[frames], step)

    def headings(velocities: Floats) -> dict[str, Any]:
        return pack(np.unwrap(np.angle(as_complex(velocities)), axis=0), 2 * np.pi / _HEADINGS)

    velocities = states.sheep_velocities[frames][:, sheep]
    interval = np.ptp(states.time) / len(frames) or 1.0
    fetching = {}
    if single_sheep.shows_fetching(run.config):
        fetching["fetchers"] = pack(single_sheep.fetchers(run.config, states[frames], sheep), 1)
        velocities = 0 * velocities  # The headings of sheep that diffuse would only flicker.
    return fetching | {
        "time": pack(states.time[frames], 10.0 ** math.floor(math.log10(interval) - 3)),
        "sheep": places(states.sheep_positions[:, sheep]),
        "sheepHeadings": headings(velocities),
        "moving": pack(velocities.any(axis=-1), 1),
        "dogs": places(states.dog_positions),
        "dogHeadings": headings(states.dog_velocities[frames]),
        "arrows": pack(projection.of(arrows), 0.01),
        "centre": places(projection.of(recordings.centres_of(run))),
        "target": places(states.target),
        "penned": pack(run.info["is_penned"][frames] & (run.config.dogs.count > 0), 1),
    }


def _curve(values: Floats, peak: float) -> dict[str, Any]:
    """Rounded so that the largest value, `peak`, has three to five digits. Counts stay whole."""
    digits = math.floor(math.log10(max(peak, 1e-9))) + 1 if peak else 1
    decimals = 0 if values.dtype.kind == "i" else max(min(5 - digits, 3), 3 - digits, 0)
    step = 10.0 ** max(-decimals, digits - 8)  # More than eight digits would overflow.
    return pack(values, step) | {"decimals": decimals}
