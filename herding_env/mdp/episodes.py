"""A task applied to a batch of episodes: their targets, successes and ends, and their `info`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Flags, Floats, Integers, Records, checked_values
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled
from herding_env.mdp.rewards import Rewards
from herding_env.mdp.sampler import StartSampler
from herding_env.mdp.step import Step
from herding_env.mdp.task import replaced, task_of
from herding_env.mdp.tracker import Tracker
from herding_env.state import DrawnStart, State

_REPORTED = ("distance", "dispersion", "farthest", "is_penned")


@compiled
def _count_successes(
    hold_steps: int, states_at_goal: Integers, succeeded: Flags, statistics: Records
) -> None:
    """The one definition of success: at the goal at both ends of each of the last `hold_steps`."""
    for env in range(len(statistics)):
        states_at_goal[env] = states_at_goal[env] + 1 if statistics[env].penned else 0
        succeeded[env] = states_at_goal[env] > hold_steps


class Episodes:
    """`count` episodes of a config's task, whatever moves their animals.

    Its arrays have a row for each, and change in place.
    """

    def __init__(self, config: Config, count: int) -> None:
        self._task, self._hold_steps = task_of(config), config.hold_steps
        self._ends_on_success = self._task.ends_on_success
        self._move_target, self._move_goals, self._has_failed = (
            replaced(self._task, name) for name in ("move_target", "move_goals", "has_failed")
        )
        self.tracker, self.rewards = Tracker(config, count), Rewards(config, count)
        self.step, self.statistics = self.tracker.step, self.tracker.statistics
        self.succeeded, self.terminated, self._is_target_set = np.zeros((3, count), bool)
        self._states_at_goal = np.zeros(count, np.int64)
        counts = self._hold_steps, self._states_at_goal, self.succeeded
        self._count_successes = BoundCall(_count_successes, *counts)
        self._of_level = {"difficulty": self.tracker.difficulties} if config.has_levels else {}
        self._usual_keys = len(self._reported())
        self._columns: dict[str, memoryview] = {}

    @classmethod
    def at_starts(cls, config: Config, count: int) -> Self:
        """Episodes that have just begun, with no engine, to try a plug-in on."""
        sampler, random = StartSampler(config), np.random.default_rng(0)
        starts = [sampler.draw(random, {}) for _ in range(count)]
        episodes = cls(config, count)
        positions = np.array([start.positions for start in starts])
        velocities = np.array([start.velocities for start in starts])
        episodes.begin(np.arange(count), starts, positions, velocities)
        return episodes

    @classmethod
    def over_time(cls, config: Config, states: State, actions: Floats) -> Self:
        """One recorded episode, with a row for each of its states in place of each env."""
        episodes, rows = cls(config, len(states.time)), np.arange(len(states.time))
        step = episodes.tracker.replay(states, actions)
        last_away = np.maximum.accumulate(np.where(step.measures["is_penned"], -1, rows))
        episodes._states_at_goal[:] = rows - last_away - 1
        episodes.find_ends(step)
        episodes.rewards.pay(step)[0] = 0
        return episodes

    def begin(
        self, envs: Integers, starts: Sequence[DrawnStart], positions: Floats, velocities: Floats
    ) -> None:
        """Starts new episodes in these envs, with the animals as the engine has placed them."""
        self.rewards.values[envs] = self._states_at_goal[envs] = 0
        self.terminated[envs] = self._is_target_set[envs] = False
        self.tracker.restart(envs, starts)
        self._jump(envs, positions, velocities, np.array([start.target for start in starts]))

    def set_targets(self, envs: Integers, targets: Floats) -> None:
        """Moves these envs' targets, where the task then leaves them."""
        self._is_target_set[envs], packed = True, self.step.packed
        self._jump(envs, packed.positions[envs], packed.velocities[envs], targets)

    def next_targets(self, step: Step) -> Floats:
        """Where the targets are after the step that follows `step`."""
        targets = step.packed.targets
        if not self._move_target or (moved := self._move_target(step)) is None:
            return targets
        moved = checked_values(f"move_target of the task '{self._task.kind}'", moved, targets.shape)
        return np.ascontiguousarray(np.where(self._is_target_set[:, None], targets, moved), float)

    def next_goals(self, step: Step) -> Floats | None:
        """Likewise the sheep's goals, or None if the task leaves them."""
        if not self._move_goals or (moved := self._move_goals(step)) is None:
            return None
        source = f"move_goals of the task '{self._task.kind}'"
        return checked_values(source, moved, step.packed.goals.shape)

    def find_ends(self, step: Step) -> Flags:
        """Counts a step towards success, and gives which episodes have terminated."""
        self._count_successes.run_on(step.packed.statistics)
        if self._ends_on_success:
            self.terminated |= self.succeeded
        if self._has_failed and (failed := self._has_failed(step)) is not None:
            self.terminated |= self.tracker.flags("has_failed", failed)
        return self.terminated

    def info(self) -> dict[str, NDArray[Any]]:
        """A new array for each key of an env's `info`."""
        return {key: values.copy() for key, values in self._reported().items()}

    def info_of(self, env: int) -> dict[str, Any]:
        """One row of `info`, as Python numbers. A memoryview gives those soonest."""
        if len(self._columns) != self._usual_keys + len(self.tracker.task_measures):
            self._columns = {key: values.data for key, values in self._reported().items()}
        return {key: column[env] for key, column in self._columns.items()}

    def memory(self) -> dict[str, NDArray[Any]]:
        """What it keeps beside its tracker's."""
        return {
            "is target set": self._is_target_set,
            "states at goal": self._states_at_goal,
            "terminated": self.terminated,
            **dict(zip([*self.rewards.keys, "reward"], self.rewards.values.T, strict=True)),
        }

    def restore(self, saved: dict[str, NDArray[Any]]) -> None:
        """Goes on from a copy of `memory`."""
        for key, array in self.memory().items():
            array[:] = saved.get(key, 0)
        self.succeeded[:] = self._states_at_goal > self._hold_steps

    def _reported(self) -> dict[str, NDArray[Any]]:
        return {
            **{key: self.step.measures[key] for key in _REPORTED},
            "is_success": self.succeeded,
            **self._of_level,
            **self.tracker.task_measures,
            **dict(zip(self.rewards.keys, self.rewards.values.T, strict=False)),
        }

    def _jump(self, envs: Integers, positions: Floats, velocities: Floats, targets: Floats) -> None:
        """It takes no time, so it adds nothing to a stay at the goal."""
        self.tracker.jump(envs, positions, velocities, targets)
        held = self._states_at_goal
        held[envs] = self.step.measures["is_penned"][envs] * np.maximum(held[envs], 1)
        self.succeeded[:] = held > self._hold_steps
