"""What every picture of an episode shows. Frames, posters, replays and reports all start here."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from herding_env.arrays import Complexes, Flags, Floats, Integers, as_complex, checked_values
from herding_env.drawing.shapes import STYLES, Shape, terrain_shapes, wall_shape
from herding_env.drawing.views import ABOVE, ASPECT, PLANE, SIDE, Projection, Viewport
from herding_env.errors import PluginError, suggest
from herding_env.mdp.step import Step
from herding_env.mdp.task import task_of
from herding_env.scenery import Disc, Line, Marks, Scenery, Ties

MAX_SHEEP = 2000
# The palette's first five hues. Its sixth is too like that of the sheep.
DOG_COLOURS = 5

_MARGIN = 0.07
# How far a dog may run beyond the rest, as a share of their extent, before the view lets it go.
_DOG_REACH, _FALCON_REACH = 0.4, 0.05
# The view of one animal that stands still, and the height of a cylinder, in `scale.length`.
_LONE_SIDE, _CYLINDER_HEIGHT = 0.1, 20
_GOAL_RADIUS, _GOAL_COLOURS = 0.08, ("marked", "policy1", "policy3", "policy2")
_MAX_LETTERS = 36


class MarkedSheep(NamedTuple):
    flags: Flags
    """(frames, sheep)"""
    colour: str
    label: str


class Scene:
    """The frames of one episode, from a `Step` whose first axis is time.

    Args:
        step: A row for each frame.
        spacing: The usual distance from a sheep to its nearest neighbour, if that is known.
    """

    def __init__(self, step: Step, spacing: float = math.inf) -> None:
        self.config = config = step.config
        self.states, self.measures, self._spacing = step.state, step.measures, spacing
        self.is_in_the_air = config.dimensions == 3
        # The parts of a picture, from top to bottom. They share the x axis and the scale.
        self.projections = [ABOVE, SIDE] if self.is_in_the_air else [PLANE]
        drawn = self.states.walls[0, len(config.terrain.walls()) :]
        self.scenery = [wall_shape(wall, config.terrain) for wall in drawn if wall[4]]
        self.marked: list[MarkedSheep] = []
        self.ties: Integers | None = None
        self.ties_label = ""
        of_task = list(task_of(config).scenery(step))
        for item in (*config.flock.scenery(), *self._variation(), *of_task):
            self._add(item)
        if not any(isinstance(item, Marks) for item in of_task):  # Else it shows who goes where.
            self._add_goals()
        self.centres: Floats = step.measures["centre"]
        self.radii: Floats = step.measures["farthest"]
        if self.is_in_the_air:  # Birds that the flock has lost would pull its mean far away.
            self.centres = np.median(self.states.sheep_positions, axis=1)
            offsets = self.states.sheep_positions - self.centres[:, None]
            self.radii = 1.2 * np.quantile(np.linalg.norm(offsets, axis=2), 0.9, axis=1)

    def shapes(self, projection: Projection) -> list[Shape]:
        """Everything but the animals."""
        shapes = terrain_shapes(self.config.terrain) + self.scenery
        if projection != SIDE:
            return shapes
        height = _CYLINDER_HEIGHT * self.config.scale.length
        return [shape.from_the_side(height) for shape in shapes if shape.is_disc]

    def dog_colours(self, policy: int) -> list[str]:
        """Dogs that are tied to sheep each have a colour. Others have that of their policy."""
        dogs = range(self.config.dogs.count)
        return [f"policy{policy if self.ties is None else dog % DOG_COLOURS}" for dog in dogs]

    @functools.cached_property
    def sheep_radius(self) -> float:
        """How large to draw sheep so that they stay apart, in model units."""
        size, dispersion = self.config.flock.size, np.median(self.measures["dispersion"])
        if size == 1:
            return math.inf
        share = 0.25 if self.is_in_the_air else 0.36  # Birds hide each other.
        even = share * math.sqrt(2 * math.pi * dispersion / size)
        return min(even, 0.55 * self._spacing) * math.sqrt(max(1, size / MAX_SHEEP))

    def dog_headings(self, frames: int | Integers, projection: Projection) -> Complexes:
        """Unit vectors. From the side, a dog is drawn along its velocity."""
        angles = self.states.dog_headings[frames]
        if projection == SIDE:
            angles = np.angle(SIDE.of(self.states.dog_velocities[frames]))
        return np.asarray(np.exp(1j * angles))

    def arrows(self, actions: Floats) -> Floats:
        """As long as the root of each action's size, or a steady push would be too short to see."""
        if self.config.flock.moves_dogs or self.config.dogs.is_robot or self.ties is not None:
            return np.zeros(actions.shape)  # An action has no direction, or a tie says enough.
        sizes = np.linalg.norm(actions, axis=-1, keepdims=True)
        return np.asarray(actions / np.sqrt(sizes.clip(1e-12)))

    def extent(self) -> Complexes:
        """What a view from above must hold: the sheep, the scenery, and all terrain but a field."""
        terrain = terrain_shapes(self.config.terrain.model_copy(update={"field": None}))
        if self.config.terrain.torus:
            return terrain[0].points
        sheep = self.states.sheep_positions
        corners = PLANE.of(np.array([sheep.min(axis=(0, 1)), sheep.max(axis=(0, 1))]))
        return np.concatenate([corners, *(shape.extent() for shape in terrain + self.scenery)])

    def follow_width(self, view: Viewport) -> float:
        """The width of a view that travels with the flock and holds it, and as a rule its dogs."""
        if self.config.terrain.torus:  # There the centre of a spread flock jumps about.
            return view.width
        flock = float(np.quantile(self.radii, 0.8 if self.is_in_the_air else 0.9))
        dogs = min(float(np.median(self.measures["dog_distance"])), 3 * flock or np.inf)
        height = 2.5 * max(flock, dogs) / self.projections[0].share
        return min(ASPECT * height, view.width) or view.width

    def readout(self, frame: int) -> str:
        """The line at the foot of a video frame."""
        parts = [f"t = {self.states.time[frame]:.6g}"]
        if self.config.dogs.count:
            task, decimals = (
                task_of(self.config),
                max(0, 3 - round(math.log10(self.config.scale.length))),
            )
            if task.curves is None or "distance" in task.curves:
                parts.append(f"distance {self.measures['distance'][frame]:.{decimals}f}")
            parts += [task.goal_word] if self.measures["is_penned"][frame] else []
        return "    ".join(parts)

    def _variation(self) -> Iterator[Marks]:
        """The share of the flock that has other parameters than the rest."""
        variation, size = self.config.variation, self.config.flock.size
        if variation.ranges() and variation.share < 1:
            label = ", ".join(
                f"{name} {low:g}" + f" to {high:g}" * (high > low)
                for name, (low, high) in variation.ranges().items()
            )
            yield Marks(np.arange(size) < variation.count(size), label, "guide")

    def _add_goals(self) -> None:
        """A ring at each goal that is not the target. If they are few, each colours its sheep."""
        goals, target = PLANE.of(self.states.goals[0]), PLANE.of(self.states.target[0])
        others = np.unique(goals[goals != target])[:MAX_SHEEP]
        are_few, radius = len(others) <= len(_GOAL_COLOURS), _GOAL_RADIUS * self.config.scale.length
        for number, goal in enumerate(others, start=1):
            colour = _GOAL_COLOURS[number - 1] if are_few else "target"
            label = f"goal {number}" if are_few else "a sheep's goal"
            self.scenery.append(Shape(np.array([goal]), radius, None, colour, 2, label=label))
            if are_few:
                flags = self._per_frame(goals == goal, len(goals))
                self.marked.append(MarkedSheep(flags, colour, f"sheep for {label}"))

    def _add(self, item: Scenery) -> None:
        sheep, name = self.config.flock.size, getattr(item, "style", "goal")
        if name not in STYLES:
            raise PluginError(f"scenery has no style '{name}'; {suggest(name, STYLES)}")
        style = STYLES[name]
        match item:
            case Disc(centre, radius, label):
                size = 2 if np.shape(centre)[-1:] == (2,) else self.config.dimensions
                points = PLANE.of(self._per_frame(centre, size))[:, None]
                self.scenery.append(Shape(points, self._per_frame(radius), label=label, **style))
            case Line(corners, label):
                points = as_complex(self._per_frame(corners, *np.shape(corners)[-2:-1], 2))
                style = style | {"fill": None}
                self.scenery.append(Shape(points, self._per_frame(0), label=label, **style))
            case Marks(flags, label):
                colour = "marked" if style.get("dashed") else style["stroke"]
                self.marked.append(MarkedSheep(self._per_frame(flags, sheep) != 0, colour, label))
            case Ties(dogs, label):
                self.ties, self.ties_label = self._per_frame(dogs, sheep).astype(np.int64), label
            case _:
                raise PluginError(f"scenery is a Disc, a Line, Marks or Ties, got {item!r:.60}")

    def _per_frame(self, values: ArrayLike, *shape: int) -> NDArray[Any]:
        """`values`, checked, with an axis of frames even if they never change."""
        frames = len(self.states.time)
        given = shape if np.ndim(values) <= len(shape) else (frames, *shape)
        checked = checked_values(f"the scenery of '{self.config.task.kind}'", values, given)
        return np.broadcast_to(checked, (frames, *shape))


