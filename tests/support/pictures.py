"""Episodes to draw, and ways to find things in a picture."""

import functools
from typing import ClassVar

import numpy as np
from matplotlib.colors import to_hex
from PIL import ImageColor

from herding_agents import simulate
from herding_env import State, Task, Trajectory, load_config, register_task

AWKWARD_NAME = "</script><img src=x onerror=alert(1)> $\\oops{$ & =1+1"


@functools.cache
def episode(scenario="article", policy="heuristic", horizon=900):
    return simulate(policy, load_config(scenario, {"task": {"horizon": horizon}}))


def staged(scenario, sheep, dogs, **sections):
    """A trajectory through given positions, (T, animals, 2), one time unit apart."""
    sheep, dogs = np.array(sheep, float), np.array(dogs, float)
    sizes = {"flock": {"size": sheep.shape[1]}, "dogs": {"count": dogs.shape[1]}}
    config, frames = load_config(scenario, {**sizes, **sections}), len(sheep)
    states = State(
        sheep,
        np.ones_like(sheep),
        dogs,
        np.ones_like(dogs),
        np.zeros((frames, 2)),
        np.arange(frames, dtype=float),
    )
    return Trajectory(config, states, np.zeros_like(dogs[1:]), "staged")


def across_the_edge():
    """On a torus of side 100, a dog and two sheep leave at the right and return at the left."""
    x = (np.linspace(30, 70, 21) + 50) % 100 - 50
    rows = [np.column_stack([x, np.full(21, y)]) for y in (-30, -34, 30)]
    animals = np.stack(rows, axis=1)
    task = {"target_radius": 1, "pen_radius": 2}
    return staged("netlogo", animals[:, :2], animals[:, 2:], terrain={"torus": 100}, task=task)


class Westward(Task):
    """A user's task with two measures: a small one of either sign, and a flag."""

    labels: ClassVar = {"west": "Way <west>", "astray": "Any sheep in the east"}

    kind: str = "westward"

    def measure(self, step):
        x = step.state.sheep_positions[..., 0]
        return {"west": -x.mean(axis=1) / 1e4, "astray": x.max(axis=1) > 0}

    def at_goal(self, step):
        return step.measures["astray"] == 0


def westward():
    register_task(Westward)
    start = np.array([(40, 0), (50, 10), (45, -10), (120, 0)])
    animals = start - np.arange(11)[:, None, None] * (11, 0)
    return staged("random", animals[:, :3], animals[:, 3:], task={"kind": "westward"})


def shrunk(run, factor):
    """The same episode in a larger unit of length."""
    config, terrain = run.config, run.config.terrain
    lengths = {
        "scale.length": config.scale.length,
        "task.target_radius": config.task.target_radius,
        **{f"terrain.{key}": getattr(terrain, key) for key in ("pen", "field", "fences")},
        "start.target": config.start.target,
    }
    settings = {key: np.multiply(own, factor).tolist() for key, own in lengths.items() if own}
    if terrain.pen:
        del settings["task.target_radius"]
    arrays = {name: values * factor for name, values in vars(run.states).items()}
    states = State(**arrays | {"time": run.states.time})
    return Trajectory(load_config(config.scenario, settings), states, run.actions, run.policy)


def pixels_of(picture, colour, tolerance=6):
    """(count, 2): the x and y, from the top left, of the pixels that have this colour."""
    difference = np.asarray(picture)[..., :3].astype(int) - ImageColor.getrgb(colour)
    return np.argwhere(abs(difference).max(axis=-1) <= tolerance)[:, ::-1] + 0.5


def lines_of(axes, **colours):
    """The points of each line of a map that has this `face` or `edge` colour."""
    ((part, colour),) = colours.items()
    return [
        line
        for patch in axes.patches
        if (rgba := getattr(patch, f"get_{part}color")())[3] and to_hex(rgba) == colour
        for path in [patch.get_path()]
        for line in np.split(path.vertices, np.flatnonzero(path.codes == path.MOVETO)[1:])
    ]


def orange_columns(picture):
    """Which columns hold any tint of the first policy's colour."""
    red, green, blue = np.moveaxis(np.asarray(picture)[..., :3].astype(int), -1, 0)
    return ((red - blue > 25) & (red - green > 10)).any(axis=0)
