"""One agent per dog, under PettingZoo's API."""

import copy

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

from envs import assert_same, make, no_warnings, random_actions
from herding_env import ConfigError, InputError, NotReadyError
from herding_env.envs.parallel import HerdingParallelEnv

SMALL = {"flock.size": 12, "dogs.count": 3, "task.horizon": 8}


@no_warnings
@pytest.mark.parametrize("scenario", ["three-dogs", "pen"])
def test_pettingzoos_api_and_seed_tests(scenario):
    parallel_api_test(HerdingParallelEnv(scenario, SMALL), num_cycles=20)
    parallel_seed_test(lambda: HerdingParallelEnv(scenario, SMALL))


@no_warnings
def test_it_converts_to_a_turn_based_env():
    api_test(parallel_to_aec(HerdingParallelEnv("three-dogs", SMALL)), num_cycles=20)


def test_each_dog_sees_the_joint_env_with_itself_listed_first():
    config = {**SMALL, "task.observation": "full"}
    env, joint = HerdingParallelEnv("obstacles", config), make("obstacles", config)
    env.reset(seed=0)
    joint.reset(seed=0)
    for action in random_actions(joint, 8):
        actions = dict(reversed(list(zip(env.agents, action.reshape(3, 2), strict=True))))
        views, *rest = env.step(actions)
        observation, *expected = joint.step(action)
        assert_same(rest, [dict.fromkeys(env.possible_agents, value) for value in expected])
        assert_same(env.state(), observation)
    assert env.agents == []
    dogs, shared, walls, sheep = np.split(observation, [12, 23, 29])
    for dog, view in enumerate(views.values()):
        own_first = [np.roll(dogs, -4 * dog), shared, np.roll(walls, -2 * dog), sheep]
        assert_same(view, np.concatenate(own_first))


def test_mistakes_are_named_and_change_nothing():
    env = HerdingParallelEnv(config={"dogs.count": 2})
    good = {"dog_0": [1, 0], "dog_1": [0, 1]}
    with pytest.raises(NotReadyError, match="reset"):
        env.step(good)
    env.reset(seed=0, options={"target": [5, 5]})
    untouched = copy.deepcopy(env)
    for actions, message in [
        ({"dog_0": [1, 0]}, "with the keys"),
        (good | {"dog_1": [0]}, "action of dog_1"),
        (good | {"dog_1": [np.nan, 0]}, "finite"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(actions)
    with pytest.raises(InputError, match="did you mean 'target'"):
        env.reset(options={"targt": [0, 0]})
    assert_same(env.step(good), untouched.step(good))
    assert env.joint_env.state.target.tolist() == [5, 5]


def test_it_needs_a_dog():
    with pytest.raises(ConfigError, match="each dog is an agent"):
        HerdingParallelEnv(config={"dogs.count": 0})
