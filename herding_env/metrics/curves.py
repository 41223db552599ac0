"""What is known of finished episodes, step by step. Every metric is computed from this."""

import dataclasses
from typing import Literal

import numpy as np

from herding_env.arrays import Flags, Floats, Integers
from herding_env.config import Config
from herding_env.errors import ConfigError

OverTime = Literal["mean", "sum", "max", "min", "last"]


@dataclasses.dataclass(frozen=True, eq=False)
class EpisodeCurves:
    """E finished episodes, the longest of T steps."""

    config: Config
    values: dict[str, Floats]
    """Each key of `info` at the start and then each step, (E, T + 1). The last value stays."""
    lengths: Integers
    """The steps of each episode."""
    successes: Flags
    """`info["is_success"]` at each episode's end."""
    returns: Floats

    @property
    def distance(self) -> Floats:
        return self.values["distance"]

    @property
    def dispersion(self) -> Floats:
        return self.values["dispersion"]

    @property
    def farthest(self) -> Floats:
        return self.values["farthest"]

    @property
    def penned(self) -> Flags:
        """Whether it is at the task's goal."""
        return self.values["is_penned"] > 0

    @property
    def effort(self) -> Floats:
        """(E, T): Σ|force|²·period in each step."""
        return self.values["effort"][:, 1:] * self._last_steps(None)

    def over_time(self, name: str, how: OverTime, steps: int | None = None) -> Floats:
        """A curve's value for each episode, from all of its steps or from the last `steps`."""
        if name not in self.values:
            raise ConfigError(f"the task '{self.config.task.kind}' has no measure '{name}'")
        values, counted = self.values[name][:, 1:], self._last_steps(steps)
        if how == "last":
            return values[:, -1].copy()
        if counted.all(axis=0).sum() == counted.any(axis=0).sum():  # All are of one length.
            return np.asarray(getattr(np, how)(values[:, -counted[0].sum() :], axis=1))
        rows = zip(values, counted, strict=True)
        return np.array([getattr(np, how)(row[kept]) for row, kept in rows])

    def during_hold(self, name: str, how: OverTime) -> Floats:
        """`over_time`, for the hold time at each episode's end."""
        return self.over_time(name, how, max(self.config.hold_steps, 1))

    def first_time(self, holds: Flags) -> Floats:
        """When each row of `holds`, (E, T + 1), is first true. If never, the horizon."""
        steps = np.where(holds.any(axis=1), holds.argmax(axis=1), self.config.episode_steps)
        return np.asarray(steps * self.config.engine.control_period, float)

    def stays_at_goal(self) -> Flags:
        """(E, T + 1): whether it is at the goal from this step to its end."""
        return np.logical_and.accumulate(self.penned[:, ::-1], axis=1)[:, ::-1]

    def _last_steps(self, steps: int | None) -> Flags:
        left = self.lengths[:, None] - np.arange(1, self.lengths.max() + 1)
        return np.asarray((left >= 0) & (left < (steps or np.inf)))
