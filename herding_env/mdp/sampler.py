"""Starts that an episode can begin from: the task's, with the reset options, clear of terrain."""

import copy
import itertools
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from herding_env.arrays import MAX_COORDINATE, Floats, checked_values
from herding_env.config import Config
from herding_env.errors import ConfigError, InputError, PluginError
from herding_env.mdp.task import task_of
from herding_env.starts.options import start_shapes
from herding_env.starts.start import Start
from herding_env.state import DrawnStart
from herding_env.terrain.geometry import in_use, is_inside
from herding_env.terrain.layouts import draw_layout
from herding_env.terrain.routes import can_reach, is_open, route_map, wall_gaps
from herding_env.terrain.search import have_routes

_ATTEMPTS = 200
_ATTEMPTS_IN_A_LAYOUT = 10


class StartSampler:
    """Draws the starts of one config. Making it refuses a config that can have none."""

    def __init__(self, config: Config) -> None:
        self._use(config)
        self._fixed = config.terrain.walls()
        try:
            self._task.check(config)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        if problem := self.target_problem(np.array(config.start.target)):
            raise ConfigError(problem)
        if config.terrain.layout:
            self._draw_with_layout(np.random.default_rng(0))
        if config.has_levels:
            StartSampler(config.at_difficulty(0))

    def draw(self, random: np.random.Generator, given: Mapping[str, Floats]) -> DrawnStart:
        """A start is drawn again while terrain is in its way. No option changes a seed's walls."""
        if self._config.has_levels:
            return self._draw_level(random, dict(given))
        site: Mapping[str, Floats] = {}
        if self._terrain.layout:
            start, site = self._draw_with_layout(random)
            if not given:
                return start
        if "target" in given and (
            problem := self.target_problem(given["target"], walls=site.get("walls"))
        ):
            raise InputError(problem)
        start, problem = self._try(_ATTEMPTS, random, {**site, **given})
        if problem:
            raise (InputError if given else ConfigError)(f"no possible start: {problem}")
        return start

    def target_problem(
        self, target: Floats, centre: complex | None = None, walls: Floats | None = None
    ) -> str | None:
        """Why a flock at `centre` cannot reach `target` and its later stops, if it cannot.

        `walls` are one env's. By default they are the fixed ones.
        """
        terrain = self._terrain
        if not terrain.has_walls:
            return None
        walls = self._fixed if walls is None else in_use(walls).copy()
        stops = np.array([target, *self._task.target_stops()])
        if problem := self._blocked("the target", stops, walls):
            return problem
        if terrain.pen and not is_inside(complex(*stops[-1]), terrain.pen_corners()):
            return f"the target at ({stops[-1, 0]:g}, {stops[-1, 1]:g}) is outside terrain.pen"
        for (x, y), (next_x, next_y) in itertools.pairwise(stops):
            if not is_open(complex(x, y), complex(next_x, next_y), walls):
                return (
                    f"the target would walk through a wall on its way to ({next_x:g}, {next_y:g})"
                )
        for x, y in stops:
            if centre is not None and not self._can_reach(centre, complex(x, y), walls):
                return (
                    f"the target at ({x:g}, {y:g}) cannot be reached by a way that keeps "
                    f"terrain.clearance, {terrain.clearance:g}, from every wall"
                )
        return None

    def _use(self, config: Config) -> None:
        self._config, self._task, self._shapes = config, task_of(config), start_shapes(config)
        self._terrain = config.terrain

    def _draw_level(self, random: np.random.Generator, given: dict[str, Floats]) -> DrawnStart:
        """As that level's own config draws it. The rows left over repeat the last sheep's."""
        asked = given.pop("difficulty", self._config.difficulty)
        if asked is None:  # From a stream apart, so that the seed gives the level's own start.
            asked = np.random.default_rng(cast(Any, random.bit_generator).jumped()).random()
        difficulty = float(asked)
        level, sampler = self._config.at_difficulty(difficulty), copy.copy(self)
        sampler._use(level)
        start, size, room = sampler.draw(random, given), level.flock.size, self._config.flock.size
        sheep = np.minimum(np.arange(room), size - 1)
        animals = np.append(sheep, np.arange(size, len(start.positions)))
        velocities = start.velocities[animals]
        velocities[size:room] = 0
        return start._replace(
            positions=start.positions[animals],
            velocities=velocities,
            goals=None if start.goals is None else start.goals[sheep],
            difficulty=difficulty,
            level=level,
        )

    def _draw_with_layout(
        self, random: np.random.Generator
    ) -> tuple[DrawnStart, Mapping[str, Floats]]:
        """Walls that leave a start and a way: that start, and what the task was told of them."""
        for _ in range(_ATTEMPTS):
            walls, centre = draw_layout(self._config, random)
            site = {"walls": np.concatenate([self._fixed, walls])}
            site |= {} if centre is None else {"flock_centre": centre}
            start, problem = self._try(_ATTEMPTS_IN_A_LAYOUT, random, site)
            if not problem:
                return start, site
        raise ConfigError(
            f"the layout '{self._terrain.layout}' left no start with a way for the flock in "
            f"{_ATTEMPTS} draws; in the last, {problem}"
        )

    def _try(
        self, attempts: int, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> tuple[DrawnStart, str | None]:
        """The first start that has no problem, or else the last, with its problem."""
        for _ in range(attempts):
            start = self._checked(self._task.draw_start(self._config, random, given), given)
            if not (problem := self._start_problem(start, given)):
                break
        return start, problem

    def _checked(self, start: Start, given: Mapping[str, Floats]) -> DrawnStart:
        source = f"the start of the task '{self._task.kind}'"
        if not isinstance(start, Start):
            raise PluginError(f"{source} must be a Start, got {start!r:.60}")
        config, size = self._config, self._config.flock.size
        # One block, so that one look finds any NaN: both kinds of rows, and then the target.
        block = np.empty((2 * (size + config.dogs.count) + 1, config.dimensions))
        positions, velocities = block[:-1].reshape(2, -1, config.dimensions)
        places = positions[:size], positions[size:], block[-1], velocities[:size], velocities[size:]
        for (name, shape), drawn, place in zip(self._shapes.items(), start, places, strict=False):
            value = given.get(name, drawn)
            is_plain = isinstance(value, np.ndarray) and value.shape == shape
            is_plain |= name.endswith("velocities") and isinstance(value, int | float)
            place[:] = value if is_plain else checked_values(f"{name} in {source}", value, shape)
        optional: dict[str, Any] = {
            name: checked_values(f"{name} in {source}", value, self._shapes[name]).astype(float)
            for name in ("goals", "dog_headings")
            if (value := given.get(name, getattr(start, name))) is not None
        }
        for array in (block, *optional.values()):
            if not np.abs(array).max(initial=0) <= MAX_COORDINATE:
                raise PluginError(
                    f"{source} must be finite (no NaN) and within ±{MAX_COORDINATE:g}"
                )
        return DrawnStart(positions, velocities, block[-1], walls=given.get("walls"), **optional)

    def _start_problem(self, start: DrawnStart, given: Mapping[str, Floats]) -> str | None:
        if not self._terrain.has_walls:
            return None
        size, walls = self._config.flock.size, given.get("walls", self._fixed)
        sheep, dogs = start.positions[:size], start.positions[size:]
        return (
            self._blocked("a sheep", sheep, walls)
            or self._blocked("a dog", dogs, walls)
            or (None if start.goals is None else self._blocked("a goal", start.goals, walls))
            or self.target_problem(start.target, complex(*sheep.mean(axis=0)), start.walls)
            or (self._cut_off(start, given) if self._terrain.layout else None)
        )

    def _cut_off(self, start: DrawnStart, given: Mapping[str, Floats]) -> str | None:
        """An animal that a layout shuts in or out. One that a user placed may stand anywhere."""
        size, walls, listed = self._config.flock.size, given["walls"], self._config.start
        points = np.concatenate([start.positions, *([] if start.goals is None else [start.goals])])
        has_way = have_routes(points, complex(*start.target), walls, self._terrain.clearance)
        has_way[:size] |= "sheep" in given or listed.sheep is not None
        has_way[size : len(start.positions)] |= "dogs" in given or listed.dogs is not None
        for x, y in points[~has_way][:1]:
            return f"walls cut off the animal or goal at ({x:g}, {y:g}) from the target"
        return None

    def _can_reach(self, start: complex, target: complex, walls: Floats) -> bool:
        if not self._terrain.layout:
            return can_reach(start, target, route_map(self._terrain))
        starts = np.array([[start.real, start.imag]])
        return bool(have_routes(starts, target, walls, self._terrain.clearance)[0])

    def _blocked(self, what: str, points: Floats, walls: Floats) -> str | None:
        gaps = wall_gaps(points, walls) / self._config.scale.length
        places = {"inside an obstacle or on a fence": gaps < -1e-8}
        if field := self._terrain.field:
            beyond = (points < field[:2]) | (points > field[2:])
            places["outside the field"] = beyond[:, 0] | beyond[:, 1]
        for place, there in places.items():
            for x, y in points[there][:1]:
                return f"{what} at ({x:g}, {y:g}) is {place}"
        return None
