"""Oroya's equations in plain numpy, with his constants. They share no code with the engine.

Vectors are complex, x + iy. A pull is positive where it attracts.
"""

import numpy as np
from scipy.integrate import solve_ivp

from herding_env.arrays import Complexes, Floats

SHEEP_FRICTION = 0.45
DOG_FRICTION = 5.0
MAX_ACCELERATION = 120.0


def sheep_on_sheep(distance: Floats) -> Floats:
    return np.where(distance < 200, 1 / 30 - 1 / distance, 0)


def dog_on_sheep(distance: Floats) -> Floats:
    return -5 * np.exp(-((distance / 50) ** 2))


def dog_on_dog(distance: Floats) -> Floats:
    return 1 / 10 - 1 / distance


def push_and_turn(dog: complex, centre: complex) -> complex:
    """The heuristic's force on the dog, for a target at 0."""
    spoke, distance = dog - centre, abs(centre)
    cosine = (spoke / centre).real * distance / abs(spoke)
    turn = distance / (distance + 8) * (1 - cosine)
    return 2.5 * (1 / abs(spoke) - 1 / 45 + 1j * turn) * spoke


def accelerations(positions: Complexes, velocities: Complexes, actions: Complexes) -> Complexes:
    """Of the sheep and then the dogs, of which there is one for each action."""
    size = len(positions) - len(actions)
    offsets = positions - positions[:, None]
    distances = np.abs(offsets) + np.eye(len(positions))
    pulls = np.zeros_like(distances)
    pulls[:size, :size] = sheep_on_sheep(distances[:size, :size])
    pulls[:size, size:] = dog_on_sheep(distances[:size, size:])
    pulls[size:, size:] = dog_on_dog(distances[size:, size:])
    total: Complexes = (pulls * offsets / distances).sum(axis=1)
    total[:size] -= SHEEP_FRICTION * velocities[:size]
    total[size:] += actions - DOG_FRICTION * velocities[size:]
    return total


def integrate(start: Complexes, actions: Complexes) -> Complexes:
    """The positions after each row of `actions`, held for one time unit, from rest.

    By Dormand and Prince's method of order 8, with an adaptive step.
    """

    def rates(_time: float, state: Complexes, action: Complexes) -> Complexes:
        positions, velocities = np.split(state, 2)
        return np.concatenate([velocities, accelerations(positions, velocities, action)])

    state, path = np.concatenate([start, np.zeros_like(start)]), []
    for action in actions:
        state = solve_ivp(rates, (0, 1), state, "DOP853", args=(action,), rtol=1e-11, atol=1e-11).y
        state = state[:, -1]
        path.append(state[: len(start)])
    return np.array(path)
