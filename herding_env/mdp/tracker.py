"""Keeping the `Step` of a batch up to date: its states, the flock's statistics and the task's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from herding_env.arrays import Flags, Floats, Integers, Records, checked_values, read_only
from herding_env.config import Config
from herding_env.errors import PluginError
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length
from herding_env.mdp.measures import FlockStatistics
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.task import task_of
from herding_env.state import State

_NOW, _BEFORE = 0, 1


@kernel
def copy_array(source: Floats, destination: Floats) -> None:
    """Several times faster than numba's own assignment."""
    flat_source, flat_destination = source.ravel(), destination.ravel()
    for index in range(len(flat_source)):
        flat_destination[index] = flat_source[index]


@compiled
def _move_on(
    motion: Floats,
    kept_targets: Floats,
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
    for env in range(len(steps)):
        steps[env] += 1
        times[_BEFORE, env], times[_NOW, env] = times[_NOW, env], steps[env] * period
        statistics[env].last_route_length = length(statistics[env].route)


@compiled
def _place(
    motion: Floats,
    kept_targets: Floats,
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


class Tracker:
    """Keeps `step` for `count` envs. Its arrays have a row for each, and change in place."""

    def __init__(self, config: Config, count: int) -> None:
        self._task, self._everyone = task_of(config), np.arange(count)
        size, axes = config.flock.size, config.dimensions
        # These three are now and before. The motion is of positions and velocities.
        self._motion = np.zeros((2, 2, count, size + config.dogs.count, axes))
        self._targets, self._times = np.zeros((2, count, axes)), np.zeros((2, count))
        self._actions = np.zeros((count, config.dogs.count, axes))
        self._first_targets = np.zeros((count, axes))
        self.steps, self.seen = np.zeros(count, np.int64), np.ones((count, size), bool)
        self._flock = FlockStatistics(config, count)
        self.statistics = self._flock.records
        self._at_goal, self._readable = self.statistics["penned"], self._flock.by_name()
        self._flag_type = self._at_goal.dtype, self._at_goal.shape
        self.task_measures: dict[str, Floats] = {}
        self._totals: list[str] = []
        kept = self._motion, self._targets, self._actions, self._times, self.steps, self.statistics
        self._move_on = BoundCall(_move_on, *kept, config.engine.control_period)
        packed = *self._motion[_NOW], self._targets[_NOW], self.statistics
        self.step = Step(
            config,
            self._state(_NOW, size),
            self._state(_BEFORE, size),
            read_only(self._actions),
            self._readable,
            read_only(self.seen),
            read_only(self._first_targets),
            Packed(*map(read_only, packed)),
        )

    def measure(
        self, positions: Floats, velocities: Floats, targets: Floats, actions: Floats
    ) -> Step:
        """Takes in a step, after which the sheep and then the dogs move like this."""
        self._move_on.run_on(positions, velocities, targets, actions)
        self._update(self._everyone)
        for totals, added in self._increments() if self._totals else ():
            totals += added
        self._at_goal[...] = self._is_at_goal()
        return self.step

    def jump(self, envs: Integers, positions: Floats, velocities: Floats, targets: Floats) -> None:
        """Takes in a change of these envs that took no time."""
        given = positions, velocities, np.array(targets, float, order="C")
        _place(self._motion, self._targets, self.steps, envs, *given)
        self._update(envs)
        for totals, _ in self._increments():
            totals[self.steps == 0] = 0
        self._at_goal[...] = self._is_at_goal()

    def restart(self, envs: Integers, targets: Floats) -> None:
        """Turns these envs' clocks back. The `jump` that follows begins their episodes."""
        self.steps[envs] = self._times[:, envs] = self._actions[envs] = 0
        self._first_targets[envs] = targets

    def replay(self, states: State, actions: Floats) -> Step:
        """Takes in one recorded episode, with a row for each of its states in place of each env."""
        positions = np.hstack([states.sheep_positions, states.dog_positions])
        velocities = np.hstack([states.sheep_velocities, states.dog_velocities])
        self._motion[_NOW] = positions, velocities
        self._targets[_NOW], self._times[_NOW] = states.target, states.time
        self._actions[1:], self._first_targets[:] = actions, states.target[0]
        earlier = np.maximum(self._everyone - 1, 0)
        for now, before in (self._motion.swapaxes(1, 2), self._targets, self._times):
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
        return State(*map(read_only, fields))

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
