"""A target that walks from where it starts through `task.waypoints`, and stays at the last."""

import numpy as np

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.errors import ConfigError


class TargetPath:
    """Looks a place up by the distance walked, so that more waypoints cost no more."""

    def __init__(self, config: Config) -> None:
        if config.dimensions != 2:
            raise ConfigError(
                f"task.waypoints lie in a plane, not in {config.dimensions} dimensions"
            )
        self._speed = config.task.target_speed
        self._x, self._y = np.array(config.task.waypoints).T.copy()
        self._walked = np.append(0, np.hypot(np.diff(self._x), np.diff(self._y)).cumsum())

    def places(self, starts: Floats, times: Floats) -> Floats:
        """Where targets that set out from `starts`, (envs, 2), are at `times`."""
        travel, first_legs = self._speed * times, (self._x[0], self._y[0]) - starts
        lengths = np.hypot(*first_legs.T)
        beyond = travel - lengths
        later = np.column_stack(
            [np.interp(beyond, self._walked, own) for own in (self._x, self._y)]
        )
        early = starts + first_legs * (travel / lengths.clip(1e-300))[:, None]
        return np.where(beyond[:, None] < 0, early, later)
