"""The shepherd of Strömbom and others (2014), who collects a flock and drives it by turns."""

import math

import numpy as np

from herding_agents.policies.base import as_actions, directions
from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.heuristics import Heuristic
from herding_env.arrays import Floats, Floats32, Integers
from herding_env.config.schema.fields import NonNegative, Positive, Section
from herding_env.kernels.jit import compiled
from herding_env.kernels.random import seeded_uniform

# Apart from the streams of the flock models, which count up from 0.
_STREAM = 1000


@compiled
def _random_angles(seeds: Integers, steps: Integers, out: Floats) -> None:
    """Fixed by each episode's seed, so that an episode is the same in any batch."""
    for env in range(len(out)):
        row = env % len(seeds)  # Of separate single envs, only the first one's batch is known.
        for dog in range(out.shape[1]):
            out[env, dog] = 2 * math.pi * seeded_uniform(seeds[row], steps[row], dog, _STREAM)


@register_policy
class StrombomShepherd(Heuristic):
    """With r the `spacing` and N sheep: drives the flock if all are within r·N^(2/3) of its centre.

    To drive, the dog heads for the point r·√N behind the centre, as seen from the target. Else it
    collects, and heads for the point r behind the sheep that is farthest from the centre. It stands
    still while a sheep is within 3·r.
    """

    name = "strombom"
    observation = "full"
    sees_every_sheep = True

    class Settings(Section):
        spacing: Positive = 2.0
        """r: the distance that sheep keep from each other."""
        noise: NonNegative = 0.3
        """The weight of a random direction in the dog's heading."""

    def act(self, observations: Floats32) -> Floats:
        seen, spacing = self.batch.observer.read(observations), self.settings.spacing
        assert seen.sheep is not None
        assert seen.farthest_offset is not None
        size, centre, stray = self.config.flock.size, seen.centre, seen.farthest_offset
        drive = centre + spacing * math.sqrt(size) * directions(centre)
        collect = centre + stray + spacing * directions(stray)
        place = np.where(abs(stray) <= spacing * size ** (2 / 3), drive, collect)
        angles = np.empty(seen.dogs.shape)
        _random_angles(self.batch.episode_seeds, self.batch.steps, angles)
        heading = directions(place - seen.dogs) + self.settings.noise * np.exp(1j * angles)
        nearest = abs(seen.sheep[:, None] - seen.dogs[..., None]).min(axis=2)
        return as_actions(directions(heading) * (nearest >= 3 * spacing))
