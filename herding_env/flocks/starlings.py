"""Starlings that fly, bank and sink in turns (Hildenbrandt, Carere and Hemelrijk, 2010)."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from herding_env.arrays import Floats
from herding_env.config.flock import World, register_model
from herding_env.flocks import starling_rules as rules
from herding_env.flocks.starling_settings import StarlingSettings


@register_model
class Starlings(StarlingSettings):
    """Birds in three dimensions, in metres, seconds and newtons. The roost is at the origin.

    A bird has the axes e_x along its velocity, e_y to its left and e_z out of its back, rolled by
    its bank β. With its steering force F, and the lift L = mass·g·v²/cruise_speed²:

        mass·v' = F + L·e_z + (mass·g − L)/lift_to_drag·e_x − mass·g·(up)
        β ← β + arctan(roll_in·(F·e_y)·Δt) − arctan(roll_out·sin β·Δt)

    Every `reaction_time` it finds the n neighbours within its range R, and sets F to the sum of:

        separation·(mean of −ê·exp(−gap²/separation_width²))
        cohesion·|mean of ê within 2·R|·(mean of ê over those in view and beyond hard_radius)
        alignment·(the direction of Σ over those in view of (their e_x − its e_x))
        mass·(cruise_speed − v)·e_x per second
        roost_turn·(its distance beyond roost_radius)·(1 + e_x·outward)/2, level and to the side
        −height_pull·z, upwards
        noise·(a random unit vector)
        mass·(the dogs' push)

    ê points to a neighbour, and the gap is its distance beyond `hard_radius`. Then R moves by
    reaction_time/(10 s) of the way to 100 m·(1 − n/neighbours), within 0.01 to 100 m.

    A dog is a falcon, which cannot hover: v' = action + dogs.friction·(falcon_speed·e_x − v).
    """

    forces = staticmethod(rules.starling_forces)
    dimensions = 3
    heeds_wariness = True
    adds_own_noise = True
    labels: ClassVar[Mapping[str, str]] = {"bank": "Mean bank (°)", "neighbours": "Neighbours"}

    model: str = "starlings"
    """The flock model, which decides what other keys this section has."""

    def memory_size(self) -> int:
        return rules.COLUMNS * self.size

    def report(self, memory: Floats) -> Mapping[str, Floats]:
        """The mean bank in degrees, positive to the left, and the mean number of neighbours."""
        birds = memory.reshape(len(memory), self.size, rules.COLUMNS)
        banks = np.arctan2(birds[..., rules.BANK_SINE], birds[..., rules.BANK_COSINE])
        neighbours = birds[..., rules.NEIGHBOURS]
        return {"bank": np.degrees(banks.mean(axis=1)), "neighbours": neighbours.mean(axis=1)}

    def group_gap(self) -> float:
        return 3 * self.separation_width

    def check(self, config: World) -> None:
        timesteps = self.reaction_time / config.engine.timestep
        if not math.isclose(timesteps, round(timesteps), rel_tol=1e-9):
            raise ValueError(
                f"flock.reaction_time {self.reaction_time:g} is not a whole multiple of "
                f"engine.timestep {config.engine.timestep:g}; the scenario 'starlings' has 0.005"
            )

    def unused_keys(self, config: World) -> dict[str, str]:
        return {} if config.dogs.count else {"flock.falcon_speed": "dogs.count is 0"}
