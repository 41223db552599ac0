"""Waypoints from geometry alone: first guesses for the optimiser, and the dogs' exit."""

import math
from typing import NamedTuple

import numpy as np

from herding_agents.planning.model.model import Model
from herding_agents.planning.model.physics import Physics
from herding_agents.planning.model.steering import resting_places
from herding_agents.policies.base import directions
from herding_env.arrays import Complexes

_DOG_GAP = 0.8


class Weave(NamedTuple):
    """The dogs run round the flock until they are behind it, and then weave from side to side."""

    standoff: float
    """From the flock's edge, in units of the dogs' range."""
    swing: float = 0.0
    """How far they weave to each side, in radians. Its sign is the side that they take first."""
    pace: float = 0.7
    """The share of their top speed at which they weave."""

    def waypoints(self, model: Model, steps: int) -> Complexes:
        physics, places = model.physics, resting_places(model.state, model.physics)
        behind = directions(np.array(model.centre - model.target))
        edge = math.sqrt(2 * model.state.sheep_positions.var(axis=0).sum())
        radius = edge + self.standoff * physics.repulsion_range
        bearings, radii, swing = np.angle(places / behind), np.abs(places), self.swing
        ranks = bearings.argsort().argsort() - (len(places) - 1) / 2
        homes = ranks * min(_DOG_GAP, math.pi / len(places))
        waypoints = np.empty((steps, len(places)), np.complex128)
        for step in range(steps):
            # A dog that is not yet behind the flock keeps clear of it, and hurries.
            astray = np.clip(np.abs(bearings - homes) - abs(swing), 0, 1)
            turn = (self.pace + astray * (1 - self.pace)) * physics.dog_step / radii.clip(radius)
            to_go = homes + swing - bearings
            if (np.abs(to_go) < turn).all():
                swing = -swing
            bearings = bearings + to_go.clip(-turn, turn)
            berth = radius + astray * max(1 - self.standoff, 0) * physics.repulsion_range
            radii = radii + (berth - radii).clip(-physics.dog_step, physics.dog_step)
            waypoints[step] = behind * radii * np.exp(1j * bearings)
        return waypoints


# A swing that never ends is a circle round the flock, which presses it together.
ORBITS = (Weave(0.7, math.inf, 1.0), Weave(0.7, -math.inf, 1.0))


def withdrawal(waypoints: Complexes, steps: int, physics: Physics) -> Complexes:
    """`waypoints`, then `steps` more so far out from the last that the sheep feel nothing."""
    far = directions(waypoints[-1]) * (physics.rest_distance + 5 * physics.repulsion_range)
    return np.concatenate([waypoints, np.tile(far, (steps, 1))])


def stretch(waypoints: Complexes, steps: int) -> Complexes:
    """The same manoeuvre in another number of steps."""
    times = np.linspace(0, len(waypoints) - 1, steps)
    return np.column_stack(
        [np.interp(times, np.arange(len(waypoints)), dog) for dog in waypoints.T]
    )


def weaves(count: int) -> list[Weave]:
    """Ever more varied guesses. The first are those that most often win."""
    random = np.random.default_rng(0)
    varied = random.uniform([0, 0.4, 0.5], [0.6, 1.3, 1], (count, 3))
    shapes = [(0.3, 1.1, 0.7), (0.5, 0.3, 0.7), *varied.tolist()]
    mirrored = [Weave(gap, side * swing, pace) for gap, swing, pace in shapes for side in (1, -1)]
    return mirrored[:count]
