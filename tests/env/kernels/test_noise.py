"""The vectorised noise is Box and Muller's, from the same uniform numbers."""

import numpy as np
import pytest

from flock_runs import placed
from herding_env import load_config
from herding_env.kernels.jit import compiled
from herding_env.kernels.random import seeded_normal_pair

one_at_a_time = compiled(seeded_normal_pair)


@pytest.mark.parametrize("size", [1, 30, 600])
def test_the_random_force_is_normal_pairs_to_rounding(size):
    config = load_config(None, {"flock": {"size": size, "noise": 0.5}, "dogs.count": 0})
    apart = np.tile(1000.0 * np.arange(size), (2, 1))
    with placed(config, apart, 0 * apart) as engine:
        found = engine.accelerations() * 0.1**0.5 / 0.5
    pairs = [[one_at_a_time(seed, 0, sheep, -3) for sheep in range(size)] for seed in (0, 1)]
    np.testing.assert_allclose(found, pairs, rtol=0, atol=1e-14)
