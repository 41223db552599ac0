"""Random numbers inside kernels. Each is a hash, so none depends on the batch or the chunk."""

import math

import numpy as np

from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import direction


@kernel
def _scramble(bits: np.uint64, salt: int) -> np.uint64:
    """SplitMix64's output number `salt` from the state `bits` (Steele, Lea and Flood, 2014)."""
    bits += np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def seeded_uniform(seed: int, step: int, animal: int, stream: int) -> float:
    bits = _scramble(_scramble(_scramble(np.uint64(seed), step), animal), stream)
    return (float(bits >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def seeded_normal_pair(seed: int, step: int, animal: int, stream: int) -> tuple[float, float]:
    radius = math.sqrt(-2 * math.log(seeded_uniform(seed, step, animal, stream)))
    angle = 2 * math.pi * seeded_uniform(seed, step, animal, stream + 1)
    return radius * math.cos(angle), radius * math.sin(angle)


@kernel
def uniform(herd: Herd, animal: int, stream: int) -> float:
    """A random number in (0, 1), fixed by the flock's seed, its step, `animal` and `stream`.

    Having no state, it cannot depend on the chunk length or on other flocks.
    Streams below 0 are the engine's.
    """
    return seeded_uniform(herd.seed, herd.step, animal, stream)


@kernel
def normal_pair(herd: Herd, animal: int, stream: int) -> tuple[float, float]:
    """Two independent standard normal numbers. Uses up `stream` and `stream + 1`."""
    return seeded_normal_pair(herd.seed, herd.step, animal, stream)


@kernel
def random_direction(herd: Herd, animal: int, stream: int) -> complex:
    """A unit vector, such as for an animal at rest that must set off somewhere."""
    return direction(2 * math.pi * uniform(herd, animal, stream))
