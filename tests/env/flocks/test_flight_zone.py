import contextlib

import numpy as np
import pytest

from herding_env import HerdingEnv, load_config
from herding_env.engine import Engine

pytestmark = pytest.mark.slow


def test_the_kernel_is_the_equation():
    config, random = load_config("real-sheep", {"dogs.count": 3}), np.random.default_rng(0)
    config = config.replace({"flock.noise": 0, "flock.anticipation": 1.5})
    flock, (x, v) = config.flock, random.uniform(-2, 2, (2, 17, 2))
    with contextlib.closing(Engine(config)) as engine:
        engine.place([0], x[None], v[None])
        found = engine.accelerations()[0, :14]
    offsets = x[:14, None] - x
    r = np.linalg.norm(offsets, axis=2, keepdims=True)
    away = offsets / r.clip(1e-300)
    approach = (away * v).sum(axis=2, keepdims=True)[:, 14:]
    assert approach.min() < 0 < approach.max()
    zone = flock.separation_distance + flock.anticipation * approach.clip(0)
    fear = np.exp(-((r[:, 14:] / zone) ** 2))
    expected = (
        -flock.friction * v[:14]
        + flock.alignment * (v[:14].mean(axis=0) - v[:14])
        + flock.cohesion * (x[:14].mean(axis=0) - x[:14])
        + flock.cohesion * ((flock.separation_distance - r).clip(0) * away)[:, :14].sum(1)
        + config.dogs.repulsion_strength * (fear * away[:, 14:]).sum(1)
    )
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("speed", [0, 4])
def test_the_noise_grows_as_the_root_of_the_flocks_speed(speed):
    config = load_config("real-sheep", {"flock.size": 1, "flock.friction": 0, "dogs.count": 0})
    with contextlib.closing(Engine(config, 2000)) as engine:
        engine.place(np.arange(2000), 0.0, [speed, 0], np.arange(2000))
        expected = config.flock.noise * (speed / config.engine.timestep) ** 0.5
        assert engine.accelerations().std() == pytest.approx(expected, rel=0.05)


def test_the_dog_of_real_sheep_is_no_faster_than_the_tracked_one():
    """That one was slower than 4 m/s for 99 % of the time."""
    with HerdingEnv(scenario="real-sheep") as env:
        env.reset(seed=0)
        for _ in range(40):
            env.step(np.ones(2))
        assert env.state.sheep_positions.shape == (14, 2)
        assert 3.5 < np.linalg.norm(env.state.dog_velocities) < 4
