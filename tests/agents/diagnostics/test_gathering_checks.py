"""The checks of the gathering models pass and can fail, and the NumPy step is the same step."""

import itertools

import numpy as np
import pytest

from herding_agents.diagnostics.speed.plain_numpy import NumpyGathering
from herding_agents.diagnostics.validation import GROUPS, Simulator
from herding_env import HerdingVectorEnv

DRIFT = ["fix drift sheep addforce 0.5 0 0"]


def first_checks(group, count, commands=()):
    """The later ones, of larger flocks, are left to `herding validate`."""
    return [
        own.passed
        for own in itertools.islice(GROUPS[group](Simulator("compiled", commands)), count)
    ]


@pytest.mark.slow
def test_diffusion_the_push_and_the_first_median_time():
    assert first_checks("gathering", 4) == [True] * 4
    assert first_checks("gathering", 3, DRIFT) == [False] * 3


@pytest.mark.slow
def test_the_first_column_of_stromboms_table():
    assert first_checks("strombom", 2) == [True, True]
    assert not all(first_checks("strombom", 2, ["fix drift all addforce -0.2 -0.2 0"]))


def test_the_plain_numpy_step_gives_the_envs_views_and_reward():
    config = {"scenario": "gather", "dogs.count": 10, "flock.size": 100, "flock.noise": 0}
    plain, env = NumpyGathering(3, config), HerdingVectorEnv(3, config=config)
    plain.reset()
    env.reset(seed=0, options={"sheep": plain.sheep, "dogs": plain.dogs})
    for actions in np.random.default_rng(0).uniform(-1, 1, (3, 3, 20)):
        for own, expected in zip(env.step(actions), plain.step(actions), strict=False):
            np.testing.assert_allclose(1 * own, 1 * expected.reshape(own.shape), atol=1e-5)
