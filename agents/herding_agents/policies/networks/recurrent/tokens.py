"""The numbers that stand for a sheep, another dog, a beam's end and the dog itself.

They have no weights, treat every animal alike, and know nothing of the task. Each view is turned so
that the goal lies along x, which spares the network from learning every direction anew, and lengths
are squeezed into a fixed range. Vectors are complex.

The arithmetic is written once, for compiled code's numbers and for an exported network's tensors.
"""

from typing import Any, NamedTuple, TypeAlias

from numba.extending import overload

from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import cross, dot, length

# One number or vector in compiled code, or a tensor or a `Complex` of them.
Real: TypeAlias = Any
Vector: TypeAlias = Any

# How many numbers the functions `own` and `outline` give together, and `sheep`, `dog` and `wall`.
WIDTHS = 27, 21, 8, 8
OUTLINE = 11
FAR = 100.0

_TINY = 1e-6


class Frame(NamedTuple):
    """What all tokens of one view share. Its vectors are in the turned axes."""

    turn: Vector
    """A product with this turns a vector into those axes."""
    goal: Vector
    centre: Vector
    """The mean of the sheep in sight."""
    near: Vector
    """Likewise, with more weight on those that are near the dog."""
    way: Vector
    """The direction in which those should go."""
    goal_radius: Real
    keeps_out: Real


def norm(vector: Vector) -> Real:
    return abs(vector)


# Numba's own `abs` guards against overflow, which would be most of a token's cost.
overload(norm, jit_options={"forceinline": True})(lambda vector: lambda vector: length(vector))


@kernel
def soft_sign(value: Real) -> Real:
    return value / (0.5 + abs(value))


@kernel
def _unit(vector: Vector) -> Vector:
    return vector * (1 / (norm(vector) + _TINY**2))


@kernel
def _squeezed(vector: Vector, half_way: float) -> tuple[Real, Real]:
    """In the same direction, with a length below 2 that is 1 at `half_way`."""
    factor = 2 / (norm(vector) + half_way)
    return vector.real * factor, vector.imag * factor


@kernel
def _farness(distance: Real) -> Real:
    return 4 * distance / (distance + 2) - 1


@kernel
def _nearness(distance: Real) -> Real:
    return 2 / (1 + distance * distance)


@kernel
def summands(offset: Vector, aim: Vector, target: Vector) -> tuple[Real, ...]:
    """What a sheep in sight adds to the sums for `frame_of`. `aim` leads from it to its goal."""
    goal = offset + aim
    near, main = 1 / (0.2 + norm(offset)) ** 3, 1 / (0.1 + norm(goal - target)) ** 3
    return (
        *(1 + 0 * near, offset.real, offset.imag),
        *(near, near * offset.real, near * offset.imag, near * aim.real, near * aim.imag),
        *(main, main * (goal - target).real, main * (goal - target).imag),
    )


@kernel
def frame_of(sums: Any, pair: Any, target: Vector, goal_radius: Real, keeps_out: Real) -> Frame:
    """The goal along x is the target, or else the mean of those that the sheep have.

    `pair` makes a vector of two reals.
    """
    goal = target + pair(sums[9], sums[10]) * (1 / (sums[8] + _TINY**2))
    turn = _unit(goal + _TINY).conjugate()
    centre = pair(sums[1], sums[2]) * (1 / (sums[0] + _TINY**2))
    near = pair(sums[4], sums[5]) * (1 / (sums[3] + _TINY**2))
    way = _unit(pair(sums[6], sums[7])) * (1 - 2 * keeps_out)
    return Frame(turn, goal * turn, centre * turn, near * turn, way * turn, goal_radius, keeps_out)


@kernel
def own(
    frame: Frame, motion: tuple[Vector, Vector, Vector], is_robot: Real, sheep: Real, dogs: Real
) -> tuple[Real, ...]:
    """`motion` is the dog's velocity, heading and action. It sees so many `sheep` and `dogs`."""
    turn, distance = frame.turn, norm(frame.goal)
    velocity, heading, action = motion[0] * turn, motion[1] * turn, motion[2] * turn
    return (
        *(2 * distance / (distance + 0.7) - 1, _farness(distance), *_squeezed(frame.centre, 1.0)),
        *(velocity.real, velocity.imag, heading.real, heading.imag, action.real, action.imag),
        *(is_robot, frame.goal_radius, frame.keeps_out),
        *(sheep / (sheep + 0.1), _farness(sheep / 20), 2 * dogs / (dogs + 2)),
    )


@kernel
def outline(frame: Frame, spoke: Vector, reach: Real) -> tuple[Real, ...]:
    """What a beam adds to a Fourier series of how near the walls are, which shows their gaps."""
    near, spoke = 2 * _nearness(1.5 * reach), spoke * frame.turn
    first = spoke * near
    second = first * spoke
    third = second * spoke
    fourth = third * spoke
    fifth = fourth * spoke
    return (
        *(near / 2, first.real, first.imag, second.real, second.imag, third.real, third.imag),
        *(fourth.real, fourth.imag, fifth.real, fifth.imag),
    )


@kernel
def sheep(
    frame: Frame, offset: Vector, velocity: Vector, aim: Vector, rival: Real
) -> tuple[Real, ...]:
    """`rival` is the distance from the sheep to the nearest other dog."""
    offset, velocity, aim = offset * frame.turn, velocity * frame.turn, aim * frame.turn
    way, from_centre = aim * (1 - 2 * frame.keeps_out), offset - frame.centre
    ahead, spoke, distance = _unit(way), _unit(offset), norm(offset)
    return (
        *_squeezed(offset, 1.0),
        *_squeezed(from_centre, 0.5),
        *_squeezed(velocity, 2.0),
        *_squeezed(way, 1.0),
        *_squeezed(way * 0.5, 0.05),
        *(dot(spoke, ahead), cross(spoke, ahead), 2 * dot(velocity, ahead) / (norm(velocity) + 2)),
        *(_farness(distance), _farness(2 * norm(from_centre)), _farness(norm(way))),
        _nearness(3 * distance),
        soft_sign(norm(way) / frame.goal_radius - 1),
        soft_sign(norm(offset + aim - frame.goal)),
        soft_sign(rival - distance),
        frame.keeps_out + 0 * distance,
    )


@kernel
def dog(frame: Frame, offset: Vector, velocity: Vector, heading: Vector) -> tuple[Real, ...]:
    offset, velocity, heading = offset * frame.turn, velocity * frame.turn, heading * frame.turn
    places = *_squeezed(offset, 1.0), *_squeezed(offset - frame.centre, 1.0)
    return (*places, velocity.real, velocity.imag, heading.real, heading.imag)


@kernel
def wall(frame: Frame, spoke: Vector, reach: Real) -> tuple[Real, ...]:
    """Where a beam ends: from the dog, from the sheep near it, and as those would meet it."""
    point = spoke * frame.turn * reach
    from_sheep = point - frame.near
    return (
        *_squeezed(point, 1.0),
        *_squeezed(from_sheep, 0.7),
        *_squeezed(from_sheep * frame.way.conjugate(), 0.7),
        *(_nearness(5 * reach), _nearness(2.5 * norm(from_sheep))),
    )
