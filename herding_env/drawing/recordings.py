"""What posters, animations and replays read from recorded episodes."""

import dataclasses
from collections.abc import Sequence, Sized

import numpy as np

from herding_env.arrays import Floats, Integers, as_pairs
from herding_env.drawing import scene
from herding_env.errors import InputError
from herding_env.recording.trajectory import Trajectory
from herding_env.tasks.task import task_of

CURVES = {
    "distance": "Distance to target",
    "dispersion": "Dispersion",
    "polarisation": "Polarisation",
    "nearest_neighbour": "Nearest neighbour",
    "groups": "Groups",
    "thickness": "Thickness",
    "width": "Width",
    "length": "Length",
    "height": "Height",
}
MAX_TRAJECTORIES = 12


def check_count(trajectories: Sized) -> None:
    """Refuses more episodes than one picture can show, or none."""
    if not 1 <= len(trajectories) <= MAX_TRAJECTORIES:
        raise InputError(
            f"a picture shows 1 to {MAX_TRAJECTORIES} episodes, got {len(trajectories)}"
        )


def cut_at(trajectory: Trajectory, time: float) -> Trajectory:
    """The part of an episode up to `time`."""
    times = trajectory.states.time
    if not time >= times[0]:
        raise InputError(f"the episode starts at {times[0]:g}, so it cannot be cut at {time:g}")
    frames = int((times <= time * (1 + 1e-12)).sum())
    states, actions = trajectory.states[:frames], trajectory.actions[: frames - 1]
    reported = {name: values[:frames] for name, values in trajectory.reported.items()}
    return dataclasses.replace(trajectory, states=states, actions=actions, reported=reported)


def name_of(trajectory: Trajectory) -> str:
    """The title of a panel: the policy or, if there is no dog, the flock model."""
    config = trajectory.config
    name = (config.dogs.count and trajectory.policy) or config.flock.model
    return name.encode(errors="backslashreplace").decode()  # A path need not be valid UTF-8.


def title_of(trajectories: Sequence[Trajectory]) -> str:
    """The title of a picture: the scenarios, and the seed if all episodes share one."""
    scenarios = dict.fromkeys(run.config.scenario for run in trajectories)
    seeds = {run.seed for run in trajectories}
    shared_seed = f", seed {min(map(str, seeds))}" if len(seeds - {None}) == len(seeds) == 1 else ""
    return ", ".join(scenarios) + shared_seed


def curves_of(trajectory: Trajectory) -> dict[str, Floats]:
    """The curves that mean something in this run, by name, with the most telling first.

    They are the measures that its task has labelled, those of `CURVES` that apply, and what its
    flock model reported.
    """
    config, info = trajectory.config, trajectory.info
    labelled = [name for name in task_of(config).labels if name in info]
    own = {name: 1 * info[name] for name in labelled}  # A flag becomes 0 or 1.
    if config.dimensions == 3:
        omitted = {"thickness", "width", "length"} if config.dogs.count else set()
        order = {name: values for name, values in trajectory.order.items() if name not in omitted}
        return own | {"height": order["height"]} | trajectory.reported | order
    distance, dispersion = ({name: info[name]} for name in ("distance", "dispersion"))
    if config.flock.size == 1:
        return own | distance | trajectory.reported
    if config.dogs.count:
        return own | distance | dispersion | trajectory.order | trajectory.reported
    return own | trajectory.order | dispersion | trajectory.reported


def curve_titles(trajectories: Sequence[Trajectory]) -> dict[str, str]:
    """The title of every curve that any of these runs has, by name, in the order of `curves_of`."""
    return {
        name: {**CURVES, **run.config.flock.labels, **task_of(run.config).labels}.get(name, name)
        for run in trajectories
        for name in curves_of(run)
    }


def views_of(trajectories: Sequence[Trajectory]) -> list[scene.Viewport]:
    """Runs of one scenario share a view, so that they can be compared by eye."""
    kinds = [(run.config.scenario, run.config.terrain) for run in trajectories]
    views = {}
    for kind in set(kinds):
        alike = [run for run, own in zip(trajectories, kinds, strict=True) if own == kind]
        views[kind] = scene.view_of(alike[0].config, [run.states for run in alike])
    return [views[kind].widened_to(scene.ASPECT) for kind in kinds]


def follow_width(trajectory: Trajectory, view: scene.Viewport) -> float:
    """The width of a view that travels with the flock and holds it, and as a rule its dogs."""
    if trajectory.config.terrain.torus:  # There the centre of a spread flock jumps about.
        return view.width
    measures = trajectory.measures
    flock = float(np.quantile(measures["farthest"], 0.9))
    if trajectory.config.dimensions == 3:
        flock = float(np.quantile(scene.body_of(trajectory.states.sheep_positions)[1], 0.8))
    dogs = min(float(np.median(measures["dog_distance"])), 3 * flock or np.inf)
    height = 2.5 * max(flock, dogs) / scene.projections(trajectory.config)[0].share
    return min(scene.ASPECT * height, view.width) or view.width


def centres_of(trajectory: Trajectory) -> Floats:
    """Where a picture takes the flock's centre to be in every state, (T, dimensions)."""
    if trajectory.config.dimensions == 3:
        return scene.body_of(trajectory.states.sheep_positions)[0]
    return as_pairs(trajectory.measures["centre"])


def view_round(centre: Floats, width: float) -> scene.Viewport:
    """The view that travels with a flock, when that is at `centre`."""
    return scene.Viewport(complex(*centre[:2]), width, width / scene.ASPECT, *centre[2:])


def sheep_radius_of(trajectory: Trajectory) -> float:
    """How large to draw the sheep throughout an episode, in model units."""
    dispersion = float(np.median(trajectory.measures["dispersion"]))
    spacing = float(np.median(trajectory.order["nearest_neighbour"]))
    return scene.sheep_radius(trajectory.config, dispersion, spacing)


def actions_at(trajectory: Trajectory, frames: Integers) -> Floats:
    """The action taken from each of these states: none, from the last."""
    none = np.zeros((1, trajectory.config.dogs.count, trajectory.config.dimensions))
    return np.asarray(np.concatenate([trajectory.actions, none])[frames])


def columns_for(panels: int) -> int:
    """How many of this many panels stand in one row."""
    return 2 if panels == 4 else min(panels, 3)
