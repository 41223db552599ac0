"""Sheep that differ: each must move as it would in a flock that had its parameters throughout."""

import numpy as np
import pytest

from envs import make, make_vec, ring
from herding_env import ConfigError, load_config


def positions_after(scenario, config, sheep, steps=1):
    with make(scenario, {"flock.size": len(sheep), "dogs.count": 1, **config}) as env:
        env.reset(seed=3, options={"sheep": sheep, "dogs": [0, 0]})
        for _ in range(steps):
            env.step([0.1, 0])
        return env.unwrapped.state.sheep_positions


@pytest.mark.parametrize(
    ("scenario", "apart", "radius"),
    [
        ("random", {"flock.cutoff": 1}, 40),
        ("boid-sheep", {"flock.sight": 1, "flock.separation_distance": 0.5}, 40),
        ("cucker-smale-dog", {"flock.coupling": 0}, 40),
        ("gather", {}, 2),
    ],
)
def test_wariness_scales_the_push_on_the_first_sheep_alone(scenario, apart, radius):
    sheep, usual = ring(4, radius), load_config(scenario).dogs.repulsion_strength
    mixed = positions_after(
        scenario, {**apart, "variation": {"share": 0.5, "wariness": 0.25}}, sheep
    )
    weak = positions_after(scenario, {**apart, "dogs.repulsion_strength": usual / 4}, sheep)
    alike = positions_after(scenario, apart, sheep)
    np.testing.assert_allclose(mixed, np.vstack([weak[:2], alike[2:]]), atol=1e-9)
    assert abs(weak - alike).max() > 0.01


@pytest.mark.parametrize(("key", "value"), [("friction", 2.0), ("noise", 0.0), ("noise", 3.0)])
def test_a_sheep_has_its_own_friction_and_noise(key, value):
    sheep, base = ring(4, 40), {"flock.cutoff": 1, "flock.noise": 0.5}
    mixed = positions_after("random", {**base, "variation": {"share": 0.25, key: value}}, sheep, 3)
    changed = positions_after("random", {**base, f"flock.{key}": value}, sheep, 3)
    alike = positions_after("random", base, sheep, 3)
    np.testing.assert_allclose(mixed, np.vstack([changed[:1], alike[1:]]), atol=1e-9)


def test_a_range_is_drawn_for_each_sheep_and_episode_and_is_what_moves_it():
    config = {"flock.size": 200, "flock.noise": 0, "dogs.count": 1, "variation.wariness": [0, 2]}
    envs = make_vec(2, "gather", config)
    envs.reset(seed=0, options={"sheep": ring(200, 1.5), "dogs": [0, 0]})
    drawn = envs.batch.engine.traits()["wariness"]
    envs.step(np.zeros((2, 2)))
    np.testing.assert_allclose(np.linalg.norm(envs.state.sheep_velocities, axis=2), 3 * drawn)
    assert np.unique(drawn).size == 400
    assert np.quantile(drawn, [0, 0.5, 1]) == pytest.approx([0, 1, 2], abs=0.15)


@pytest.mark.parametrize(
    ("scenario", "config", "message"),
    [
        ("stubborn", {"engine.forces": "native"}, "variation has no native forces"),
        ("random", {"variation.share": 0.5}, "there is no variation.wariness"),
        ("random", {"variation.friction": 11}, "too large for variation.friction"),
        ("random", {"variation.wariness": [2, 1]}, "low to high"),
        ("gather", {"variation.friction": 1}, "no inertia"),
        ("strombom", {"variation.noise": 1}, "its own noise"),
        ("netlogo-hawk", {"variation.wariness": 0}, "has no effect"),
    ],
)
def test_what_cannot_take_effect_is_refused(scenario, config, message):
    with pytest.raises(ConfigError, match=message):
        load_config(scenario, config)
