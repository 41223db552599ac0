"""The random force of `flock.noise`: `normal_pair`'s numbers, a vector of sheep at a time."""

import math

from herding_env.arrays import Floats
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.random import seeded_uniform
from herding_env.kernels.simd import (
    WIDTH,
    Lanes,
    load,
    padded,
    polynomial,
    scratch,
    split_exponent,
    sqrt,
    store,
    where_less,
)

_PLANE_STREAM, _HEIGHT_STREAM = -3, -5
# Sheep are taken so many at a time, which a thread's stack has room for.
_AT_ONCE = 256

# Each as a polynomial in x², lowest power first, and long enough to be exact to rounding.
_ARTANH_OVER_X = tuple(1 / power for power in range(1, 28, 2))
_SINE_OVER_X = tuple((-1) ** term / math.factorial(2 * term + 1) for term in range(14))
_COSINE = tuple((-1) ** term / math.factorial(2 * term) for term in range(14))


@kernel
def _log(x: Lanes) -> Lanes:
    """From log m = 2·artanh((m − 1)/(m + 1)), with m within a factor √2 of 1."""
    mantissa, exponent = split_exponent(x)
    exponent = where_less(mantissa, math.sqrt(2), exponent, exponent + 1.0)
    mantissa = where_less(mantissa, math.sqrt(2), mantissa, 0.5 * mantissa)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return math.log(2) * exponent + 2.0 * ratio * polynomial(_ARTANH_OVER_X, ratio * ratio)


@kernel
def _direction(turns: Lanes) -> tuple[Lanes, Lanes]:
    """The cosine and sine of 0 to 1 turns, from those of half the angle beyond a half turn."""
    half = math.pi * (turns - 0.5)
    sine = half * polynomial(_SINE_OVER_X, half * half)
    return 2.0 * sine * sine - 1.0, -2.0 * sine * polynomial(_COSINE, half * half)


@kernel
def add_noise(herd: Herd, noise: float, noises: Floats, dimensions: int) -> None:
    """Box and Muller's method: a radius and an angle give two independent normal numbers.

    The first sheep have `noises` in place of `noise`.
    """
    forces, root = herd.sheep_forces, math.sqrt(herd.timestep)
    first, second, scales = scratch(_AT_ONCE), scratch(_AT_ONCE), scratch(_AT_ONCE)
    for axis in range(0, dimensions, 2):
        stream = _HEIGHT_STREAM if axis else _PLANE_STREAM
        for start in range(0, len(forces), _AT_ONCE):
            count = min(len(forces) - start, _AT_ONCE)
            for index in range(padded(count)):
                first[index] = seeded_uniform(herd.seed, herd.step, start + index, stream)
                second[index] = seeded_uniform(herd.seed, herd.step, start + index, stream + 1)
                scales[index] = noise / root
            for index in range(min(len(noises) - start, count)):
                scales[index] = noises[start + index] / root
            for block in range(0, count, WIDTH):
                radius = load(scales, block) * sqrt(-2.0 * _log(load(first, block)))
                cosine, sine = _direction(load(second, block))
                store(first, block, radius * cosine)
                store(second, block, radius * sine)
            for index in range(count):
                forces[start + index, axis] += first[index]
                if not axis:
                    forces[start + index, 1] += second[index]
