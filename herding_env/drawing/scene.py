"""What a picture shows, and of which part of the plane. Frames, posters and replays share it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from herding_env.arrays import Complexes, Flags, Floats, Integers, as_complex, as_pairs
from herding_env.config import Config
from herding_env.flocks.starlings import Starlings
from herding_env.state import State
from herding_env.tasks.task import task_of

# Outlines of an animal that heads along x, as x + iy.
SHEEP_OUTLINE = np.array([1.15, -0.85 + 0.72j, -0.45, -0.85 - 0.72j])
DOG_OUTLINE = np.array([1.3, 0.8j, -0.85, -0.8j])
# An animal at rest has no heading.
RESTING_OUTLINE = 0.7 * np.exp(1j * np.linspace(0, 2 * np.pi, 12, endpoint=False)).astype(complex)

ASPECT = 4 / 3
MAX_SHEEP = 2000
# The share of a picture's height that shows a flock in three dimensions from the side.
SIDE_SHARE = 0.3

_MARGIN = 0.07
_DOG_REACH, _FALCON_REACH = 0.4, 0.05
# The view of one animal that stands still, as a share of `scale.length`.
_LONE_SIDE = 0.1
_INSET_MAP_SIZE = 0.17
_MAX_LETTERS = 36
# How far a cylinder is drawn up and down, in `scale.length`.
_CYLINDER_HEIGHT = 20


def evenly(count: int, most: int) -> Integers:
    """At most `most` of the indices below `count`, equally far apart but for the last."""
    stride = max(1, math.ceil((count - 1) / (most - 1)))
    return np.append(np.arange(0, count - 1, stride), count - 1)


def sample(count: int, most: int = MAX_SHEEP) -> Integers:
    """Which animals to draw. Every nth of a flock that starts on a spiral would show false arms."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def elide(name: str) -> str:
    """Short enough for a panel's title. Of a path, the end says most."""
    return name if len(name) <= _MAX_LETTERS else "…" + name[1 - _MAX_LETTERS :]


def goal_word(config: Config) -> str:
    """What a picture says of a flock that is at its task's goal."""
    return task_of(config).goal_word


def silhouettes(positions: Floats, velocities: Floats, outline: Complexes) -> list[Complexes]:
    """The corners of the moving animals, which are `outline` turned, and of those at rest."""
    places, motions = as_complex(positions)[:, None], as_complex(velocities)
    moving = motions != 0
    return [
        places[moving] + np.exp(1j * np.angle(motions[moving, None])) * outline,
        places[~moving] + abs(outline).max() * RESTING_OUTLINE,
    ]


def stretches(path: Complexes, torus: float) -> list[Complexes]:
    """`path`, cut wherever it crosses the edge of a torus."""
    moves = np.diff(path)
    crossings = np.maximum(abs(moves.real), abs(moves.imag)) > (torus / 2 or np.inf)
    return np.split(path, np.flatnonzero(crossings) + 1)


def round_length(most: float) -> float:
    """The largest of …, 1, 2, 5, 10, … that is not over `most`: the length of a scale bar."""
    decade = 10.0 ** math.floor(math.log10(most))
    return max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= most)


class Viewport(NamedTuple):
    """A rectangle of the plane."""

    centre: complex
    width: float
    height: float
    level: float = 0.0
    """In three dimensions, the z at the middle of the view from the side."""

    @classmethod
    def around(cls, points: Complexes, margin: float) -> Self:
        """The rectangle that holds `points`, with `margin` times its longer side all round."""
        low = complex(points.real.min(), points.imag.min())
        size = complex(points.real.max(), points.imag.max()) - low
        extra = 2 * margin * max(size.real, size.imag)
        return cls(low + size / 2, size.real + extra, size.imag + extra)

    def holds(self, points: Complexes) -> Flags:
        """Whether each point is inside."""
        offsets = points - self.centre
        return (abs(offsets.real) <= self.width / 2) & (abs(offsets.imag) <= self.height / 2)

    def border(self) -> Complexes:
        """The corners, anticlockwise from the bottom left and back to it."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
        return self.centre + as_complex(corners * (self.width, self.height) / 2)

    def widened_to(self, aspect: float) -> Self:
        """The smallest rectangle round this one whose width is `aspect` times its height."""
        width = max(self.width, self.height * aspect)
        return self._replace(width=width, height=width / aspect)


class Projection(NamedTuple):
    """One way to look at the world: x runs to the right, and the axis `upward` runs up."""

    upward: int
    share: float
    """Of the picture's height."""
    label: str

    def of(self, vectors: Floats) -> Floats:
        """(..., dimensions) as (..., 2)."""
        return vectors[..., : self.upward + 1 : self.upward]

    def of_state(self, state: State) -> State:
        vectors = {name: self.of(own) for name, own in vars(state).items() if name != "time"}
        return dataclasses.replace(state, **vectors)

    def of_view(self, view: Viewport) -> Viewport:
        """Its part of a whole picture's `view`."""
        centre = complex(view.centre.real, view.level) if self == SIDE else view.centre
        return Viewport(centre, view.width, self.share * view.height)

    def of_shapes(self, shapes: Sequence["Shape"], config: Config) -> list["Shape"]:
        """In the air a circle is an upright cylinder, which is a band when seen from the side."""
        if self != SIDE:
            return list(shapes)
        height = 2 * _CYLINDER_HEIGHT * config.scale.length
        return [
            dataclasses.replace(shape, points=as_pairs(band.border()).tolist(), radius=0.0)
            for shape in shapes
            if shape.radius
            for band in [Viewport(complex(shape.points[0][0]), 2 * shape.radius, height)]
        ]


