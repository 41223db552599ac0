"""The batched multi-agent env, and PettingZoo's, with a view for each dog."""

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

from envs import assert_same, make, no_warnings, random_actions
from herding_env import ConfigError, HerdingTeamEnv, InputError
from herding_env.envs.parallel import HerdingParallelEnv

SHORT = {"dogs.count": 3, "task.horizon": 0.15}


@no_warnings
def test_pettingzoos_api_test_with_local_views():
    parallel_api_test(HerdingParallelEnv("gather-blind", SHORT), num_cycles=5)


def test_each_row_is_an_agent_of_a_pettingzoo_env():
    teams = HerdingTeamEnv(2, "gather-blind", SHORT, autoreset_mode="SameStep")
    second = HerdingParallelEnv("gather-blind", SHORT)
    views, _ = teams.reset(seed=4)
    assert views in teams.observation_space
    assert_same(views[3:], list(second.reset(seed=5)[0].values()))
    for actions in random_actions(teams, 3):
        assert_same(teams.state()[1], second.state())
        views, *outcome, info = teams.step(actions)
        expected = second.step(dict(zip(second.agents, actions[3:], strict=True)))
        own_views, *own_outcome, own_info = (list(by_agent.values()) for by_agent in expected)
        assert_same([rows[3:] for rows in outcome], own_outcome)
        assert_same(list(info.get("final_obs", views)[3:]), own_views)
        assert info.get("final_info", info)["path_length"][5] == own_info[2]["path_length"]
    assert outcome[2].all()


def test_the_global_state_has_the_sheep_that_no_dog_sees():
    env = HerdingParallelEnv("gather", {"sensing.sight": 0.01})
    everything = make("gather", {"task.observation": "full"})
    views, _ = env.reset(seed=0)
    assert not env.batch.observer.layout.decode(views["dog_0"])["sheep_mask"].any()
    assert env.state() in env.state_space
    assert_same(env.state(), everything.reset(seed=0)[0])


def test_teams_are_reset_whole():
    teams = HerdingTeamEnv(2, "gather", SHORT, autoreset_mode="Disabled")
    before, _ = teams.reset(seed=0)
    after, _ = teams.reset(options={"reset_mask": np.arange(6) < 3})
    assert (after == before).all(axis=1).tolist() == [False] * 3 + [True] * 3
    with pytest.raises(InputError, match="alike within each team"):
        teams.reset(options={"reset_mask": np.arange(6) < 2})
    with pytest.raises(InputError, match=r"\(6, 2\)"):
        teams.step(np.zeros((2, 6)))
    with pytest.raises(ConfigError, match="each dog is an agent"):
        HerdingTeamEnv(2, "gather", {"dogs.count": 0})