def view_from_above(scenes: Sequence[Scene], margin: float = _MARGIN) -> Viewport:
    """Holds the extent of each scene. A dog that runs far from it is let go."""
    first, extents = scenes[0], [scene.extent() for scene in scenes]
    if first.config.terrain.torus:
        return Viewport.around(extents[0], 0.02)
    paths = [PLANE.of(scene.states.dog_positions) for scene in scenes]
    dogs, starts = np.concatenate(paths, axis=None), [path[0] for path in paths]
    reach = _FALCON_REACH if first.is_in_the_air else _DOG_REACH
    near = Viewport.around(np.concatenate(extents + starts), reach).holds(dogs)
    view = Viewport.around(np.concatenate([*extents, dogs[near]]), margin)
    side = _LONE_SIDE * first.config.scale.length
    return view if view.width or view.height else Viewport(view.centre, side, side)


def view_of(scenes: Sequence[Scene], margin: float = _MARGIN) -> Viewport:
    """As `view_from_above`, with room for a view from the side if the flock is in the air."""
    view = view_from_above(scenes, margin)
    if not scenes[0].is_in_the_air:
        return view
    heights = np.concatenate([scene.states.sheep_positions[..., 2].ravel() for scene in scenes])
    height = max(view.height / ABOVE.share, (1 + 2 * margin) * np.ptp(heights) / SIDE.share)
    return view._replace(height=height, level=(heights.min() + heights.max()) / 2)


def evenly(count: int, most: int) -> Integers:
    """At most `most` of the indices below `count`, equally far apart but for the last."""
    stride = max(1, math.ceil((count - 1) / (most - 1)))
    return np.append(np.arange(0, count - 1, stride), count - 1)


@functools.lru_cache
def sample(count: int, most: int = MAX_SHEEP) -> Integers:
    """Which animals to draw. Every nth of a flock that starts on a spiral would show false arms."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def elide(name: str) -> str:
    """Short enough for a panel's title. Of a path, the end says most."""
    return name if len(name) <= _MAX_LETTERS else "…" + name[1 - _MAX_LETTERS :]
