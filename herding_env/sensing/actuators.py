"""From the actions that a policy gives to those that take effect: limited, delayed and scaled."""

import math

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.config import Config
from herding_env.errors import InputError
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled


@compiled
def _take_in(
    each_axis: bool, waiting: Floats, limits: Floats, actions: Floats, forces: Floats, given: Floats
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
                for age in range(waiting.shape[1]):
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
        arrays = self._waiting, self._limits, self.actions, self.forces
        given = self._given.reshape(count, *shape)
        self._take_in = BoundCall(_take_in, config.flock.limits_each_axis, *arrays, given)

    def begin(self, envs: Integers, limits: Floats) -> None:
        """New episodes, in which an action of length 1 gives the forces `limits`."""
        self.actions[envs] = self.forces[envs] = self._waiting[envs] = 0
        self._limits[envs] = limits

    def act(self, given: Floats) -> tuple[Floats, Floats]:
        """The actions that take effect and their forces. `given` has a row for each env."""
        self._given[...] = given
        if not self._take_in.run():
            raise InputError(f"the action must be finite, got NaN or infinity in {given!s:.80}")
        return self.actions, self.forces

    def memory(self) -> dict[str, Floats]:
        return {
            "actions": self.actions,
            "forces": self.forces,
            "waiting": self._waiting,
            "limits": self._limits,
        }
