"""The dogs' waypoints: where each should stand at each step, relative to the flock's centre.

A pushed flock slips round the dog, so a small change in an early action grows, and the cost is
ill-conditioned in the actions. So the optimiser moves waypoints, and each dog steers for its own:

    aim = (centre + waypoint − dog − coast·velocity) / reach
    action = aim/|aim| · sin(min(|aim|, π/2))

Every action within the env's limit has a waypoint, and none asks for more. Vectors are complex.
"""

import math

import numpy as np

from herding_agents.planning.model.physics import Physics
from herding_agents.policies.base import directions
from herding_env import State
from herding_env.arrays import Complexes, as_complex
from herding_env.kernels.jit import kernel

# On the rim itself an action's length has no gradient, and could never shrink.
_NEAR_RIM = 0.9995


@kernel
def limit(aim: complex) -> complex:
    length = math.sqrt(aim.real**2 + aim.imag**2) + 1e-300
    return aim * (math.sin(min(length, math.pi / 2)) / length)


@kernel
def limit_adjoint(aim: complex, by_action: complex) -> complex:
    length = math.sqrt(aim.real**2 + aim.imag**2) + 1e-100
    angle = min(length, math.pi / 2)
    shrink = math.sin(angle) / length
    along = (aim.conjugate() * by_action).real * (math.cos(angle) - shrink) / length**2
    return shrink * by_action + along * aim


def aims_for(actions: Complexes) -> Complexes:
    return np.asarray(directions(actions) * np.arcsin(np.minimum(np.abs(actions), _NEAR_RIM)))


def resting_places(state: State, physics: Physics) -> Complexes:
    """The waypoints that ask for no action, (..., dogs)."""
    centres = as_complex(state.sheep_positions.mean(axis=-2, keepdims=True))
    return as_complex(state.dog_positions + physics.coast * state.dog_velocities) - centres


def steer(waypoints: Complexes, state: State, physics: Physics) -> Complexes:
    """Each dog's action in a true state."""
    aims = (waypoints - resting_places(state, physics)) / physics.reach
    return np.array([limit(aim) for aim in aims.tolist()])
