"""The sheep that only diffuse, against their equations written out in NumPy."""

import numpy as np
import pytest

from envs import make
from herding_env import ConfigError, load_config


@pytest.mark.parametrize(("dogs", "size"), [(5, 25), (256, 3000)], ids=["one cell", "a grid"])
def test_both_kinds_of_animal_move_from_one_old_state(dogs, size):
    env = make("gather", {"flock.noise": 0, "dogs.count": dogs, "flock.size": size})
    random = np.random.default_rng(0)
    spread = 25 if size > 25 else 3
    sheep, team = (random.uniform(-spread, spread, (count, 2)) for count in (size, dogs))
    env.reset(seed=0, options={"sheep": sheep, "dogs": team})
    for action in random.uniform(-1.5, 1.5, (4, dogs, 2)):
        offsets = sheep[:, None] - team
        distances = np.linalg.norm(offsets, axis=2, keepdims=True)
        push = (3 * (2.5 - distances).clip(0) * offsets / distances).sum(axis=1)
        before, sheep = sheep, (sheep + 0.05 * push).clip(-25, 25)
        team = (team + 0.05 * 8 * action.clip(-1, 1)).clip(-25, 25)
        env.step(action.ravel())
        state = env.unwrapped.state
        np.testing.assert_allclose(state.sheep_positions, sheep, atol=1e-9)
        np.testing.assert_allclose(state.dog_positions, team, atol=1e-9)
        np.testing.assert_allclose(state.sheep_velocities, (sheep - before) / 0.05, atol=1e-7)
    assert push.any()
    assert (abs(sheep).max() == 25) == (spread == 25)


def test_only_this_model_takes_256_dogs():
    assert load_config("gather", {"dogs.count": 256, "flock.size": 10_000}).dogs.count == 256
    for scenario, key, value, limit in [
        ("gather", "dogs.count", 257, "256"),
        ("gather", "flock.size", 10_001, "10,000"),
        ("strombom", "dogs.count", 65, "64"),
    ]:
        with pytest.raises(ConfigError, match=f"{key}.*{limit}"):
            load_config(scenario, {key: value})
