"""From the actions that a policy gives to those that take effect: limited, delayed and scaled."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Floats, Integers, Records, as_complex, checked_values, read_only
from herding_env.config import Config
from herding_env.errors import InputError, PluginError
from herding_env.flocks.robots import Robot
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled
from herding_env.mdp.episodes import Episodes
from herding_env.state import State


@compiled
def _take_in(
    each_axis: bool,
    waiting: Floats,
    delays: Integers,
    limits: Floats,
    actions: Floats,
    forces: Floats,
    given: Floats,
) -> bool:
    """False, with nothing changed, if an action is not finite."""
    for number in given.flat:
        if not math.isfinite(number):
            return False
    for env in range(len(given)):
        for dog in range(given.shape[1]):
            squared = 0.0
            for axis in range(given.shape[2]):
                squared += min(abs(given[env, dog, axis]), 1.0) ** 2
            excess = 1.0 if each_axis else max(math.sqrt(squared), 1.0)
            for axis in range(given.shape[2]):
                value = min(max(given[env, dog, axis], -1.0), 1.0) / excess
                for age in range(delays[env]):
                    value, waiting[env, age, dog, axis] = waiting[env, age, dog, axis], value
                actions[env, dog, axis], forces[env, dog, axis] = value, value * limits[env]
    return True


class Actuators:
    """The dogs' side of `count` envs. `actions` and `forces` are those of the latest step."""

    def __init__(self, config: Config, count: int) -> None:
        shape = (config.dogs.count, config.dimensions)
        self.actions, self.forces = np.zeros((count, *shape)), np.zeros((count, *shape))
        self._waiting = np.zeros((count, config.sensing.delay, *shape))
        self._limits, self._given = np.zeros(count), np.zeros((count, math.prod(shape)))
        self._delays = np.full(count, config.sensing.delay)
        arrays = self._waiting, self._delays, self._limits, self.actions, self.forces
        given = self._given.reshape(count, *shape)
        each_axis = config.flock.limits_each_axis or config.dogs.is_robot
        self._take_in = BoundCall(_take_in, each_axis, *arrays, given)

    def begin(self, envs: Integers, limits: Floats, delays: Sequence[int]) -> None:
        """New episodes, in which an action of length 1 gives the forces `limits`."""
        self.actions[envs] = self.forces[envs] = self._waiting[envs] = 0
        self._limits[envs], self._delays[envs] = limits, delays

    def act(self, given: Floats) -> tuple[Floats, Floats]:
        """The actions that take effect and their forces. `given` has a row for each env."""
        self._given[...] = given
        if not self._take_in.run():
            raise InputError(f"the action must be finite, got NaN or infinity in {given!s:.80}")
        return self.actions, self.forces

    def memory(self) -> dict[str, NDArray[Any]]:
        return {
            "actions": self.actions,
            "forces": self.forces,
            "waiting": self._waiting,
            "delays": self._delays,
            "limits": self._limits,
        }


def point_dog_speed(config: Config) -> float:
    """At which a point dog settles under an action of length 1, or which it reaches in a step."""
    drag = max(config.dogs.friction, 1 / config.engine.control_period)
    return config.dogs.max_acceleration / (drag if config.flock.has_inertia else 1)


class Wheels:
    """What actions mean to the robot dogs of a batch. `records` hold each env's settings."""

    def __init__(self, config: Config, robot: Robot, records: Records) -> None:
        self._config, self._robot = config, robot
        trial = Episodes.at_starts(config, 3).step.state  # A faulty model is refused at once.
        self.motion(np.linspace(-1, 1, 3).repeat(2 * robot.count).reshape(3, -1, 2), trial)
        drawn = {key: records[key][:, None] for key in config.randomise.dogs | config.easiest.dogs}
        self._robot = robot.model_copy(update=drawn)

    def motion(self, actions: Floats, state: State) -> tuple[Floats, Floats]:
        """The speeds and turn rates that the robots hold for a step, (envs, dogs) each."""
        source = f"the motion of the dog model '{self._robot.model}' (speeds, turn rates)"
        given = self._robot.motion(read_only(actions), state)
        speeds, turn_rates = checked_values(source, given, (2, *actions.shape[:2]))
        if np.abs(turn_rates).max() * self._config.engine.timestep > math.pi:
            raise PluginError(f"{source} is over the limit of half a turn in one engine.timestep")
        return speeds, turn_rates

    def from_point_dog(self, actions: Floats, headings: Floats | float) -> Floats:
        """The actions that follow the velocity at which a point dog's would let it settle."""
        config = self._config
        period, wanted = config.engine.control_period, as_complex(actions.clip(-1, 1))
        if not config.flock.limits_each_axis:
            wanted /= np.maximum(np.abs(wanted), 1)
        wanted *= point_dog_speed(config) * np.exp(-1j * headings)
        # A quicker turn would overshoot before a delayed action could stop it.
        return self._robot.actions_for(wanted, period * (1 + 2 * config.sensing.delay))
