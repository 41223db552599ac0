"""The tasks `gather` and `deliver`: their starts, measures and ends."""

import numpy as np
import pytest

from envs import make, make_vec, ring
from herding_agents import run_benchmark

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


def test_deliver_starts_in_two_squares():
    env = make("strombom")
    env.reset(seed=0)
    state = env.unwrapped.state
    assert 0 < state.dog_positions.min() <= state.dog_positions.max() < 75
    assert 75 < state.sheep_positions.min() < 80 < 145 < state.sheep_positions.max() < 150


def first_step_of_strombom(sheep, **config):
    env = make("strombom", config)
    env.reset(seed=0, options={"sheep": sheep, "dogs": [0, 900]})
    _, _, terminated, _, info = env.step([0, 0])
    assert terminated == info["is_success"]
    return terminated


# The paper calls 50 sheep together within 2·50^(2/3) = 27.1 of their centre.
@pytest.mark.parametrize(
    ("radius", "distance", "is_delivered"), [(25, 9, True), (25, 11, False), (29, 0, False)]
)
def test_a_delivered_flock_is_at_the_target_and_together(radius, distance, is_delivered):
    assert first_step_of_strombom(ring(50, radius, (distance, 0))) == is_delivered


def test_a_flock_on_both_sides_of_the_target_meets_only_the_published_criterion():
    sheep = np.vstack([ring(25, 12, (side, 0)) for side in (-200, 200)])
    assert not first_step_of_strombom(sheep)
    assert first_step_of_strombom(sheep, **{"task.together_radius": 220})
    config = {"scenario": "strombom", "start.sheep": sheep.tolist(), "task.horizon": 2}
    scores = run_benchmark(["idle"], config, 1).methods[0].scores
    assert (scores["success"].item(), scores["centre_delivered"].item()) == (0, 1)
