"""Steering the evader by switching κ among −1, 0 and 1, from the observation."""

from typing import Any

import numpy as np

from herding_agents.policies.base import PolicyError, as_actions, directions
from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.heuristics import Heuristic
from herding_env.arrays import Floats, Floats32
from herding_env.config.schema.fields import NonNegative, Positive, Section
from herding_env.envs.batch import Batch
from herding_env.flocks import DriverEvader


@register_policy
class SwitchingRule(Heuristic):
    """Pursue while the target lies ahead of the evader, and otherwise circle towards it.

    The evader flees along the line from the driver, and κ = 1 turns that line anticlockwise. Near
    the target the rule hardly stops circling, which holds the evader on a small orbit.
    """

    name = "switching"

    class Settings(Section):
        corridor: Positive = 0.8
        """The target lies ahead if it is this near the evader's line, in target radii."""
        slack: NonNegative = 0.3
        """It must also be this far along that line, in target radii."""
        lead: NonNegative = 0.3
        """The line is taken to go on turning for this time."""
        engage: Positive = 2.5
        """Farther than this from the evader the driver does not circle: it would have no effect."""

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        if not isinstance(self.config.flock, DriverEvader):
            raise PolicyError(
                f"it steers the flock model 'driver-evader', not '{self.config.flock.model}'"
            )

    def act(self, observations: Floats32) -> Floats:
        seen, settings = self.batch.observer.read(observations), self.settings
        line = seen.centre - seen.dogs
        heading = directions(line + settings.lead * (seen.centre_velocity - seen.dog_velocities))
        target = -seen.centre / heading / self.config.task.target_radius
        ahead = (target.real > settings.slack) & (np.abs(target.imag) < settings.corridor)
        side = np.where(target.imag < 0, -1, 1)
        return as_actions(np.where(ahead | (np.abs(line) > settings.engage), 0j, side))
