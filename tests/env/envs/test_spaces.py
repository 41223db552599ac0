"""What the envs declare, beside what Gymnasium's and PettingZoo's own envs declare."""

import gymnasium
import numpy as np
import pytest
from pettingzoo import ParallelEnv
from pettingzoo.utils import parallel_to_aec

from envs import make, make_vec, play, random_actions
from herding_env import HerdingTeamEnv, Part, register_observation
from herding_env.envs.parallel import HerdingParallelEnv


def test_bounds_are_true_ones_or_infinite():
    with make("obstacles") as env:
        space, columns = env.observation_space, env.batch.observer.layout.columns
    low, high = np.full((2, *space.shape), [[-np.inf], [np.inf]])
    walls = [*columns["centre_wall"], *columns["dog_walls"][0]]
    low[walls], high[walls], low[columns["dispersion"]] = -1, 1, -1
    assert (space.low.tolist(), space.high.tolist()) == (low.tolist(), high.tolist())


def test_each_dogs_masks_are_between_0_and_1():
    team = HerdingParallelEnv("gather")
    space = team.observation_space("dog_0")
    for name, columns in team.batch.observer.layout.columns.items():
        expected = (0, 1) if name.endswith("_mask") else (-np.inf, np.inf)
        assert {*zip(space.low[columns].flat, space.high[columns].flat, strict=True)} == {expected}


def test_a_users_observation_is_not_clipped_and_may_declare_bounds():
    @register_observation(parts=lambda _: [Part("large"), Part("share", bounds=(0, 1))])
    def mine(step):
        return np.tile([3e6, 0.5], (len(step.actions), 1))

    with make(config={"task.observation": "mine"}) as env:
        assert env.reset(seed=0)[0].tolist() == [3e6, 0.5]
        assert env.observation_space.high.tolist() == [np.inf, 1]


@pytest.mark.parametrize("scenario", ["pen", "gather-blind", "falcon"])
def test_observations_stay_within_their_bounds(scenario):
    with make(scenario, {"flock.size": 5, "sensing.noise": 30}) as env:
        env.reset(seed=0)
        assert all(seen in env.observation_space for seen, *_ in play(env, random_actions(env, 20)))


def test_the_team_env_declares_what_a_vector_env_does():
    teams, cartpoles = HerdingTeamEnv(2, "gather"), gymnasium.make_vec("CartPole-v1", 2, "sync")
    views, _ = teams.reset(seed=7)
    its_own = {"env_fns", "envs", "copy", "observation_mode", "call", "set_attr"}
    assert {name for name in dir(cartpoles) if name[0] != "_"} - set(dir(teams)) <= its_own
    assert teams.metadata.keys() == cartpoles.metadata.keys()
    assert teams.np_random_seed == (7,) * 5 + (8,) * 5
    assert teams.np_random[5] is teams.joint_env.np_random[1]
    assert views.shape == teams.observation_space.shape
    assert teams.state() in teams.state_space
    assert teams.state()[0] in teams.single_state_space


def test_the_parallel_env_declares_what_pettingzoos_own_do():
    team = HerdingParallelEnv("three-dogs", {"flock.size": 5})
    assert team.agents == team.possible_agents
    team.reset(seed=0)
    declared = {
        name for name in [*dir(ParallelEnv), *ParallelEnv.__annotations__] if name[0] != "_"
    }
    assert [name for name in declared if not hasattr(team, name)] == []
    assert team.metadata.keys() == {"name", "render_modes", "render_fps", "is_parallelizable"}
    assert (team.max_cycles, team.np_random) == (400, team.joint_env.np_random)
    assert parallel_to_aec(team).state_space == team.state_space
    # Each agent's spaces are seeded on their own.
    for spaces in (team.observation_spaces, team.action_spaces):
        assert len({id(space) for space in spaces.values()}) == 3


def test_a_vector_envs_outcome_has_the_types_of_gymnasiums_own():
    ours, theirs = make_vec(2), gymnasium.make_vec("Pendulum-v1", 2, "sync")
    outcomes = [
        (envs.reset(seed=0), envs.step(envs.action_space.sample())) for envs in (ours, theirs)
    ]
    types = [[(array.dtype, array.ndim) for array in step[:4]] for _, step in outcomes]
    assert types[0] == types[1]
