"""Keeping the `Step` of a batch up to date: its states, the flock's statistics and the task's."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from herding_env.arrays import Flags, Floats, Integers, checked_values, read_only
from herding_env.config import Config
from herding_env.config.walls import fixed_walls
from herding_env.errors import PluginError
from herding_env.kernels.binding import BoundCall
from herding_env.mdp.measures import FlockStatistics
from herding_env.mdp.motion import BEFORE, NOW, hide_absent, move_on, place
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.task import replaced, task_of
from herding_env.state import DrawnStart, State


class Tracker:
    """Keeps `step` for `count` envs. Its arrays have a row for each, and change in place."""

    def __init__(self, config: Config, count: int) -> None:
        self._task, self._everyone = task_of(config), np.arange(count)
        self._task_measure, self._test_goal = replaced(self._task, "measure"), self._task.at_goal
        size, dogs, axes = config.flock.size, config.dogs.count, config.dimensions
        # These five are now and before. The motion is of positions and velocities.
        self._motion = np.zeros((2, 2, count, size + dogs, axes))
        self._targets, self._times = np.zeros((2, count, axes)), np.zeros((2, count))
        self._goals = np.zeros((2, count, size, axes))
        self._headings = np.zeros((2, count, dogs))
        self._walls, self.has_goals = fixed_walls(config, count), np.zeros(count, bool)
        self._actions = np.zeros((count, dogs, axes))
        self._first_targets = np.zeros((count, axes))
        self.steps, self.seen = np.zeros(count, np.int64), np.ones((count, size), bool)
        self.difficulties, self._present = np.ones(count), np.ones((count, size), bool)
        self._flock = FlockStatistics(config, count)
        self.statistics = self._flock.records
        self._at_goal, self._readable = self.statistics["penned"], self._flock.by_name()
        self._flag_type = self._at_goal.dtype, self._at_goal.shape
        self.task_measures: dict[str, Floats] = {}
        self._totals: list[str] = []
        kept = self._motion, self._targets, self._goals, self.has_goals, self._headings
        clock = self._times, self.steps, self.statistics, config.engine.control_period
        self._move_on = BoundCall(move_on, *kept, self._actions, *clock)
        self._place = functools.partial(place, *kept, float(config.terrain.torus), self.steps)
        self._hide_absent, self._seen_by = None, np.broadcast_to(True, (count, dogs, size + dogs))
        if "size" in config.easiest.flock:
            flock = self._motion, self._targets, self._present, float(config.terrain.torus)
            self._hide_absent = functools.partial(hide_absent, *flock, self.steps)
            self._seen_by = self._seen_by.copy()
        packed = *self._motion[NOW], self._targets[NOW], self.statistics
        surroundings = self._walls, self._goals[NOW], self._headings[NOW], self._present
        self.step = Step(
            config,
            self._state(NOW, size),
            self._state(BEFORE, size),
            read_only(self._actions),
            self._readable,
            read_only(self.seen),
            read_only(self._seen_by),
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
        goals: Floats | None = None,
    ) -> Step:
        """Takes in a step, after which the sheep and then the dogs move like this.

        Without `headings`, each dog faces the way that it last moved. Without `goals`, those stay.
        """
        self._move_on.run_on(positions, velocities, targets, actions)
        if headings is not None:
            self._headings[NOW] = headings
        if goals is not None:
            self._goals[BEFORE] = self._goals[NOW]
            self._goals[NOW], self.has_goals[:] = goals, True
        if self._hide_absent:
            self._hide_absent(self._everyone)
        self._update(self._everyone)
        for totals, added in self._increments() if self._totals else ():
            totals += added
        self._at_goal[...] = self._is_at_goal()
        return self.step

    def jump(self, envs: Integers, positions: Floats, velocities: Floats, targets: Floats) -> None:
        """Takes in a change of these envs that took no time."""
        self._place(envs, positions, velocities, np.array(targets, float, order="C"))
        if self._hide_absent:
            self._hide_absent(envs)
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
            if start.level:
                self.difficulties[env] = start.difficulty
                self._present[env] = np.arange(self.seen.shape[1]) < start.level.flock.size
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
        self._see_present(envs)

    def replay(self, states: State, actions: Floats) -> Step:
        """Takes in one recorded episode, with a row for each of its states in place of each env."""
        positions = np.hstack([states.sheep_positions, states.dog_positions])
        velocities = np.hstack([states.sheep_velocities, states.dog_velocities])
        self._motion[NOW] = positions, velocities
        self._targets[NOW], self._times[NOW] = states.target, states.time
        self._actions[1:], self._first_targets[:] = actions, states.target[0]
        self._goals[NOW], self._headings[NOW] = states.goals, states.dog_headings
        pieces = min(states.walls.shape[1], self._walls.shape[1])
        self._walls[:, :pieces] = states.walls[:, :pieces]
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
            "difficulties": self.difficulties,
            "present": self._present,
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
        self._see_present(self._everyone)
        self._update(self._everyone)
        self._at_goal[...] = self._is_at_goal()

    def flags(self, method: str, values: ArrayLike) -> Flags:
        """What a method of the task gave, as one flag for each env."""
        if type(values) is np.ndarray and (values.dtype, values.shape) == self._flag_type:
            return values
        return self._checked(method, values).astype(bool)

    def _see_present(self, envs: Integers) -> None:
        if self._seen_by.flags.writeable:
            self.seen[envs] = present = self._present[envs]
            self._seen_by[envs, :, : present.shape[1]] = present[:, None]
            self.statistics["sheep_seen"][envs] = present.sum(axis=1)

    def _state(self, when: int, size: int) -> State:
        positions, velocities = self._motion[when]
        animals = positions[:, :size], velocities[:, :size], positions[:, size:]
        fields = *animals, velocities[:, size:], self._targets[when], self._times[when]
        surroundings = self._walls, self._goals[when], self._headings[when], self._present
        return State(*map(read_only, (*fields, *surroundings)))

    def _update(self, envs: Integers) -> None:
        self._flock.update(self.step.packed, envs)
        for name, values in self._task_measure(self.step).items() if self._task_measure else ():
            self._column(name)[:] = self._checked(f"the measure '{name}'", values)

    def _is_at_goal(self) -> Flags:
        return self.flags("at_goal", self._test_goal(self.step))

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
