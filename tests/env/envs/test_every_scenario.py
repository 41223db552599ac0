"""The tests that every scenario passes."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env as gymnasium_check
from stable_baselines3.common.env_checker import check_env as sb3_check

from envs import assert_same, make, make_vec, no_warnings, play, random_actions
from herding_env import load_config, scenario_names

STEPS = 6

pytestmark = no_warnings


@pytest.fixture(scope="module", params=scenario_names())
def config(request):
    """The scenario, with episodes of `STEPS` steps."""
    period = load_config(request.param).engine.control_period
    return load_config(request.param, {"task.horizon": STEPS * period})


@pytest.fixture
def env(config):
    with make(config=config) as env:
        yield env


def test_gymnasiums_checker(env):
    gymnasium_check(env, skip_render_check=True)


def test_stable_baselines_checker(config):
    # It refuses an empty action space, so a flock that is only watched gets a dog.
    with make(config=load_config(None, config, {"dogs.count": config.dogs.count or 1})) as env:
        sb3_check(env)


def test_an_episode_keeps_to_its_spaces_and_ends_at_the_horizon(env, config):
    observation, first_info = env.reset(seed=0)
    assert observation in env.observation_space
    assert np.abs(observation).max() < 20
    for step, action in enumerate(random_actions(env, STEPS), start=1):
        observation, reward, terminated, truncated, info = env.step(action)
        assert observation in env.observation_space
        assert (terminated, truncated) == (False, step == STEPS)
        assert info.keys() == first_info.keys() >= {"distance", "dispersion", "is_success"}
        assert reward == pytest.approx(sum(info[f"reward_{term}"] for term, _ in config.reward))
        assert env.state.time == pytest.approx(step * config.engine.control_period)
        assert env.state.sheep_positions.shape == (config.flock.size, config.dimensions)
        assert all(np.isfinite(values).all() for values in vars(env.state).values())


def test_a_seed_fixes_the_episode_whatever_came_before(env):
    actions = random_actions(env, 3)
    first = env.reset(seed=2**32 - 1), play(env, actions)
    env.reset(seed=0)
    play(env, -actions)
    assert_same((env.reset(seed=2**32 - 1), play(env, actions)), first)


def test_each_flock_of_a_batch_runs_as_it_does_alone(env, config):
    batch = make_vec(3, config=config)
    actions = random_actions(batch, 3)
    batch.reset(seed=7)
    outcomes = play(batch, actions)
    batch.close()
    for flock in (0, 2):
        env.reset(seed=7 + flock)
        for alone, together in zip(play(env, actions[:, flock]), outcomes, strict=True):
            assert_same(alone[:4], [part[flock] for part in together[:4]])
            assert_same(alone[5], {key: rows[flock] for key, rows in together[5].items()})


def test_a_saved_state_a_copy_and_a_pickle_continue_exactly(env):
    def future(env):
        return play(env, actions[2:]), env.reset(), play(env, actions[:1])

    actions = random_actions(env, 4)
    env.reset(seed=1)
    play(env, actions[:2])
    saved, twins = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = future(env)
    env.set_state(saved)
    for twin in [env, *twins]:
        assert_same(future(twin), expected)
        twin.close()


def test_a_frame_shows_the_state_and_leaves_it_alone(env, config):
    actions = random_actions(env, STEPS)
    env.reset(seed=0)
    with make(config=config, render_mode="rgb_array") as drawn:
        drawn.reset(seed=0)
        first = drawn.render().copy()
        assert (first.dtype, first.ndim, first.shape[2]) == (np.uint8, 3, 3)
        assert_same(play(drawn, actions), play(env, actions))
        assert (drawn.render() != first).any()
