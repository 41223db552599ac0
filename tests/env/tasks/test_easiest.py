"""Configs with a section `easiest`."""

from contextlib import closing

import numpy as np
import pytest

from envs import assert_same, make, make_vec, play, random_actions
from herding_env import ConfigError, InputError, load_config

LEVELS = {
    "flock": {"size": 9},
    "task": {"observation": "entities"},
    "sensing": {"sight": 100},
    "easiest": {"flock": {"size": 2}, "dogs": {"repulsion_range": 90}, "sensing": {"sight": 300}},
}


def test_a_level_lies_on_the_line_between_the_ends():
    config = load_config(None, LEVELS)
    level = config.at_difficulty(0.25)
    assert (level.dogs.repulsion_range, level.sensing.sight) == (80, 250)
    sizes = [config.at_difficulty(d).flock.size for d in np.linspace(0, 1, 80)]
    assert np.bincount(sizes).tolist() == [0, 0, *[10] * 8]


def test_a_level_in_a_batch_runs_as_a_plain_config_with_its_values_does():
    plain = {"flock.size": 4, "dogs.repulsion_range": 80, "sensing.sight": 250}
    with closing(make_vec(2, config=LEVELS)) as envs, make(config=plain) as env:
        actions = random_actions(envs, 10)
        envs.reset(seed=3, options={"difficulty": [0.25, 1]})
        env.reset(seed=3)
        observations, rewards, _, _, info, state = play(envs, actions)[-1]
        _, reward, *_, alone = play(env, actions[:, 0])[-1]
        masks = envs.unwrapped.batch.observer.decode(observations)["sheep_mask"]
        assert envs.unwrapped.state.present.sum(axis=1).tolist() == [4, 9]
    assert state["sheep_positions"][0, :4] == pytest.approx(alone["sheep_positions"], abs=1e-9)
    assert rewards[0] == pytest.approx(reward)
    assert masks[0].sum() <= 4
    assert info["difficulty"].tolist() == [0.25, 1]


def test_the_difficulty_is_drawn_unless_it_is_set():
    with closing(make_vec(200, config=LEVELS)) as envs:
        drawn = envs.reset(seed=0)[1]["difficulty"]
    assert np.histogram(drawn, 4, (0, 1))[0].min() > 35
    with make(config=LEVELS | {"task.difficulty": 0.3}) as env:
        assert_same([env.reset(seed=seed)[1]["difficulty"] for seed in range(3)], [0.3] * 3)


def test_a_drawn_difficulty_gives_the_episode_that_it_gives_when_it_is_set():
    with make(config=LEVELS) as env:
        observation, info = env.reset(seed=5)
        assert_same(env.reset(seed=5, options={"difficulty": info["difficulty"]})[0], observation)
        assert env.reset()[1]["difficulty"] != info["difficulty"]


def test_a_later_layer_fixes_a_key_at_every_difficulty():
    assert load_config("suite-unknown-flock", {"flock.size": 7}).at_difficulty(0).flock.size == 7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"easiest": {"flock": {"size": 31}}}, "at most flock.size"),
        ({"easiest": {"dogs": {"count": 1}}}, "cannot change with the difficulty"),
        ({"easiest": {"sensing": {"sight": 5}}}, "needs sensing.sight"),
        ({"easiest": {"flock": {"nois": 1}}}, "noise"),
        ({"task.difficulty": 0.5}, "no effect"),
    ],
)
def test_a_level_that_cannot_be_is_refused(change, message):
    with pytest.raises(ConfigError, match=message):
        load_config(None, change)


@pytest.mark.parametrize("options", [{"difficulty": 1.1}, {"sheep": np.zeros((9, 2))}])
def test_a_reset_option_that_does_not_fit_is_refused(options):
    with make(config=LEVELS) as env, pytest.raises(InputError):
        env.reset(options=options)