PLANE = Projection(1, 1.0, "")
ABOVE, SIDE = (
    Projection(1, 1 - SIDE_SHARE, "from above"),
    Projection(2, SIDE_SHARE, "from the side"),
)


def projections(config: Config) -> list[Projection]:
    """The parts of a picture, from top to bottom. They share the x axis and the scale."""
    return [PLANE] if config.dimensions == 2 else [ABOVE, SIDE]


@dataclasses.dataclass(frozen=True)
class Shape:
    """A line through `points` or, with a radius, a circle round one. Colours are palette names."""

    points: Sequence[Sequence[float]]
    radius: float = 0.0
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1.0
    dashed: bool = False
    label: str = ""
    """What a legend calls it."""

    def outline(self) -> Complexes:
        """The points to join with straight lines."""
        points = as_complex(self.points)
        if not self.radius:
            return points
        return np.asarray(points[0] + self.radius * np.exp(2j * np.pi * np.linspace(0, 1, 73)))


def scenery(config: Config, first_target: Floats) -> list[Shape]:
    """What stands still: the terrain, a roost, and the route of a target from `first_target`."""
    terrain, shapes = config.terrain, []
    if terrain.torus:
        edge = Viewport(0j, terrain.torus, terrain.torus).border()
        shapes.append(
            Shape(as_pairs(edge).tolist(), stroke="muted", dashed=True, label="wraps round")
        )
    if isinstance(config.flock, Starlings):
        radius = config.flock.roost_radius
        shapes.append(Shape([(0, 0)], radius, stroke="muted", dashed=True, label="roost"))
    if terrain.pen:
        shapes.append(Shape(terrain.pen, fill="pen", label="pen"))
    if config.task.waypoints:
        route = [first_target.tolist(), *config.task.waypoints]
        shapes.append(Shape(route, stroke="muted", dashed=True, label="target's route"))
    for x, y, radius in terrain.obstacles:
        shapes.append(Shape([(x, y)], radius, "rock", "wall", label="obstacle"))
    fences = terrain.fence_lines().reshape(-1, 2, 2).tolist()
    return shapes + [Shape(ends, stroke="wall", weight=2, label="fence") for ends in fences]


def inset_map(config: Config, first_target: Floats, view: Viewport) -> list[Shape]:
    """Where `view` cuts the fenced field off: a small map of all of it, in the top right corner."""
    if not config.terrain.field:
        return []
    corners = as_complex(np.reshape(config.terrain.field, (2, 2)))
    if view.holds(corners).all():
        return []
    whole = Viewport.around(np.append(corners, view.border()), 0.05)
    scale = _INSET_MAP_SIZE * view.width / max(whole.width, whole.height)
    corner = view.border()[2] - 0.02 * view.width * (1 + 1j)
    shapes = [
        Shape(
            as_pairs(whole.border()).tolist(), fill="paper", stroke="rule", label="map of the field"
        ),
        Shape(as_pairs(view.border()).tolist(), fill="page", stroke="rock"),
        *scenery(config, first_target),
    ]
    return [
        dataclasses.replace(
            shape,
            points=as_pairs(
                corner + scale * (as_complex(shape.points) - whole.border()[2])
            ).tolist(),
            radius=scale * shape.radius,
            weight=min(shape.weight, 1),
        )
        for shape in shapes
    ]


