"""Dogs that are robots: they have a heading, and an action sets their speed and turn rate."""

import abc
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Complexes, Floats
from herding_env.config.schema.dogs import Dogs, register_dog
from herding_env.config.schema.reasons import Reason
from herding_env.state import State


class Robot(Dogs):
    """The `dogs` section for a robot in the plane. A subclass names its `model`, and has `motion`.

    In the two methods, a setting that differs among episodes has each env's value, (envs, 1).
    """

    is_robot = True
    action_unit = "max_speed"

    @abc.abstractmethod
    def motion(self, actions: Floats, state: State) -> tuple[ArrayLike, ArrayLike]:
        """The forward speeds and turn rates to hold for one step, (envs, dogs) each.

        Args:
            actions: (envs, dogs, 2), each number from −1 to 1.
            state: Before the step, with the env as its first axis.
        """

    def actions_for(self, velocities: Complexes, time: float) -> Floats:
        """The actions, (envs, dogs, 2), that follow `velocities`: forward + i·leftward.

        It turns so as to face that way after `time`, and moves at the part of the velocity that
        lies along its heading halfway through the turn.
        """
        bearings = np.angle(velocities + 0.0)  # −0.0 would lie behind it.
        turns = (bearings / (self.max_turn_rate * time)).clip(-1, 1)
        speeds = np.minimum(np.abs(velocities) / self.max_speed, 1)
        speeds = speeds * np.cos(bearings - turns * self.max_turn_rate * time / 2)
        return np.stack([speeds, turns], axis=-1)

    def check(self, config: Any) -> None:
        super().check(config)
        flock = f"the flock model '{config.flock.model}'"
        for clash, why in [
            (config.dimensions != 2, f"is planar, and {flock} has 3 dimensions"),
            (config.flock.moves_dogs, f"cannot be used with {flock}, which moves its own dog"),
            (config.engine.forces == "native", "has no native forces; use engine.forces: compiled"),
        ]:
            if clash:
                raise ValueError(f"dogs.model '{self.model}' {why}")
        config.engine.check_rate("dogs.max_turn_rate", self.max_turn_rate)

    def unused_keys(self) -> dict[str, str]:
        keys = "dogs.friction", "dogs.max_acceleration", "dogs.rest_distance"
        why = Reason(f"{{}} is '{self.model}', which no force moves", "dogs.model")
        return super().unused_keys() | dict.fromkeys(keys, why)


@register_dog
class Unicycle(Robot):
    """An action is the forward speed and the turn rate, as shares of their limits."""

    model: str = "unicycle"

    def motion(self, actions: Floats, state: State) -> tuple[ArrayLike, ArrayLike]:
        return self.max_speed * actions[..., 0], self.max_turn_rate * actions[..., 1]
