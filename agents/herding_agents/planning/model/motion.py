"""A flock's future for given waypoints, and the adjoint that gives a cost's gradient by them.

Between half steps, the engine's velocity Verlet with trapezoidal drag γ is a leapfrog:

    w ← keep·w + kick·F(x),  x ← x + dt·w
    keep = (1 − γ·dt/2)/(1 + γ·dt/2),  kick = dt/(1 + γ·dt/2)
"""

from typing import NamedTuple

import numpy as np

from herding_agents.planning.model.dog_motion import dogs_adjoint, move_dogs
from herding_agents.planning.model.forces import add_group_cohesion, add_repulsion
from herding_agents.planning.model.physics import Physics
from herding_agents.planning.model.steering import limit, limit_adjoint
from herding_env.arrays import Complexes, Floats, Integers
from herding_env.kernels.jit import compiled, kernel


class InitialState(NamedTuple):
    sheep: Floats
    """(2, width), as in `forces`."""
    sheep_velocities: Floats
    dogs: Complexes
    dog_velocities: Complexes


@kernel
def column_sum(rows: Floats, size: int) -> complex:
    """The sum of the first `size` columns."""
    result = 0j
    for one in range(size):
        result += complex(rows[0, one], rows[1, one])
    return result


@compiled
def run_forward(
    start: InitialState, waypoints: Complexes, groups: Integers, physics: Physics
) -> tuple[Floats, Complexes, Complexes, Complexes]:
    """The sheep at each stride, the dogs at each timestep, and each step's aims and actions."""
    strides, dt = physics.chunk_steps // physics.stride, physics.timestep * physics.stride
    drag, width = physics.friction * dt / 2, start.sheep.shape[1]
    sheep = np.empty((len(waypoints) * strides + 1, 2, width))
    dogs = np.empty((len(waypoints) * physics.chunk_steps + 1, waypoints.shape[1]), np.complex128)
    for one in range(width):
        sheep[0, 0, one], sheep[0, 1, one] = start.sheep[0, one], start.sheep[1, one]
    for dog in range(waypoints.shape[1]):
        dogs[0, dog] = start.dogs[dog]
    moves, velocities = start.sheep_velocities.copy(), start.dog_velocities.copy()
    aims, actions = waypoints.copy(), waypoints.copy()
    forces, scratch = np.zeros((2, width)), np.zeros((3, 2, groups.shape[2]))
    for now in range(len(sheep) - 1):
        step, tick, flock = now // strides, now * physics.stride, sheep[now]
        if now % strides == 0:
            centre = column_sum(flock, physics.size) * (1 / physics.size)
            for dog in range(waypoints.shape[1]):
                place = dogs[tick, dog] + physics.coast * velocities[dog] - centre
                aims[step, dog] = (waypoints[step, dog] - place) * (1 / physics.reach)
                actions[step, dog] = limit(aims[step, dog])
        for later in range(tick, tick + physics.stride):
            move_dogs(dogs, later, velocities, actions[step], physics)
        add_group_cohesion(flock, flock, forces, groups[now % len(groups)], scratch, physics, False)
        for dog in range(waypoints.shape[1]):
            add_repulsion(flock, dogs[tick, dog], flock, forces, physics, False)
        keep, kick = ((1 - drag) / (1 + drag), dt / (1 + drag)) if now else (1 - drag, dt / 2)
        for axis in range(2):
            for one in range(width):
                moves[axis, one] = keep * moves[axis, one] + kick * forces[axis, one]
                sheep[now + 1, axis, one] = flock[axis, one] + dt * moves[axis, one]
                forces[axis, one] = 0.0
    return sheep, dogs, aims, actions


@compiled
def run_backward(
    paths: tuple[Floats, Complexes, Complexes],
    charges: tuple[Floats, Complexes, Complexes],
    groups: Integers,
    physics: Physics,
) -> Complexes:
    """`charges` are the cost's direct gradients by the sheep, dogs and actions of each step."""
    (sheep, dogs, aims), (on_sheep, on_dogs, by_actions) = paths, charges
    strides, dt = physics.chunk_steps // physics.stride, physics.timestep * physics.stride
    drag, width, count = physics.friction * dt / 2, sheep.shape[2], dogs.shape[1]
    keep, kick = (1 - drag) / (1 + drag), dt / (1 + drag)
    by_sheep, by_forces, pushes = np.zeros((2, width)), np.zeros((2, width)), np.zeros((2, width))
    by_dogs, by_velocities = np.zeros(count, np.complex128), np.zeros(count, np.complex128)
    by_waypoints, scratch = aims.copy(), np.zeros((3, 2, groups.shape[2]))
    for now in range(len(sheep) - 2, -1, -1):
        step, tick, flock = now // strides, now * physics.stride, sheep[now]
        ends_step = (now + 1) % strides == 0
        for axis in range(2):
            for one in range(physics.size):
                by_sheep[axis, one] += on_sheep[step, axis, one] if ends_step else 0.0
                by_forces[axis, one] = keep * by_forces[axis, one] + kick * dt * by_sheep[axis, one]
        for dog in range(count):
            by_dogs[dog] += on_dogs[step, dog] if ends_step else 0j
        for later in range(tick + physics.stride - 1, tick - 1, -1):
            dogs_adjoint(dogs, later, by_dogs, by_velocities, by_actions[step], physics)
        drawn = groups[now % len(groups)]
        add_group_cohesion(flock, by_forces, by_sheep, drawn, scratch, physics, True)
        for dog in range(count):
            add_repulsion(flock, dogs[tick, dog], by_forces, pushes, physics, True)
            by_dogs[dog] -= column_sum(pushes, physics.size)
            by_centre = 0j
            if now % strides == 0:
                by_aim = limit_adjoint(aims[step, dog], by_actions[step, dog])
                by_waypoints[step, dog] = by_centre = by_aim * (1 / physics.reach)
                by_dogs[dog] -= by_centre
                by_velocities[dog] -= physics.coast * by_centre
            for one in range(physics.size):
                by_sheep[0, one] += pushes[0, one] + by_centre.real / physics.size
                by_sheep[1, one] += pushes[1, one] + by_centre.imag / physics.size
                pushes[0, one] = pushes[1, one] = 0.0
    return by_waypoints