def target_shapes(config: Config) -> list[Shape]:
    """The disc and ring round the target, as if that were at the origin, if the task uses them."""
    unused = config.task.unused_keys()
    if not config.dogs.count or config.terrain.pen or "task.target_radius" in unused:
        return []
    label = task_of(config).target_word
    shapes = [Shape([(0, 0)], config.task.target_radius, "pen", "target", 1.5, label=label)]
    if config.flock.size > 1 and "task.pen_radius" not in unused:
        shapes.append(
            Shape([(0, 0)], config.pen_radius, stroke="target", dashed=True, label="pen radius")
        )
    return shapes


def backdrop(config: Config, view: Viewport, first_target: Floats, target: Floats) -> list[Shape]:
    """Everything but the animals, for a still picture."""
    goal = [dataclasses.replace(own, points=[target[:2].tolist()]) for own in target_shapes(config)]
    return scenery(config, first_target) + goal + inset_map(config, first_target, view)


def view_of(config: Config, runs: Sequence[State], margin: float = _MARGIN) -> Viewport:
    """Holds the sheep, the target and all terrain but the field. A far dog is let go."""
    view = view_from_above(config, runs, margin)
    if config.dimensions == 2:
        return view
    heights = np.concatenate([run.sheep_positions[..., 2].ravel() for run in runs])
    height = max(view.height / ABOVE.share, (1 + 2 * margin) * np.ptp(heights) / SIDE.share)
    return view._replace(height=height, level=(heights.min() + heights.max()) / 2)


def view_from_above(config: Config, runs: Sequence[State], margin: float = _MARGIN) -> Viewport:
    """As `view_of`, with no room for a view from the side."""
    runs = [PLANE.of_state(run) for run in runs]
    targets = np.concatenate([as_complex(run.target).ravel() for run in runs])
    unfenced = config.model_copy(
        update={"terrain": config.terrain.model_copy(update={"field": None})}
    )
    fixed = [shape.outline() for shape in scenery(unfenced, runs[0].target.reshape(-1, 2)[0])]
    if config.terrain.torus:
        return Viewport.around(np.concatenate(fixed), 0.02)
    fixed += [
        np.add.outer(np.unique(targets), shape.radius * np.array([1 + 1j, -1 - 1j])).ravel()
        for shape in target_shapes(config)
    ]
    for run in runs:
        sheep = run.sheep_positions
        fixed.append(as_complex([(sheep[..., 0].min(), sheep[..., 1].min())]))
        fixed.append(as_complex([(sheep[..., 0].max(), sheep[..., 1].max())]))
    dogs = np.concatenate([as_complex(run.dog_positions).ravel() for run in runs])
    starts = [as_complex(run.dog_positions).ravel()[: config.dogs.count] for run in runs]
    reach = _DOG_REACH if config.dimensions == 2 else _FALCON_REACH
    near = Viewport.around(np.concatenate(fixed + starts), reach).holds(dogs)
    view = Viewport.around(np.concatenate([*fixed, dogs[near]]), margin)
    side = _LONE_SIDE * config.scale.length
    return view if view.width or view.height else Viewport(view.centre, side, side)


def body_of(birds: Floats) -> tuple[Floats, Floats]:
    """The middle and radius of (..., N, 3) birds, but for the few that the flock has lost."""
    middle = np.median(birds, axis=-2)
    distances = np.linalg.norm(birds - middle[..., None, :], axis=-1)
    return middle, 1.2 * np.quantile(distances, 0.9, axis=-1)


def action_arrows(config: Config, actions: Floats) -> Floats:
    """As long as the root of each action's size, or a steady push would be too short to see."""
    if config.flock.moves_dogs:  # Then an action is a setting, and has no direction.
        return np.zeros(actions.shape)
    sizes = np.linalg.norm(actions, axis=-1, keepdims=True)
    return np.asarray(actions / np.sqrt(sizes.clip(1e-12)))


def sheep_radius(config: Config, dispersion: float, spacing: float = math.inf) -> float:
    """How large to draw sheep so that they stay apart, in an even disc or at a known `spacing`."""
    if config.flock.size == 1:
        return math.inf
    even = 0.36 * math.sqrt(2 * math.pi * dispersion / config.flock.size)
    if config.dimensions == 3:  # They hide each other.
        even *= 0.7
    return min(even, 0.55 * spacing) * math.sqrt(max(1, config.flock.size / MAX_SHEEP))
