"""What posters, animations and replays read from recorded episodes."""

import dataclasses
from collections.abc import Sequence, Sized

import numpy as np

from herding_env.arrays import Floats
from herding_env.drawing.scene import Scene, view_of
from herding_env.drawing.views import ASPECT, Viewport
from herding_env.errors import InputError, PluginError, suggest
from herding_env.mdp.task import task_of
from herding_env.recording.trajectory import Trajectory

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
    """The policy or, if there is no dog, the flock model."""
    config = trajectory.config
    name = (config.dogs.count and trajectory.policy) or config.flock.model
    return name.encode(errors="backslashreplace").decode()  # A path need not be valid UTF-8.


def panel_titles(trajectories: Sequence[Trajectory]) -> list[str]:
    """Each one's name, with its scenario if those differ."""
    if len({run.config.scenario for run in trajectories}) == 1:
        return [*map(name_of, trajectories)]
    return [f"{name_of(run)} in {run.config.scenario}" for run in trajectories]


def title_of(trajectories: Sequence[Trajectory]) -> str:
    """The title of a picture: the scenarios, and the seed if all episodes share one."""
    scenarios = dict.fromkeys(run.config.scenario for run in trajectories)
    seeds = {run.seed for run in trajectories}
    shared_seed = f", seed {min(map(str, seeds))}" if len(seeds - {None}) == len(seeds) == 1 else ""
    return ", ".join(scenarios) + shared_seed


def curves_of(trajectory: Trajectory) -> dict[str, Floats]:
    """The curves that mean something in this run, by name, with the most telling first.

    They are the measures that its task has labelled, and then its `curves`. By default, those are
    the `CURVES` that apply, and what the flock model reported.
    """
    config, info = trajectory.config, trajectory.info
    labelled = [name for name in task_of(config).labels if name in info]
    measured = {name: 1 * info[name] for name in labelled}  # A flag becomes 0 or 1.
    if (names := task_of(config).curves) is not None and config.dogs.count:
        known = trajectory.order | trajectory.reported | info
        if unknown := set(names) - known.keys():
            raise PluginError(
                f"the task '{config.task.kind}' has no measure '{min(unknown)}' for its curves; "
                f"{suggest(min(unknown), known)}"
            )
        return measured | {name: 1 * known[name] for name in names}
    if config.dimensions == 3:
        omitted = {"thickness", "width", "length"} if config.dogs.count else set()
        order = {name: values for name, values in trajectory.order.items() if name not in omitted}
        return measured | {"height": order["height"]} | trajectory.reported | order
    distance, dispersion = ({name: info[name]} for name in ("distance", "dispersion"))
    if config.flock.size == 1:
        return measured | distance | trajectory.reported
    if config.dogs.count:
        return measured | distance | dispersion | trajectory.order | trajectory.reported
    return measured | trajectory.order | dispersion | trajectory.reported


def curve_titles(trajectories: Sequence[Trajectory]) -> dict[str, str]:
    """The title of every curve that any of these runs has, by name, in the order of `curves_of`."""
    return {
        name: {**CURVES, **run.config.flock.labels, **task_of(run.config).labels}.get(name, name)
        for run in trajectories
        for name in curves_of(run)
    }


def scenes_of(trajectories: Sequence[Trajectory]) -> list[tuple[Scene, Viewport]]:
    """Each with its view. Runs of one scenario share that, so that they can be compared by eye."""
    check_count(trajectories)
    scenes = [
        Scene(run.frames, float(np.median(run.order["nearest_neighbour"]))) for run in trajectories
    ]
    kinds = [(run.config.scenario, run.config.terrain) for run in trajectories]
    views = {
        kind: view_of([scene for scene, its in zip(scenes, kinds, strict=True) if its == kind])
        for kind in set(kinds)
    }
    return [
        (scene, views[kind].widened_to(ASPECT)) for scene, kind in zip(scenes, kinds, strict=True)
    ]


def next_actions(trajectory: Trajectory) -> Floats:
    """The action taken from each state: none, from the last."""
    return np.pad(trajectory.actions, [(0, 1), (0, 0), (0, 0)])


def columns_for(panels: int) -> int:
    """How many of this many panels stand in one row."""
    return 2 if panels == 4 else min(panels, 3)
