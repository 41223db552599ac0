"""A task applied to a batch of episodes: its measures, its successes and ends, and the reward."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from herding_env.arrays import Flags, Floats, Integers, Records
from herding_env.config import Config
from herding_env.errors import PluginError
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.state import State
from herding_env.tasks.measures import FlockStatistics, real_fields
from herding_env.tasks.rewards import Rewards
from herding_env.tasks.step import Packed, Step, checked_values, read_only, view_as_state
from herding_env.tasks.task import task_of
from herding_env.tasks.waypoints import TargetPath

_REPORTED = ("distance", "dispersion", "farthest")


@kernel
def has_succeeded(states_at_goal: Any, hold_steps: int) -> Any:
    """The one definition of success: at the goal at both ends of each of the last `hold_steps`."""
    return states_at_goal > hold_steps


@compiled
def _count_states(
    at_goal: Flags, hold_steps: int, statistics: Records, states_at_goal: Integers, succeeded: Flags
) -> None:
    for env in range(len(at_goal)):
        statistics[env].penned = at_goal[env]
        states_at_goal[env] = states_at_goal[env] + 1 if at_goal[env] else 0
        succeeded[env] = has_succeeded(states_at_goal[env], hold_steps)


@kernel
def _copy(source: Floats, destination: Floats) -> None:
    flat_source, flat_destination = source.ravel(), destination.ravel()
    for index in range(len(flat_source)):
        flat_destination[index] = flat_source[index]


@compiled
def _keep_and_tick(
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    times: Floats,
    old_positions: Floats,
    old_velocities: Floats,
    old_targets: Floats,
    old_times: Floats,
    steps: Integers,
    period: float,
) -> None:
    _copy(positions, old_positions)
    _copy(velocities, old_velocities)
    _copy(targets, old_targets)
    for env in range(len(steps)):
        steps[env] += 1
        old_times[env], times[env] = times[env], steps[env] * period


class TaskTracker:
    """Follows `positions`, `velocities` and `actions`, whose owner changes them in place.

    Its own arrays have a row for each env, and change in place too.
    """

    def __init__(
        self, config: Config, positions: Floats, velocities: Floats, actions: Floats
    ) -> None:
        count = len(positions)
        self._task, self._hold_steps = task_of(config), config.hold_steps
        self._ends_on_success = self._task.ends_on_success
        self._path = TargetPath(config) if config.task.waypoints else None
        self.targets, self.times = np.zeros((count, config.dimensions)), np.zeros(count)
        self._flock = FlockStatistics(
            config, read_only(positions), read_only(velocities), self.targets
        )
        self.statistics = self._flock.values
        self.succeeded, self.terminated = np.zeros(count, bool), np.zeros(count, bool)
        self._first_targets, self._on_path = self.targets.copy(), np.zeros(count, bool)
        self._states_at_goal = np.zeros(count, np.int64)
        self._at_goal = np.zeros(count, bool)
        flags = (
            self._at_goal,
            self._hold_steps,
            self.statistics,
            self._states_at_goal,
            self.succeeded,
        )
        self._count = BoundCall(_count_states, *flags)
        self._flag_type = self._at_goal.dtype, self._at_goal.shape
        self._measures: dict[str, Floats] = {}
        self._totals: dict[str, Floats] = {}
        self._readable = {
            name: read_only(own) for name, own in real_fields(self.statistics).items()
        }
        self._readable["is_penned"] = read_only(self.statistics["penned"])
        self._reported = self.statistics[[*_REPORTED, "penned"]]  # A view.
        now = positions, velocities, self.targets, self.times
        before = [np.zeros(array.shape) for array in now]
        self._now_and_before = list(zip(now, before, strict=True))
        self.steps = np.zeros(count, np.int64)
        arguments: Any = *now, *before, self.steps, config.engine.control_period
        self._leave = BoundCall(_keep_and_tick, *arguments)
        self.step = Step(
            config,
            view_as_state(config, *now),
            view_as_state(config, *before),
            read_only(actions),
            self._readable,
            np.broadcast_to(True, (count, config.flock.size)),
            Packed(read_only(positions), read_only(velocities), self.targets, self.statistics),
        )
        self.rewards = Rewards(self.step)

    @classmethod
    def over_time(cls, config: Config, states: State, actions: Floats) -> Self:
        """One recorded episode, with a row for each of its states in place of each env."""
        tracker = cls(
            config,
            np.concatenate([states.sheep_positions, states.dog_positions], axis=1),
            np.concatenate([states.sheep_velocities, states.dog_velocities], axis=1),
            np.concatenate([np.zeros((1, *actions.shape[1:])), actions]),
        )
        tracker.targets[:], tracker.times[:] = states.target, states.time
        for now, before in tracker._now_and_before:
            before[0], before[1:] = now[0], now[:-1]
        tracker._measure()
        for totals, added in tracker._increments():
            totals[1:] = added[1:].cumsum()
        rows, at_goal = np.arange(len(states.time)), tracker._find_goals()
        tracker._states_at_goal[:] = rows - np.maximum.accumulate(np.where(at_goal, -1, rows)) - 1
        tracker._judge()
        tracker.rewards.route_lengths[1:] = np.abs(tracker.statistics["route"][:-1])
        tracker.rewards.update()
        tracker.rewards.values[0] = 0
        return tracker

    def begin(self, envs: Integers, targets: Floats) -> None:
        """Starts new episodes in these envs, whose animals have just been placed."""
        self.targets[envs] = self._first_targets[envs] = targets
        self._on_path[envs] = self._path is not None
        self.times[envs] = self.rewards.values[envs] = self._states_at_goal[envs] = 0
        self.steps[envs], self.terminated[envs] = 0, False
        for now, before in self._now_and_before:
            before[envs] = now[envs]
        self._measure(int(envs[0]) if len(envs) == 1 < len(self.steps) else None)
        for totals, _ in self._increments():
            totals[envs] = 0
        self._after_jump(envs)

    def set_targets(self, envs: Integers, targets: Floats) -> None:
        """Moves these envs' targets, and takes them off their waypoints."""
        self.targets[envs], self._on_path[envs] = targets, False
        self._measure()
        self._after_jump(envs)

    def leave_state(self) -> None:
        """Keeps the state that the animals are about to leave, and moves the clock on."""
        self._leave.run()

    def advance(self) -> None:
        """Takes in the step that the animals have just made."""
        if self._path:
            places = self._path.places(self._first_targets, self.times)
            np.copyto(self.targets, places, where=self._on_path[:, None])
        self._measure()
        for totals, added in self._increments() if self._totals else ():
            totals += added
        self._find_goals()
        self._judge()
        self.rewards.update()

    def info(self) -> dict[str, NDArray[Any]]:
        """A new array for each key of an env's `info`."""
        return {
            **{key: self.statistics[key].copy() for key in _REPORTED},
            "is_penned": self.statistics["penned"].copy(),
            "is_success": self.succeeded.copy(),
            **{name: values.copy() for name, values in (self._measures | self._totals).items()},
            **dict(zip(self.rewards.keys, self.rewards.values.T.copy(), strict=False)),
        }

    def info_of(self, env: int) -> dict[str, Any]:
        """One row of `info`, as Python numbers, and several times faster for it."""
        distance, dispersion, farthest, penned = self._reported.item(env)
        info = {
            "distance": distance,
            "dispersion": dispersion,
            "farthest": farthest,
            "is_penned": penned,
            "is_success": self.succeeded.item(env),
        }
        if self._measures or self._totals:
            info |= {name: own.item(env) for name, own in (self._measures | self._totals).items()}
        info.update(zip(self.rewards.keys, self.rewards.values[env].tolist()))  # noqa: B905
        return info

    def memory(self) -> dict[str, NDArray[Any]]:
        """The arrays that do not follow from the animals' state."""
        return {
            "targets": self.targets,
            "steps": self.steps,
            "times": self.times,
            "first targets": self._first_targets,
            "on path": self._on_path,
            "states at goal": self._states_at_goal,
            "terminated": self.terminated,
            "route lengths": self.rewards.route_lengths,
            **{f"before {index}": own for index, (_, own) in enumerate(self._now_and_before)},
            **{f"total {name}": own for name, own in self._totals.items()},
            **dict(zip([*self.rewards.keys, "reward"], self.rewards.values.T, strict=True)),
        }

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        """Goes on from a copy of `memory`, once the animals are back in their state of then."""
        for name in saved:
            if name.startswith("total "):
                self._column(self._totals, name.removeprefix("total "))
        for name, own in self.memory().items():
            own[:] = saved.get(name, 0)
        self._measure()
        self.statistics["penned"] = self._states_at_goal > 0
        self.succeeded[:] = has_succeeded(self._states_at_goal, self._hold_steps)

    def _measure(self, only_env: int | None = None) -> None:
        if only_env is None:
            self._flock.update()
        else:
            self._flock.update_one(only_env)
        for name, values in self._task.measure(self.step).items():
            self._column(self._measures, name)[:] = self._checked(f"the measure '{name}'", values)

    def _increments(self) -> list[tuple[Floats, Floats]]:
        """Each total, and what the latest step adds to it."""
        return [
            (self._column(self._totals, name), self._checked(f"the total '{name}'", values))
            for name, values in self._task.accumulate(self.step).items()
        ]

    def _find_goals(self) -> Flags:
        self._at_goal[...] = self._flags("at_goal", self._task.at_goal(self.step))
        return self._at_goal

    def _judge(self) -> None:
        self._count.run()
        if self._ends_on_success:
            self.terminated |= self.succeeded
        if (failed := self._task.has_failed(self.step)) is not None:
            self.terminated |= self._flags("has_failed", failed)

    def _after_jump(self, envs: Integers) -> None:
        """A jump of the flock or the target takes no time, and must not count as progress."""
        held = self._states_at_goal
        held[envs] = self._find_goals()[envs] * np.maximum(held[envs], 1)
        self.statistics["penned"] = held > 0
        self.succeeded[:] = has_succeeded(held, self._hold_steps)
        self.rewards.route_lengths[envs] = np.abs(self.statistics["route"][envs])

    def _column(self, columns: dict[str, Floats], name: str) -> Floats:
        if name not in columns:
            if name in self._readable or name.startswith(("is_success", "reward", "_")):
                raise PluginError(f"the task '{self._task.kind}' cannot call a measure '{name}'")
            columns[name] = np.zeros(len(self.times))
            self._readable[name] = read_only(columns[name])
        return columns[name]

    def _checked(self, what: str, values: ArrayLike) -> NDArray[Any]:
        return checked_values(f"{what} of the task '{self._task.kind}'", values, self.times.shape)

    def _flags(self, method: str, values: ArrayLike) -> Flags:
        if type(values) is np.ndarray and (values.dtype, values.shape) == self._flag_type:
            return values
        return self._checked(method, values) != 0  # type: ignore[no-any-return]
