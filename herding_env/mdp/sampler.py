"""Starts that an episode can begin from: the task's, with the reset options, clear of terrain."""

import itertools
from collections.abc import Mapping

import numpy as np

from herding_env.arrays import MAX_COORDINATE, Floats, checked_values
from herding_env.config import Config
from herding_env.errors import ConfigError, InputError, PluginError
from herding_env.mdp.task import task_of
from herding_env.starts.options import start_shapes
from herding_env.starts.start import Start
from herding_env.terrain.geometry import is_inside
from herding_env.terrain.routes import can_reach, is_open, route_map, wall_gaps

_ATTEMPTS = 200


class StartSampler:
    """Draws the starts of one config. Making it refuses a config that can have none."""

    def __init__(self, config: Config) -> None:
        self._config, self._task, self._shapes = config, task_of(config), start_shapes(config)
        self._routes = route_map(config.terrain)
        try:
            self._task.check(config)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        if problem := self.target_problem(np.array(config.start.target)):
            raise ConfigError(problem)

    def draw(
        self, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> tuple[Floats, Floats, Floats]:
        """The positions and velocities of the sheep and then the dogs, and the target.

        A start is drawn again while terrain is in its way.
        """
        if "target" in given and (problem := self.target_problem(given["target"])):
            raise InputError(problem)
        for _ in range(_ATTEMPTS):
            start = self._task.draw_start(self._config, random, given)
            positions, velocities, target = self._as_arrays(start, given)
            problem = self._start_problem(positions, target)
            if problem is None:
                return positions, velocities, target
        raise (InputError if given else ConfigError)(f"no possible start: {problem}")

    def target_problem(self, target: Floats, centre: complex | None = None) -> str | None:
        """Why a flock at `centre` cannot reach `target` and its later stops, if it cannot."""
        terrain = self._config.terrain
        if not terrain.has_walls:
            return None
        goals = np.array([target, *self._task.target_stops()])
        if problem := self._blocked("the target", goals):
            return problem
        if terrain.pen and not is_inside(complex(*goals[-1]), terrain.pen_corners()):
            return f"the target at ({goals[-1, 0]:g}, {goals[-1, 1]:g}) is outside terrain.pen"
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

    def _as_arrays(
        self, start: Start, given: Mapping[str, Floats]
    ) -> tuple[Floats, Floats, Floats]:
        source = f"the start of the task '{self._task.kind}'"
        if not isinstance(start, Start):
            raise PluginError(f"{source} must be a Start, got {start!r:.60}")
        config, size = self._config, self._config.flock.size
        # One block, so that one look finds any NaN: both kinds of rows, and then the target.
        block = np.empty((2 * (size + config.dogs.count) + 1, config.dimensions))
        positions, velocities = block[:-1].reshape(2, -1, config.dimensions)
        places = positions[:size], positions[size:], block[-1], velocities[:size], velocities[size:]
        for (name, shape), drawn, place in zip(self._shapes.items(), start, places, strict=True):
            value = given.get(name, drawn)
            is_plain = isinstance(value, np.ndarray) and value.shape == shape
            is_plain |= name.endswith("velocities") and isinstance(value, int | float)
            place[:] = value if is_plain else checked_values(f"{name} in {source}", value, shape)
        if not np.abs(block).max() <= MAX_COORDINATE:
            raise PluginError(f"{source} must be finite (no NaN) and within ±{MAX_COORDINATE:g}")
        return positions, velocities, block[-1]

    def _start_problem(self, positions: Floats, target: Floats) -> str | None:
        if not self._config.terrain.has_walls:
            return None
        sheep, dogs = np.split(positions, [self._config.flock.size])
        return (
            self._blocked("a sheep", sheep)
            or self._blocked("a dog", dogs)
            or self.target_problem(target, complex(*sheep.mean(axis=0)))
        )

    def _blocked(self, what: str, points: Floats) -> str | None:
        gaps = wall_gaps(points, self._routes.walls) / self._config.scale.length
        places = {"inside an obstacle or on a fence": gaps < -1e-8}
        if field := self._config.terrain.field:
            beyond = (points < field[:2]) | (points > field[2:])
            places["outside the field"] = beyond[:, 0] | beyond[:, 1]
        for place, there in places.items():
            for x, y in points[there][:1]:
                return f"{what} at ({x:g}, {y:g}) is {place}"
        return None
