"""Robot dogs, which hold a speed and a turn rate. LAMMPS moves each along the chords of its arc."""

import math

from herding_env.arrays import Floats
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import direction, shortest, vector

# The columns of a robot's row.
HEADING, SPEED, TURN_RATE = range(3)


@kernel
def _chord_per_arc(half_turn: float) -> float:
    return math.sin(half_turn) / half_turn if half_turn else 1.0


@kernel
def _aim(robots: Floats, timestep: float, moves: Floats) -> None:
    """Sets `moves` to the velocities that end the next timestep on each robot's arc."""
    for dog in range(len(robots)):
        half_turn = robots[dog, TURN_RATE] * timestep / 2
        speed = robots[dog, SPEED] * _chord_per_arc(half_turn)
        move = speed * direction(robots[dog, HEADING] + half_turn)
        moves[dog, 0], moves[dog, 1] = move.real, move.imag


@kernel
def steer(robots: Floats, timestep: float, is_last: bool, v: Floats, moves: Floats) -> None:
    """After a move, turns the robots and aims the next one.

    After a run's last, `v` becomes the velocity at the end of the arc, less what a wall took.
    """
    for dog in range(len(robots)):
        turn = robots[dog, TURN_RATE] * timestep
        robots[dog, HEADING] = shortest(robots[dog, HEADING] + turn, 2 * math.pi)
        if is_last:
            velocity = vector(v, dog) * direction(turn / 2) * (1 / _chord_per_arc(turn / 2))
            v[dog, 0], v[dog, 1] = velocity.real, velocity.imag
    if not is_last:
        _aim(robots, timestep, moves)


@compiled
def set_off(robots: Floats, timestep: float, has_inertia: bool, v: Floats, f: Floats) -> None:
    """Aims a run's first move, which LAMMPS makes with the stored velocities and forces."""
    first = v.shape[1] - robots.shape[1]
    for env in range(len(robots)):
        f[env, first:] = 0.0
        _aim(robots[env], timestep, v[env][first:] if has_inertia else f[env][first:])
