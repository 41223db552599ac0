"""Keeping the `Step` of a batch up to date: its states, the flock's statistics and the task's."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from herding_env.arrays import Flags, Floats, Integers, Records, checked_values, read_only
from herding_env.config import Config
from herding_env.config.walls import fixed_walls
from herding_env.errors import PluginError
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length, shortest
from herding_env.mdp.measures import FlockStatistics
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.task import task_of
from herding_env.state import DrawnStart, State

_NOW, _BEFORE = 0, 1
# A slower dog is at rest, and keeps its heading.
_LEAST_SPEED = 1e-9


@kernel
def copy_array(source: Floats, destination: Floats) -> None:
    """Several times faster than numba's own assignment."""
    flat_source, flat_destination = source.ravel(), destination.ravel()
    for index in range(len(flat_source)):
        flat_destination[index] = flat_source[index]


@kernel
def _heading(velocities: Floats, dog: int, at_rest: float) -> float:
    x, y = velocities[dog, 0], velocities[dog, 1]
    return math.atan2(y, x) if abs(x) + abs(y) > _LEAST_SPEED else at_rest


@kernel
def _facing(positions: Floats, dog: int, target: Floats, torus: float) -> float:
    """Towards the target. A dog that faced the flock would know where hidden sheep are."""
    x, y = target[0] - positions[dog, 0], target[1] - positions[dog, 1]
    return math.atan2(shortest(y, torus), shortest(x, torus))


@compiled
def headings_of_travel(
    positions: Floats, velocities: Floats, target: Floats, torus: float
) -> Floats:
    """Point dogs' headings over an episode, from their first `positions` and all `velocities`."""
    headings = np.empty(velocities.shape[:2])
    for dog in range(len(positions)):
        heading = _facing(positions, dog, target, torus)
        for frame in range(len(velocities)):
            heading = headings[frame, dog] = _heading(velocities[frame], dog, heading)
    return headings


@kernel
def _follow_target(goals: Floats, targets: Floats, when: int, env: int) -> None:
    """It writes only when the target has moved."""
    for axis in range(goals.shape[3]):
        if goals[when, env, 0, axis] != targets[when, env, axis]:
            for sheep in range(goals.shape[2]):
                goals[when, env, sheep, axis] = targets[when, env, axis]


@compiled
def _move_on(
    motion: Floats,
    kept_targets: Floats,
    goals: Floats,
    has_goals: Flags,
    headings: Floats,
    kept_actions: Floats,
    times: Floats,
    steps: Integers,
    statistics: Records,
    period: float,
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    actions: Floats,
) -> None:
    """What was now becomes what was before, and the last four arguments become what is now."""
    copy_array(motion[_NOW], motion[_BEFORE])
    copy_array(kept_targets[_NOW], kept_targets[_BEFORE])
    copy_array(positions, motion[_NOW, 0])
    copy_array(velocities, motion[_NOW, 1])
    copy_array(targets, kept_targets[_NOW])
    copy_array(actions, kept_actions)
    copy_array(headings[_NOW], headings[_BEFORE])
    size, dogs = goals.shape[2], headings.shape[2]
    every_velocity = velocities.reshape(-1, velocities.shape[2])
    for env in range(len(steps)):
        for when in range(0 if has_goals[env] else 2):
            _follow_target(goals, kept_targets, when, env)
        for dog in range(dogs):
            row = env * (size + dogs) + size + dog
            headings[_NOW, env, dog] = _heading(every_velocity, row, headings[_NOW, env, dog])
        steps[env] += 1
        times[_BEFORE, env], times[_NOW, env] = times[_NOW, env], steps[env] * period
        statistics[env].last_route_length = length(statistics[env].route)


@compiled
def _place(
    motion: Floats,
    kept_targets: Floats,
    goals: Floats,
    has_goals: Flags,
    headings: Floats,
    torus: float,
    steps: Integers,
    envs: Integers,
    positions: Floats,
    velocities: Floats,
    targets: Floats,
) -> None:
    """The last three arguments become what is now and, at an episode's start, what was before."""
    for row, env in enumerate(envs):
        for when in range(2 if steps[env] == 0 else 1):
            copy_array(positions[row], motion[when, 0, env])
            copy_array(velocities[row], motion[when, 1, env])
            copy_array(targets[row], kept_targets[when, env])
            if not has_goals[env]:
                _follow_target(goals, kept_targets, when, env)
            for dog, animal in enumerate(range(goals.shape[2], positions.shape[1])):
                if math.isnan(headings[when, env, dog]):
                    at_rest = _facing(positions[row], animal, targets[row], torus)
                    headings[when, env, dog] = _heading(velocities[row], animal, at_rest)


