"""The tasks `gather` and `deliver`: their starts, measures and ends."""

import numpy as np
import pytest

from envs import make, make_vec, ring

STILL = {"flock.noise": 0, "flock.size": 4, "dogs.count": 2}


def test_animals_start_at_a_radius_that_is_uniform_in_its_range():
    envs = make_vec(100, "gather")
    envs.reset(seed=0, options={"target": [1, -2]})
    for animals in (envs.state.sheep_positions, envs.state.dog_positions):
        offsets = animals - [1, -2]
        radii = np.linalg.norm(offsets, axis=2)
        assert np.quantile(radii, [0, 0.5, 1]) == pytest.approx([6, 14.25, 22.5], abs=0.8)
        assert abs(offsets.mean(axis=(0, 1))).max() < 1.5


def test_the_episode_ends_when_the_last_sheep_is_pushed_in():
    env = make("gather", STILL)
    sheep = [*ring(3, 1), [5.5, 0]]
    _, info = env.reset(seed=0, options={"sheep": sheep, "dogs": [[6, 0], [-20, -20]]})
    assert (info["share_gathered"], info["path_length"]) == (0.75, 0)
    # The gap of 2 to the edge of the push shrinks by 0.85 a step: the sheep moves 0.3, then 0.255.
    _, reward, terminated, _, info = env.step([0, 0, 0.75, 1])
    assert (terminated, info["is_success"], info["share_gathered"]) == (False, False, 0.75)
    assert reward == pytest.approx(-0.05 * (0.3 / 4 + 0.5 * 0.2 / 4 / 5 + 1))
    _, reward, terminated, truncated, info = env.step([0, 0, 0.75, 1])
    assert (terminated, truncated, info["is_success"], reward) == (True, False, True, 0)
    assert info["share_gathered"] == 1
    assert info["gathering_time"] == pytest.approx(0.1)
    assert info["path_length"] == pytest.approx(10 * 0.1 / 2)


def test_a_run_into_the_edge_is_no_path():
    env = make("gather", STILL)
    env.reset(seed=0, options={"dogs": [[25, 0], [24.9, 9]]})
    assert env.step([1, 0, 1, 0])[4]["path_length"] == pytest.approx(0.05)


def test_deliver_starts_in_two_squares_and_judges_the_centre_alone():
    env = make("strombom")
    env.reset(seed=0)
    state = env.unwrapped.state
    assert 0 < state.dog_positions.min() <= state.dog_positions.max() < 75
    assert 75 < state.sheep_positions.min() < 80 < 145 < state.sheep_positions.max() < 150
    for distance, is_there in [(11, False), (9, True)]:
        env.reset(seed=0, options={"sheep": ring(50, 300, (distance, 0)), "dogs": [0, 0]})
        _, _, terminated, _, info = env.step([0, 0])
        assert terminated == info["is_success"] == is_there
