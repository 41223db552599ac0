"""Drawing the start of an episode."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from herding_env.arrays import Floats, coordinates
from herding_env.config import Config
from herding_env.errors import ConfigError, InputError, suggest
from herding_env.kernels.jit import compiled
from herding_env.terrain.routes import can_reach, is_open, route_map, wall_gaps

OPTIONS = ("sheep", "dogs", "target", "sheep_velocities", "dog_velocities")
DEFAULT_RADIUS = 45.0
_ATTEMPTS = 200
# The share of a disc that circles of diameter `spacing` cover. Random placement jams at about 0.55.
_RANDOM_COVER = 0.35


class Start(NamedTuple):
    positions: Floats
    """(sheep + dogs, 2)"""
    velocities: Floats
    target: Floats


def read_options(config: Config, options: Any, count: int | None = None) -> dict[str, Floats]:
    """Checked reset options. For `count` envs, each may be given once or once per env."""
    if not isinstance(options, Mapping | None):
        raise InputError(f"reset options must be a dict, got {options!r:.60}")
    sheep, dogs = (config.flock.size, 2), (config.dogs.count, 2)
    shapes = dict(zip(OPTIONS, [sheep, dogs, (2,), sheep, dogs], strict=True))
    checked = {}
    for key, value in (options or {}).items():
        if key not in shapes:
            raise InputError(f"unknown reset option '{key}'; {suggest(key, shapes)}")
        if value is None:
            continue
        shape = shapes[key]
        whole = shape if count is None else (count, *shape)
        allowed = dict.fromkeys([shape, whole, *([(2,)] if shape == (1, 2) else [])])
        array = coordinates(f"the reset option '{key}'", value, *allowed)
        checked[key] = np.broadcast_to(array, whole)
    return checked


@compiled
def _keep_spaced(candidates: Floats, spacing: float, points: Floats, kept: int) -> int:
    """Appends candidates that keep their distance to the first `kept` points. Returns the count."""
    for x, y in candidates:
        if kept == len(points):
            break
        for other in range(kept):
            if (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 < spacing**2:
                break
        else:
            points[kept, 0], points[kept, 1] = x, y
            kept += 1
    return kept


def _polar(radius: Any, angle: Any) -> Floats:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)


class Starts:
    """The starts of one config. Making it refuses those that can never be drawn."""

    def __init__(self, config: Config) -> None:
        self._config = config
        start, size = config.start, config.flock.size
        # In any smaller disc, the spiral would put sheep closer than 0.7 of the spacing.
        smallest = DEFAULT_RADIUS * start.spacing / 6 * math.sqrt(size / 200)
        grown = max(DEFAULT_RADIUS, smallest)
        self._radius = start.radius or grown
        self._dog_margin = 0.0 if start.radius else grown - DEFAULT_RADIUS
        self._fills_torus = bool(config.terrain.torus) and start.radius is None
        self._cover = size * (start.spacing / (2 * self._radius + start.spacing)) ** 2
        if size > 1 and self._radius < smallest and start.sheep is None:
            raise ConfigError(
                f"{size} sheep do not fit {start.spacing:g} apart in a disc of radius "
                f"{self._radius:g}; raise start.radius to {math.ceil(smallest)}, "
                "or lower start.spacing"
            )
        self._routes = route_map(config.terrain)
        if problem := self.target_problem(np.array(start.target)):
            raise ConfigError(problem)

    def draw(self, random: np.random.Generator, given: Mapping[str, Floats]) -> Start:
        """A start with the `given` reset options, drawn again while terrain is in its way."""
        if "target" in given and (problem := self.target_problem(given["target"])):
            raise InputError(problem)
        for _ in range(_ATTEMPTS):
            start = self._draw(random, given)
            problem = self._start_problem(start)
            if problem is None:
                return start
        raise (InputError if given else ConfigError)(f"no possible start: {problem}")

    def target_problem(self, target: Floats, centre: complex | None = None) -> str | None:
        """Why a flock at `centre` cannot reach `target` and the waypoints, if it cannot."""
        if not self._config.terrain.has_walls:
            return None
        goals = np.array([target, *self._config.task.waypoints])
        if problem := self._blocked("the target", goals):
            return problem
        for (x, y), (next_x, next_y) in itertools.pairwise(goals):
            if not is_open(complex(x, y), complex(next_x, next_y), self._routes.walls):
                return (
                    f"the target would walk through a wall on its way to ({next_x:g}, {next_y:g})"
                )
        for x, y in goals:
            if centre is not None and not can_reach(centre, complex(x, y), self._routes):
                return (
                    f"the target at ({x:g}, {y:g}) cannot be reached by a way that keeps "
                    f"terrain.clearance, {self._routes.clearance:g}, from every wall"
                )
        return None

    def _start_problem(self, start: Start) -> str | None:
        if not self._config.terrain.has_walls:
            return None
        sheep, dogs = np.split(start.positions, [self._config.flock.size])
        return (
            self._blocked("a sheep", sheep)
            or self._blocked("a dog", dogs)
            or self.target_problem(start.target, complex(*sheep.mean(axis=0)))
        )

    def _blocked(self, what: str, points: Floats) -> str | None:
        places = {"inside an obstacle or on a fence": wall_gaps(points, self._routes.walls) < -1e-6}
        if field := self._config.terrain.field:
            beyond = (points < field[:2]) | (points > field[2:])
            places["outside the field"] = beyond[:, 0] | beyond[:, 1]
        for place, there in places.items():
            for x, y in points[there][:1]:
                return f"{what} at ({x:g}, {y:g}) is {place}"
        return None

    def _draw(self, random: np.random.Generator, given: Mapping[str, Floats]) -> Start:
        start, size = self._config.start, self._config.flock.size
        target = np.array(given.get("target", start.target))
        sheep = given.get("sheep", start.sheep)
        if sheep is not None:
            centre = np.mean(sheep, axis=0)
        elif self._fills_torus:
            centre, sheep = (
                np.zeros(2),
                (random.random((size, 2)) - 0.5) * self._config.terrain.torus,
            )
        else:
            away = _polar(random.uniform(*start.flock_distance), random.uniform(0, 2 * math.pi))
            centre = target + away if start.flock_centre is None else np.array(start.flock_centre)
            sheep = centre + self._disc(random)
        dogs = given.get("dogs", start.dogs)
        if dogs is None:
            dogs = centre + self._arc(random, centre - target)
        positions = np.concatenate([sheep, np.reshape(dogs, (-1, 2))])
        velocities = np.zeros_like(positions)
        if start.speed:
            velocities[:size] = _polar(start.speed, random.uniform(0, 2 * math.pi, size))
        velocities[:size] = given.get("sheep_velocities", velocities[:size])
        velocities[size:] = given.get("dog_velocities", 0.0)
        return Start(positions, velocities, target)

    def _arc(self, random: np.random.Generator, behind: Floats) -> Floats:
        start, count = self._config.start, self._config.dogs.count
        distance = random.uniform(*start.dog_distance) + self._dog_margin
        degrees = random.uniform(*start.dog_bearing) + start.dog_gap * (
            np.arange(count) - (count - 1) / 2
        )
        return _polar(distance, math.atan2(behind[1], behind[0]) + np.radians(degrees))

    def _disc(self, random: np.random.Generator) -> Floats:
        size, spacing = self._config.flock.size, self._config.start.spacing
        # Random placement costs size², which only the spiral spares a very large flock.
        if spacing and (self._cover > _RANDOM_COVER or size > 5000):
            return self._spiral(random)
        points, kept = np.empty((size, 2)), 0
        for _ in range(_ATTEMPTS):
            area, turn = random.random((2, 2 * size))
            candidates = _polar(self._radius * np.sqrt(area), 2 * math.pi * turn)
            if not spacing:
                return candidates[:size]
            kept = _keep_spaced(candidates, spacing, points, kept)
            if kept == size:
                return points
        return self._spiral(random)  # In a small disc, the first sheep can leave no room.

    def _spiral(self, random: np.random.Generator) -> Floats:
        """A sunflower's seeds (Vogel, 1979), turned at random and each shaken a little."""
        size = self._config.flock.size
        order = np.arange(size)
        jitter = 0.08 * self._radius / math.sqrt(size)
        angles = order * math.pi * (3 - math.sqrt(5)) + random.uniform(0, 2 * math.pi)
        seeds = _polar((self._radius - jitter) * np.sqrt((order + 0.5) / size), angles)
        return seeds + _polar(jitter * random.random(size), 2 * math.pi * random.random(size))
