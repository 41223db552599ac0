"""The rule of Lama and di Bernardo (2024) for gathering sheep that do not flock."""

import numpy as np

from herding_agents.policies.base import directions
from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.heuristics import Heuristic
from herding_env.arrays import Floats, Floats32, as_complex, as_pairs
from herding_env.config.schema.fields import NonNegative, Positive, Section


@register_policy
class FarthestFirst(Heuristic):
    """Of the sheep in sight that are nearer to it than to any other dog, each takes the farthest.

    With x that sheep and y the dog, both counted from the target, the dog's velocity is
    gain·(x + standoff·x̂ − y). A dog with no such sheep runs back to the goal, and waits there.
    """

    name = "farthest-first"
    observation = "local"

    class Settings(Section):
        gain: Positive = 5.0
        """The dog's speed per unit of length that it is from its place."""
        standoff: NonNegative = 1.25
        """How far behind the sheep that place is."""

    def act(self, observations: Floats32) -> Floats:
        view, settings = self.batch.observer.decode(observations), self.settings
        dogs = as_complex(view["position"])
        sheep = dogs + as_complex(view["farthest"][..., 0, :])
        chase = settings.gain * (sheep + settings.standoff * directions(sheep) - dogs)
        home = -directions(dogs) * (abs(dogs) > self.config.task.target_radius)
        has_sheep = view["farthest_mask"][..., 0] > 0
        actions = np.where(has_sheep, chase / self.config.dogs.max_acceleration, home)
        return as_pairs(actions).reshape(len(actions), -1).clip(-1, 1)
