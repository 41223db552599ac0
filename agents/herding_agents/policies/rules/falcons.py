"""Hand-written falcons, which fly by the observation `airspace`."""

import numpy as np

from herding_agents.policies.base import Policy
from herding_agents.policies.registry import register_policy
from herding_env.arrays import Floats, Floats32
from herding_env.config.schema.fields import NonNegative, Section


def fly_towards(offsets: Floats) -> Floats:
    """Full force along `offsets`, (envs, dogs, dimensions), as actions."""
    lengths = np.linalg.norm(offsets, axis=-1, keepdims=True)
    return np.asarray(offsets / lengths.clip(1e-12)).reshape(len(offsets), -1)


@register_policy
class Guard(Policy):
    """Flies towards a point between the target and the bird that is nearest to it.

    A falcon cannot stop there, so it keeps circling back, and the birds turn away from the target.
    """

    name = "guard"
    observation = "airspace"

    class Settings(Section):
        standoff: NonNegative = 25.0
        """How far that point is from the bird."""
        lead: NonNegative = 1.0
        """It aims at where the bird will be after this long."""

    def act(self, observations: Floats32) -> Floats:
        view, settings = self.batch.observer.decode(observations), self.settings
        bird = view["intruder"] + settings.lead * view["intruder_velocity"]
        return fly_towards(bird + settings.standoff * view["inward"])
