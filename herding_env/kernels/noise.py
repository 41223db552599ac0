"""The random force of `flock.noise`."""

import math

from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.random import normal_pair

_PLANE_STREAM, _HEIGHT_STREAM = -3, -5


@kernel
def add_noise(herd: Herd, noise: float, dimensions: int) -> None:
    scale = noise / math.sqrt(herd.timestep)
    for sheep in range(len(herd.sheep_forces)):
        x, y = normal_pair(herd, sheep, _PLANE_STREAM)
        herd.sheep_forces[sheep, 0] += scale * x
        herd.sheep_forces[sheep, 1] += scale * y
        if dimensions == 3:
            herd.sheep_forces[sheep, 2] += scale * normal_pair(herd, sheep, _HEIGHT_STREAM)[0]
