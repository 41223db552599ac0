"""Each flock of a batch runs as it does alone, whatever the others do and whenever they reset."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from envs import assert_same, make, make_vec, play, random_actions, ring
from herding_env import InputError

SHORT = {"task.horizon": 4}


def test_seeds_and_options_are_given_once_or_per_env():
    batch = make_vec(3)
    batch.reset(seed=[5, None, 5], options={"dogs": [7, 8]})
    assert_same(vars(batch.state[0]), vars(batch.state[2]))
    assert (batch.state.dog_positions == [7, 8]).all()
    targets = ring(3, 50)
    batch.reset(options={"target": targets})
    assert_same(batch.state.target, targets)
    batch.set_target(-targets)
    assert_same(batch.state.target, -targets)
    for arguments in ({"seed": [1, 2]}, {"options": {"reset_mask": [1, 0, 0]}}):
        with pytest.raises(InputError, match="3"):
            batch.reset(**arguments)


def test_gymnasiums_vector_wrappers_count_its_episodes():
    batch = RecordEpisodeStatistics(make_vec(2, config=SHORT))
    batch.reset(seed=0)
    outcomes = [batch.step(actions) for actions in random_actions(batch, 9)]
    episode = outcomes[-1][4]["episode"]
    assert episode["l"].tolist() == [4, 4]
    assert episode["r"] == pytest.approx(sum(outcome[1] for outcome in outcomes[5:]))


def test_envs_in_threads_of_their_own_do_not_disturb_each_other():
    def episode(seed):
        with make(config={"engine.forces": ["compiled", "native"][seed % 2]}) as env:
            return env.reset(seed=seed), play(env, random_actions(env, 30, seed))

    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(episode, range(6))), list(map(episode, range(6))))


def test_each_reset_draws_each_flocks_parameters_from_their_ranges():
    batch = make_vec(200, config={"flock.size": 1, "randomise.dogs": {"friction": [4, 8]}})
    draws = []
    for seed in (0, None):
        batch.reset(seed=seed)
        play(batch, np.tile([1, 0], (8, 200, 1)))
        draws.append(120 / batch.state.dog_velocities[:, 0, 0])
        assert np.quantile(draws[-1], [0, 0.5, 1]) == pytest.approx([4, 6, 8], abs=0.3)
    assert (draws[0] != draws[1]).all()


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [
        ("flock", "friction", 0.6),
        ("flock", "rest_distance", 22),
        ("dogs", "friction", 3),
        ("dogs", "max_acceleration", 50),
        ("dogs", "repulsion_strength", 7),
        ("dogs", "repulsion_range", 70),
    ],
)
def test_a_drawn_parameter_acts_as_the_same_value_in_the_config(section, key, value):
    def final_state(config):
        with make("article", config) as env:
            env.reset(seed=0)
            return np.vstack(list(play(env, random_actions(env, 10))[-1][5].values())[:4])

    drawn = final_state({"randomise": {section: {key: [value, value]}}})
    assert drawn == pytest.approx(final_state({section: {key: value}}), abs=1e-9)
    assert drawn != pytest.approx(final_state({}), abs=1e-3)


def test_threads_that_share_out_several_instances_each_give_what_one_thread_does():
    actions, results = np.random.default_rng(0).uniform(-1, 1, (5, 300, 2)), []
    for threads in (1, 2):
        envs = make_vec(300, config={"engine.threads": threads})
        envs.reset(seed=0)
        results.append([envs.step(action)[0] for action in actions])
        envs.close()
    assert np.array_equal(*results)
