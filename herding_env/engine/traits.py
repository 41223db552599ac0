"""The parameters of the sheep that differ. They follow the model's own numbers in `memory`."""

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.config import Config
from herding_env.config.variation import TRAITS
from herding_env.engine.flock_arrays import FlockArrays


def traits_of(config: Config, arrays: FlockArrays) -> Floats:
    """A view, (envs, `TRAITS`, sheep that differ)."""
    shape = len(arrays.memory), len(TRAITS), config.variation.count(config.flock.size)
    return arrays.memory[:, config.flock.memory_size() :].reshape(shape)


def draw_traits(config: Config, arrays: FlockArrays, envs: Integers) -> None:
    """Draws them for these envs, from each one's seed. What has no range is as in its flock."""
    if not (ranges := config.variation.ranges()):
        return
    traits = traits_of(config, arrays)
    for env in envs:
        record = arrays.records[env]
        random = np.random.default_rng(record["seed"])
        for row, name in zip(traits[env], TRAITS, strict=True):
            usual = 1.0 if name == "wariness" else record["flock"][name]
            row[:] = random.uniform(*ranges.get(name, (usual, usual)), len(row))
