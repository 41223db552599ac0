"""One timestep of the dogs, as the engine takes it, and its adjoint.

`path` is (timesteps + 1, dogs) complex positions. `by_x` is the gradient of a cost by x.
"""

from herding_agents.planning.model.physics import Physics
from herding_env.arrays import Complexes
from herding_env.kernels.herd import CORE_RADIUS
from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import dot, length


@kernel
def _pull(gap: complex, physics: Physics) -> tuple[float, float]:
    """p and q, where one dog pulls another with p·gap, whose Jacobian is p·I + q·gap·gapᵀ."""
    distance = length(gap)
    inverse, rest = 1 / max(distance, CORE_RADIUS), 1 / physics.dog_rest_distance
    bend = inverse**3 * (2 * inverse - rest) if distance > CORE_RADIUS else 0.0
    return inverse * (rest - inverse), bend


@kernel
def _kick(dogs: Complexes, velocities: Complexes, actions: Complexes, physics: Physics) -> None:
    half = physics.timestep / 2
    for dog in range(len(dogs)):
        velocities[dog] += half * physics.max_acceleration * actions[dog]
        for other in range(dog):
            gap = dogs[other] - dogs[dog]
            kick = half * _pull(gap, physics)[0] * gap
            velocities[dog] += kick
            velocities[other] -= kick


@kernel
def _kick_adjoint(
    dogs: Complexes,
    by_dogs: Complexes,
    by_velocities: Complexes,
    by_actions: Complexes,
    physics: Physics,
) -> None:
    half = physics.timestep / 2
    for dog in range(len(dogs)):
        by_actions[dog] += half * physics.max_acceleration * by_velocities[dog]
        for other in range(dog):
            gap = dogs[other] - dogs[dog]
            by_pull = half * (by_velocities[other] - by_velocities[dog])
            pull, bend = _pull(gap, physics)
            change = pull * by_pull + bend * dot(gap, by_pull) * gap
            by_dogs[dog] += change
            by_dogs[other] -= change


@kernel
def move_dogs(
    path: Complexes, now: int, velocities: Complexes, actions: Complexes, physics: Physics
) -> None:
    """Velocity Verlet with trapezoidal drag. Fills `path[now + 1]`, and updates `velocities`."""
    drag = physics.dog_friction * physics.timestep / 2
    for dog in range(len(velocities)):
        velocities[dog] *= 1 - drag
    _kick(path[now], velocities, actions, physics)
    for dog in range(len(velocities)):
        path[now + 1, dog] = path[now, dog] + physics.timestep * velocities[dog]
    _kick(path[now + 1], velocities, actions, physics)
    for dog in range(len(velocities)):
        velocities[dog] *= 1 / (1 + drag)


@kernel
def dogs_adjoint(
    path: Complexes,
    now: int,
    by_dogs: Complexes,
    by_velocities: Complexes,
    by_actions: Complexes,
    physics: Physics,
) -> None:
    """Takes the gradients by positions and velocities from `now + 1` back to `now`."""
    drag = physics.dog_friction * physics.timestep / 2
    for dog in range(len(by_dogs)):
        by_velocities[dog] *= 1 / (1 + drag)
    _kick_adjoint(path[now + 1], by_dogs, by_velocities, by_actions, physics)
    for dog in range(len(by_dogs)):
        by_velocities[dog] += physics.timestep * by_dogs[dog]
    _kick_adjoint(path[now], by_dogs, by_velocities, by_actions, physics)
    for dog in range(len(by_dogs)):
        by_velocities[dog] *= 1 - drag
