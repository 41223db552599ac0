"""Strömbom's sheep, against their rule written out in NumPy. Vectors are complex."""

import numpy as np
import pytest

from envs import make, ring
from herding_env import ConfigError, load_config
from herding_env.arrays import as_complex


def unit(vectors):
    return vectors / np.maximum(abs(vectors), 1e-300)


def headings(sheep, last, dog, neighbours):
    offsets = sheep - sheep[:, None]
    distances = abs(offsets) + np.diag(np.full(len(sheep), np.inf))
    nearest = np.take_along_axis(offsets, distances.argsort(axis=1)[:, :neighbours], axis=1)
    calm = 0.5 * last + 2 * unit(-(unit(offsets) * (distances < 2)).sum(axis=1))
    chased = calm + 1.05 * unit(nearest.mean(axis=1)) + unit(sheep - dog)
    return unit(np.where(abs(sheep - dog) < 65, chased, calm * (distances < 2).any(axis=1)))


@pytest.mark.parametrize("neighbours", [1, 7, 39, None])
def test_chased_crowded_and_resting_sheep_follow_the_rule(neighbours):
    quiet = {"flock.noise": 0, "flock.grazing": 0}
    env = make("strombom", {**quiet, "flock.size": 40, "flock.neighbours": neighbours})
    start = np.random.default_rng(0).uniform((55, -8), (80, 8), (40, 2))
    env.reset(seed=0, options={"sheep": start, "dogs": [0, 0]})
    sheep, last = as_complex(start), np.zeros(40, complex)
    for tick in range(4):
        last = headings(sheep, last, 1.5 * tick, neighbours or 39)
        sheep = sheep + last
        env.step([1, 0])
        np.testing.assert_allclose(
            as_complex(env.unwrapped.state.sheep_positions), sheep, atol=1e-9
        )
    is_far = abs(sheep) > 72
    assert set(abs(last[is_far]).round(9)) | set(abs(last[~is_far]).round(9)) == {0, 1}


def test_one_undisturbed_sheep_in_twenty_grazes():
    env = make("strombom", {"flock.size": 400})
    env.reset(seed=0, options={"sheep": ring(400, 2000), "dogs": [0, 0]})
    speeds = []
    for _ in range(10):
        env.step([0, 0])
        speeds.append(np.linalg.norm(env.unwrapped.state.sheep_velocities, axis=1))
    assert set(np.round(speeds, 9).ravel()) == {0, 1}
    assert np.mean(speeds) == pytest.approx(0.05, abs=0.012)


def test_it_moves_only_in_ticks():
    with pytest.raises(ConfigError, match="ticks"):
        load_config("strombom", {"engine.timestep": 0.5})