class Tracker:
    """Keeps `step` for `count` envs. Its arrays have a row for each, and change in place."""

    def __init__(self, config: Config, count: int) -> None:
        self._task, self._everyone = task_of(config), np.arange(count)
        size, axes = config.flock.size, config.dimensions
        # These five are now and before. The motion is of positions and velocities.
        self._motion = np.zeros((2, 2, count, size + config.dogs.count, axes))
        self._targets, self._times = np.zeros((2, count, axes)), np.zeros((2, count))
        self._goals = np.zeros((2, count, size, axes))
        self._headings = np.zeros((2, count, config.dogs.count))
        self._walls, self.has_goals = fixed_walls(config, count), np.zeros(count, bool)
        self._actions = np.zeros((count, config.dogs.count, axes))
        self._first_targets = np.zeros((count, axes))
        self.steps, self.seen = np.zeros(count, np.int64), np.ones((count, size), bool)
        self._flock = FlockStatistics(config, count)
        self.statistics = self._flock.records
        self._at_goal, self._readable = self.statistics["penned"], self._flock.by_name()
        self._flag_type = self._at_goal.dtype, self._at_goal.shape
        self.task_measures: dict[str, Floats] = {}
        self._totals: list[str] = []
        kept = self._motion, self._targets, self._goals, self.has_goals, self._headings
        clock = self._times, self.steps, self.statistics, config.engine.control_period
        self._move_on = BoundCall(_move_on, *kept, self._actions, *clock)
        self._place = functools.partial(_place, *kept, float(config.terrain.torus), self.steps)
        packed = *self._motion[_NOW], self._targets[_NOW], self.statistics
        surroundings = self._walls, self._goals[_NOW], self._headings[_NOW]
        self.step = Step(
            config,
            self._state(_NOW, size),
            self._state(_BEFORE, size),
            read_only(self._actions),
            self._readable,
            read_only(self.seen),
            np.broadcast_to(True, (count, config.dogs.count, size + config.dogs.count)),
            read_only(self._first_targets),
            Packed(*map(read_only, (*packed, *surroundings))),
        )

    def measure(
        self,
        positions: Floats,
        velocities: Floats,
        targets: Floats,
        actions: Floats,
        headings: Floats | None = None,
    ) -> Step:
        """Takes in a step, after which the sheep and then the dogs move like this.

        Without `headings`, each dog faces the way that it last moved.
        """
        self._move_on.run_on(positions, velocities, targets, actions)
        if headings is not None:
            self._headings[_NOW] = headings
        self._update(self._everyone)
        for totals, added in self._increments() if self._totals else ():
            totals += added
        self._at_goal[...] = self._is_at_goal()
        return self.step

    def jump(self, envs: Integers, positions: Floats, velocities: Floats, targets: Floats) -> None:
        """Takes in a change of these envs that took no time."""
        self._place(envs, positions, velocities, np.array(targets, float, order="C"))
        self._update(envs)
        for totals, _ in self._increments():
            totals[self.steps == 0] = 0
        self._at_goal[...] = self._is_at_goal()

    def restart(self, envs: Integers, starts: Sequence[DrawnStart]) -> None:
        """Turns these envs' clocks back. The `jump` that follows begins their episodes."""
        self.steps[envs] = self._times[:, envs] = self._actions[envs] = 0
        self._headings[:, envs] = np.nan  # For `jump` to find.
        for env, start in zip(envs.tolist(), starts, strict=True):
            self._first_targets[env] = start.target
            if start.goals is not None or self.has_goals[env]:
                self.has_goals[env] = start.goals is not None
                self._goals[:, env] = start.target if start.goals is None else start.goals
            if start.walls is not None:
                self._walls[env] = 0
                self._walls[env, : len(start.walls)] = start.walls
            if start.dog_headings is not None:
                turned = np.abs(start.dog_headings) > np.pi
                wrapped = np.angle(np.exp(1j * start.dog_headings))
                self._headings[:, env] = np.where(turned, wrapped, start.dog_headings)

    def replay(self, states: State, actions: Floats) -> Step:
        """Takes in one recorded episode, with a row for each of its states in place of each env."""
        positions = np.hstack([states.sheep_positions, states.dog_positions])
        velocities = np.hstack([states.sheep_velocities, states.dog_velocities])
        self._motion[_NOW] = positions, velocities
        self._targets[_NOW], self._times[_NOW] = states.target, states.time
        self._actions[1:], self._first_targets[:] = actions, states.target[0]
        self._goals[_NOW], self._headings[_NOW] = states.goals, states.dog_headings
        self._walls[:, : states.walls.shape[1]] = states.walls
        earlier = np.maximum(self._everyone - 1, 0)
        changing = self._targets, self._times, self._goals, self._headings
        for now, before in (self._motion.swapaxes(1, 2), *changing):
            before[:] = now[earlier]
        self._update(self._everyone)
        self.statistics["last_route_length"] = np.abs(self.statistics["route"][earlier])
        for totals, added in self._increments():
            totals[1:] = added[1:].cumsum()
        self._at_goal[...] = self._is_at_goal()
        return self.step

    def memory(self) -> dict[str, NDArray[Any]]:
        """All that it keeps, with the env as the first axis."""
        return {
            "motion": np.moveaxis(self._motion, 2, 0),
            "targets": self._targets.swapaxes(0, 1),
            "walls": self._walls,
            "goals": self._goals.swapaxes(0, 1),
            "has goals": self.has_goals,
            "headings": self._headings.swapaxes(0, 1),
            "times": self._times.T,
            "actions": self._actions,
            "first targets": self._first_targets,
            "steps": self.steps,
            "last route lengths": self.statistics["last_route_length"],
            **{f"total {name}": self.task_measures[name] for name in self._totals},
        }

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        """Goes on from a copy of `memory`."""
        for key in saved:
            if key.startswith("total "):
                self._total(key.removeprefix("total "))
        for key, array in self.memory().items():
            array[:] = saved.get(key, 0)
        self._update(self._everyone)
        self._at_goal[...] = self._is_at_goal()

    def flags(self, method: str, values: ArrayLike) -> Flags:
        """What a method of the task gave, as one flag for each env."""
        if type(values) is np.ndarray and (values.dtype, values.shape) == self._flag_type:
            return values
        return self._checked(method, values).astype(bool)

    def _state(self, when: int, size: int) -> State:
        positions, velocities = self._motion[when]
        animals = positions[:, :size], velocities[:, :size], positions[:, size:]
        fields = *animals, velocities[:, size:], self._targets[when], self._times[when]
        surroundings = self._walls, self._goals[when], self._headings[when]
        return State(*map(read_only, (*fields, *surroundings)))

    def _update(self, envs: Integers) -> None:
        self._flock.update(self.step.packed, envs)
        for name, values in self._task.measure(self.step).items():
            self._column(name)[:] = self._checked(f"the measure '{name}'", values)

    def _is_at_goal(self) -> Flags:
        return self.flags("at_goal", self._task.at_goal(self.step))

    def _increments(self) -> list[tuple[Floats, Floats]]:
        """Each total, and what the latest step adds to it."""
        return [
            (self._total(name), self._checked(f"the total '{name}'", values))
            for name, values in self._task.accumulate(self.step).items()
        ]

    def _total(self, name: str) -> Floats:
        if name not in self._totals:
            self._column(name, is_new=True)
            self._totals.append(name)
        return self.task_measures[name]

    def _column(self, name: str, is_new: bool = False) -> Floats:
        if is_new or name not in self.task_measures:
            if name in self._readable or name.startswith(("is_success", "reward", "_")):
                raise PluginError(f"the task '{self._task.kind}' cannot call a measure '{name}'")
            self.task_measures[name] = np.zeros(len(self.steps))
            self._readable[name] = read_only(self.task_measures[name])
        return self.task_measures[name]

    def _checked(self, what: str, values: ArrayLike) -> NDArray[Any]:
        return checked_values(f"{what} of the task '{self._task.kind}'", values, self.steps.shape)
