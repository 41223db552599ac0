"""The network of `recurrent-ppo`, and its policy."""

import contextlib

import numpy as np
import pytest
import torch

from herding_agents import RecurrentPPO, load_policy, simulate
from herding_agents.evaluation.rollout import roll_out
from herding_agents.policies.features import EntityFeatures
from herding_agents.policies.networks import RecurrentNetwork
from herding_agents.policies.networks.actor import Actor
from herding_agents.policies.networks.recurrent.sets import Columns, sets_of
from herding_agents.policies.networks.recurrent.tensor_sets import Views, tensor_sets
from herding_agents.training.config import load_experiment
from herding_env import HerdingEnv, HerdingVectorEnv, load_config

WORLD = {
    "scenario": "clutter",
    "flock.size": 6,
    "dogs.count": 3,
    "task": {"observation": "entities", "horizon": 12},
    "sensing": {"rays": 8, "sight": 120, "listed_sheep": 8},
}


def random_network(folder, **training):
    """The file of one with large random weights, so that every input matters."""
    experiment = load_experiment(
        None, WORLD, {"training": {"algorithm": "recurrent-ppo", **training}}
    )
    random, blank = np.random.default_rng(0), RecurrentPPO().blank_actor(2).state_dict()
    weights = {key: random.normal(0, 0.09, part.shape).astype("f4") for key, part in blank.items()}
    layers = RecurrentNetwork(weights, experiment.training.as_dict(), 2)
    path = folder / "policy.npz"
    Actor(EntityFeatures.of(experiment.env), layers, experiment.as_dict()).save(path)
    return path


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return random_network(tmp_path_factory.mktemp("network"))


@pytest.fixture
def envs():
    with contextlib.closing(HerdingVectorEnv(5, config=WORLD)) as envs:
        yield envs


def rows_of(envs, name):
    """The columns of one dog's view that hold each row of a list."""
    columns = envs.batch.observer.layout.columns
    return columns[name][:, :1] + np.arange(7)


def first_actions(policy, views):
    return policy.predict(views.reshape(5, -1), episode_start=True)[0]


@pytest.mark.parametrize("name", ["sheep", "dogs"])
def test_shuffling_the_animals_leaves_the_action(network, envs, name):
    policy, views = load_policy(network, envs), envs.reset(seed=0)[0].reshape(15, -1)
    rows, shuffled = rows_of(envs, name), views.copy()
    shuffled[:, rows] = views[:, np.roll(rows, 1, axis=0)[::-1] if name == "sheep" else rows[::-1]]
    assert (shuffled != views).any()
    assert first_actions(policy, shuffled) == pytest.approx(first_actions(policy, views), abs=1e-6)


def test_a_masked_sheep_counts_for_nothing_and_a_seen_one_does(network, envs):
    policy, views = load_policy(network, envs), envs.reset(seed=0)[0].reshape(15, -1)
    rows, usual = rows_of(envs, "sheep"), first_actions(policy, views)
    for is_seen, junk in [(0, 7.0), (0, np.nan), (1, 0.3)]:
        changed, chosen = views.copy(), views[:, rows[:, -1]] == is_seen
        changed[:, rows[:, :-1]] = np.where(chosen[..., None], junk, views[:, rows[:, :-1]])
        assert chosen.any()
        assert (first_actions(policy, changed) == usual).all() != is_seen


@pytest.mark.parametrize("compass", [False, True])
def test_turning_the_world_turns_the_action_unless_it_has_a_compass(compass, tmp_path):
    network = random_network(tmp_path, compass=compass)
    sheep, dogs = np.array([[90.0, 10], [120, 40], [100, -30]]), np.array([[200.0, 30]])
    turn, actions = np.array([[0.6, 0.8], [-0.8, 0.6]]), []
    with HerdingEnv(config={"flock.size": 3, "task.observation": "entities"}) as env:
        for matrix in np.eye(2), turn:
            observation, _ = env.reset(options={"sheep": sheep @ matrix, "dogs": dogs @ matrix})
            actions.append(load_policy(network, env).predict(observation)[0])
    assert (actions[1] == pytest.approx(actions[0] @ turn, abs=1e-5)) != compass


def test_the_memory_lasts_within_an_episode_and_never_crosses_its_end(network, envs):
    policy, (first, _) = load_policy(network, envs), envs.reset(seed=0)
    fresh = policy.predict(first)[0]
    for _ in range(3):
        envs.step(policy.predict(first)[0])
    envs.reset(seed=0, options={"reset_mask": np.arange(5) == 2})
    assert (policy.predict(first)[0] == fresh).all(axis=1).tolist() == [0, 0, 1, 0, 0]


def test_predict_goes_on_from_the_state_that_it_is_given(network, envs):
    policy, (observations, _) = load_policy(network, envs), envs.reset(seed=0)
    first, state = policy.predict(observations)
    second, _ = policy.predict(observations, state)
    policy.predict(observations)
    for dog in policy, load_policy(network, envs):
        assert (dog.predict(observations, state)[0] == second).all()
        assert (dog.predict(observations, state, np.ones(5, bool))[0] == first).all()
    assert (first != second).any()


def test_an_episode_is_the_same_alone_and_among_many(network):
    many = roll_out(network, WORLD, range(30))
    assert (many.trajectory(29).actions == simulate(network, WORLD, 29).actions).all()


@pytest.mark.parametrize("scenario", ["suite-search", "suite-defend", "suite-robot", "falcon"])
@pytest.mark.parametrize("compass", [False, True])
def test_compiled_code_and_torch_make_the_same_tokens(scenario, compass):
    config = load_config(scenario, {"task.observation": "entities"})
    with contextlib.closing(HerdingVectorEnv(3, config=config)) as envs:
        envs.reset(seed=0)
        columns = Columns.of(config, compass)
        views = envs.step(np.full(envs.action_space.shape, 0.5))[0].reshape(-1, columns.size)
    of_torch, _ = tensor_sets(Views.of(torch.tensor(views).double(), columns), compass)
    for found, expected in zip(sets_of(views, columns)[0], of_torch, strict=True):
        assert found.numpy() == pytest.approx(expected.numpy(), abs=1e-6)


def test_its_torch_module_gives_its_actions_through_an_episode(network, envs):
    policy, (observations, _) = load_policy(network, envs), envs.reset(seed=0)
    module, memory = policy.to_torch(), None
    for _ in range(10):
        actions, _ = policy.predict(observations)
        found, memory = module(torch.tensor(observations), memory)
        assert found.detach().numpy() == pytest.approx(actions, abs=1e-5)
        observations, *_ = envs.step(actions)
