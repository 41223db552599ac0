"""Learned policies as torch modules and ONNX files, and the dog's frame as a wrapper."""

import re

import gymnasium
import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from herding_agents import load_policy
from herding_agents.cli import main
from herding_agents.policies.features import Features
from herding_agents.policies.features.dog_frame import DogFrame, VectorDogFrame
from herding_agents.policies.features.flock import FlockFeatures
from herding_agents.policies.networks import Perceptron
from herding_agents.policies.networks.actor import SHIPPED, Actor
from herding_agents.policies.networks.learned import LearnedPolicy
from herding_agents.training.config import Experiment, load_experiment
from herding_env import HerdingVectorEnv, InputError, load_config


def assert_exports_alike(policy, env, path):
    seen = [np.zeros((1, env.batch.observer.size), np.float32), env.reset(seed=0)[0]]
    for _ in range(80):
        seen.append(env.step(policy.act(seen[-1]))[0])
    observations = np.concatenate(seen)
    expected, module = policy.predict(observations)[0], policy.to_torch()
    assert np.abs(expected).max() > 0.1
    assert module(torch.tensor(observations)).detach().numpy() == pytest.approx(expected, abs=1e-5)
    assert module(torch.tensor(observations[5])).tolist() == pytest.approx(expected[5], abs=1e-5)
    policy.to_onnx(path)
    (actions,) = onnxruntime.InferenceSession(path).run(["actions"], {"observations": observations})
    assert actions == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "scenario"),
    [
        ("ddpg", "slow-dog"),
        ("ppo", "random"),
        ("ddpg-thesis", "random"),
        ("ddpg-pen", "pen"),
        ("ddpg-three-dogs", "three-dogs"),
    ],
)
def test_a_shipped_network_acts_alike_in_torch_and_onnx(name, scenario, tmp_path):
    env = HerdingVectorEnv(3, scenario)
    assert_exports_alike(load_policy(name, env), env, tmp_path / "policy.onnx")


@pytest.mark.slow
@pytest.mark.parametrize("in_frame", [True, False])
def test_a_network_on_every_sheep_acts_alike_in_torch_and_onnx(in_frame, tmp_path):
    experiment = load_experiment(None, {"task.observation": "full"})
    features = experiment.features if in_frame else Features.of(experiment.env)
    shape = len(features.input_names(experiment.env)), 2
    weights = np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)
    network = Perceptron([(weights, np.zeros(2, np.float32))], ["tanh"])
    env = HerdingVectorEnv(3, config=experiment.env)
    policy = LearnedPolicy(env.batch, Actor(features, network, experiment.as_dict()))
    assert_exports_alike(policy, env, tmp_path / "policy.onnx")


@pytest.mark.slow
def test_the_command_writes_a_network_as_onnx_and_refuses_a_heuristic(tmp_path, capsys):
    path = tmp_path / "new/dog.onnx"
    assert main(["onnx", "--policy", "heuristic", "--out", str(path)]) == 2
    assert "not a network" in capsys.readouterr().err
    assert main(["onnx", "--policy", "sac", "--task.observation", "full", "--out", str(path)]) == 0
    env = HerdingVectorEnv(5, config={"task.observation": "full"})
    observations = env.reset(seed=0)[0]
    (actions,) = onnxruntime.InferenceSession(path).run(None, {"observations": observations})
    assert actions == pytest.approx(load_policy("sac", env).predict(observations)[0], abs=1e-5)


@pytest.mark.slow
@pytest.mark.usefixtures("one_thread")
def test_the_manuals_script_for_stable_baselines3_runs(request, capsys):
    page = (request.config.rootpath / "docs/networks.md").read_text("utf-8")
    (script,) = re.findall(r"^```py\n(.*?)^```", page, re.M | re.S)
    assert len(script.splitlines()) <= 15
    exec(script.replace("1_000_000", "1").replace("episodes=200", "episodes=1"), {})
    assert "| ppo" in capsys.readouterr().out


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.npz")), ids=lambda path: path.stem)
def test_a_shipped_network_was_made_by_its_config_file_and_acts(path, request):
    name = "ddpg-long" if path.stem == "ddpg" else path.stem.removeprefix("ddpg-")
    configured = load_experiment(None, request.config.rootpath / f"configs/{name}.yaml")
    assert Experiment.from_dict(Actor.load(path).experiment) == configured
    env = HerdingVectorEnv(1, config=configured.env)
    assert load_policy(path.stem, env).predict(env.reset(seed=0)[0])[0] in env.action_space


def test_features_are_the_same_in_any_units():
    usual, small = load_config(), load_config(None, {"scale": {"length": 2, "sheep_speed": 0.1}})
    observations = np.random.default_rng(0).uniform(0.1, 1, (5, 11))
    features = FlockFeatures.of(usual)
    inputs = [
        features.encode(observations, HerdingVectorEnv(1, config=own).batch.observer, own).inputs
        for own in (usual, small)
    ]
    assert inputs[0] == pytest.approx(inputs[1])


def test_a_shipped_network_behind_the_wrapper_is_the_shipped_policy():
    plain, wrapped = (gymnasium.make("herding_env:Herding-v0") for _ in range(2))
    wrapped, policy = DogFrame(wrapped), load_policy("ddpg", plain)
    observation, features = plain.reset(seed=3)[0], wrapped.reset(seed=3)[0]
    for _ in range(10):
        observation = plain.step(policy.predict(observation)[0])[0]
        features = wrapped.step(policy.actor.network(features[None])[0])[0]
    dogs = [env.unwrapped.state.dog_positions for env in (plain, wrapped)]
    assert dogs[0] == pytest.approx(dogs[1], abs=1e-2)


def test_an_action_along_x_takes_the_dog_straight_away_from_the_flock():
    env = DogFrame(gymnasium.make("herding_env:Herding-v0"))
    sheep = np.random.default_rng(0).uniform(-20, 20, (30, 2))
    env.reset(options={"sheep": sheep - sheep.mean(axis=0) + 100, "dogs": [[160, 180]]})
    env.step([1, 0])
    assert env.unwrapped.batch.actions[0, 0] == pytest.approx([0.6, 0.8], abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrapper_passes_gymnasiums_checks():
    check_env(DogFrame(gymnasium.make("herding_env:Herding-v0")), skip_render_check=True)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_wrapper_equals_single_ones_side_by_side(mode):
    config = {"task.horizon": 3, "dogs.count": 2}
    ours = VectorDogFrame(HerdingVectorEnv(2, config=config, autoreset_mode=mode))
    makers = [lambda: DogFrame(gymnasium.make("herding_env:Herding-v0", config=config))] * 2
    theirs = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    assert ours.reset(seed=0)[0] == pytest.approx(theirs.reset(seed=0)[0])
    for actions in np.random.default_rng(0).uniform(-1, 1, (7, 2, 4)):
        (seen, *_, info), (expected, *_, their_info) = ours.step(actions), theirs.step(actions)
        assert seen == pytest.approx(expected)
        if "final_obs" in their_info:
            assert info["final_obs"][1] == pytest.approx(their_info["final_obs"][1])


def test_the_wrapper_refuses_an_observation_that_it_cannot_read():
    with pytest.raises(InputError, match="as the env gives it"):
        DogFrame(DogFrame(gymnasium.make("herding_env:Herding-v0")))
