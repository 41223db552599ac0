"""Users' own networks, observations, rewards and wrappers, from training to the benchmark."""

import functools
import json
import pickle
import sys

import numpy as np
import pytest
import torch
from gymnasium.wrappers import vector

from herding_agents import PolicyError, load_policy, register_algorithm, run_benchmark
from herding_agents.cli import main
from herding_agents.policies.networks import Perceptron
from herding_agents.policies.networks.actor import Actor
from herding_agents.training.algorithms import Algorithm
from herding_agents.training.learner import Learner
from herding_agents.training.trainer import resume, train
from herding_env import ConfigError, HerdingVectorEnv, InputError
from herding_env.plugins import REGISTRIES, import_plugins

pytestmark = pytest.mark.slow

MINE = """
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from herding_agents.training import algorithms
from herding_env import register_observation, register_reward

class Gated(BaseFeaturesExtractor):
    def __init__(self, space, width):
        super().__init__(space, width)
        linear = nn.Linear(*space.shape, 2 * width)
        self.layers = nn.Sequential(linear, nn.GLU(), nn.LayerNorm(width))

    def forward(self, features):
        return self.layers(features)

@algorithms.register_algorithm
class Mine(algorithms.BASE):
    algorithm: str = "gated"
    width: int = 8

    def policy_kwargs(self):
        sizes = {"width": self.width}
        return {"features_extractor_class": Gated, "features_extractor_kwargs": sizes}

@register_observation
def leftmost(step):
    return step.state.sheep_positions[..., 0].min(axis=1, keepdims=True) / 100

@register_reward
def eastward(step):
    return 0.1 * step.state.dog_velocities[:, 0, 0]
"""
OWN = {"task.observation": "leftmost", "reward.eastward": 1}


@pytest.fixture
def mine(tmp_path):
    path = tmp_path / "my_training.py"

    def write(base="DDPG", old="", new=""):
        path.write_text(MINE.replace("BASE", base).replace(old, new))
        import_plugins(path)
        return path

    yield write
    sys.modules.pop(path.stem, None)


def doubled(env):
    return vector.TransformReward(env, lambda rewards: 2 * rewards)


@pytest.mark.parametrize(("base", "config"), [("DDPG", {}), ("SAC", OWN), ("PPO", OWN)])
def test_a_users_network_trains_resumes_and_joins_the_benchmark(
    base, config, mine, tiny, tmp_path, monkeypatch
):
    mine(base)
    experiment = tiny(
        config, algorithm="gated", width=6, batch_size=32, steps=200, evaluation_interval=10**6
    )
    run = train(experiment, tmp_path / "run").run
    for module in (pickle, torch):
        monkeypatch.setattr(module, "load", lambda *_, **__: pytest.fail("unpickled"))
    before = Actor.load(run.last).network.weights
    monkeypatch.undo()
    resume(run.path, 400)
    after = Actor.load(run.last).network.weights
    assert before["0.layers.2.weight"].shape == (6,)
    assert all(0 < np.abs(after[name] - before[name]).max() < 0.2 for name in before)
    methods = run_benchmark(["idle", run.last], experiment.env, 2).methods
    assert methods[1].scores["effort"].min() > 0
    with pytest.raises(ConfigError, match="did you mean 'width'"):
        tiny(algorithm="gated", widht=6)


def test_a_users_learner_gets_whole_rollouts_and_every_end_of_an_episode(tiny, tmp_path):
    """As one with a memory needs them. Its memory here is the age of each episode."""
    rollouts, lengths = [], []

    class Counter(Learner):
        def __init__(self, setup):
            self.inputs, self.ages, self.stored = setup.envs.actor_inputs, np.zeros(4), 0

        def act(self, observations):
            return np.zeros((4, 2))

        def store(self, experience):
            self.ages, self.stored = self.ages + 1, self.stored + 1
            lengths.extend(self.ages[experience.truncated])
            self.ages[experience.truncated], self.wants_more = 0, self.stored < 8

        def update(self):
            rollouts.append(self.stored)
            self.stored = 0
            return {"train/age": self.ages.mean()}

        def network(self):
            return Perceptron([(np.zeros((self.inputs, 2), "f"), np.zeros(2, "f"))], ["tanh"])

        def state(self):
            return {"ages": self.ages}

        def restore(self, state):
            self.ages = state["ages"]

    @register_algorithm
    class Counting(Algorithm):
        algorithm: str = "counting"

        def learner(self, setup):
            return Counter(setup)

    train(tiny(algorithm="counting", steps=64, episode_time=12), tmp_path)
    resume(tmp_path, 96)
    assert rollouts == [8, 8, 8]
    assert lengths == [1, 4, 7, 10] + [12] * 4


@pytest.mark.filterwarnings("ignore:.*has changed since")
def test_a_run_knows_its_plugins_and_notices_a_missing_or_changed_one(mine, tiny, tmp_path, capsys):
    path, experiment = mine(), tiny(OWN, algorithm="gated", steps=8)
    run = train(experiment, tmp_path / "run").run
    assert {record["name"] for record in run.description()["plugins"]} == {
        "gated",
        "leftmost",
        "eastward",
    }
    env = HerdingVectorEnv(1, config=experiment.env)
    recipe = load_policy(run.last, env).recipe

    mine(old="0.1 *", new="0.2 *")
    with pytest.raises(InputError, match=r"has changed since.*--accept-changes"):
        resume(run.path, 16)
    with pytest.warns(UserWarning, match="has changed since"):
        load_policy(run.last, env)
    assert main(["train", "--resume", str(run.path), "--steps", "16", "--accept-changes"]) == 0
    assert load_policy(run.last, env).recipe != recipe
    assert (
        len(json.loads(load_policy(run.last, env).recipe)["plugins"]["reward term eastward"]) > 32
    )

    del REGISTRIES["algorithm"]["gated"]
    assert main(["train", "--resume", str(run.path), "--steps", "24"]) == 2
    assert f"add --import {path}" in capsys.readouterr().err
    with pytest.raises(ValueError, match=f"add --import .*{path.name}"):
        load_policy(run.path, env)


def test_the_dogs_frame_is_refused_for_an_observation_that_has_none(mine, tiny):
    mine()
    assert tiny(OWN).training.frame == "world"
    with pytest.raises(ConfigError, match=r"training\.frame has no effect"):
        tiny(OWN, frame="dog")


def test_a_wrapper_reaches_training_and_evaluation_and_is_needed_to_resume(tiny, tmp_path):
    experiment = tiny(steps=40)
    plain = train(experiment, tmp_path / "plain")
    wrapped = train(experiment, tmp_path / "wrapped", wrapper=doubled)
    assert wrapped.history[0]["return"] == pytest.approx(2 * plain.history[0]["return"])
    stored = [np.load(each.run.checkpoint)["buffer/rewards"] for each in (plain, wrapped)]
    assert stored[1] == pytest.approx(2 * stored[0])
    env = HerdingVectorEnv(1)
    assert load_policy(wrapped.run.path, env).recipe != load_policy(plain.run.path, env).recipe
    for run, wrapper, message in [
        (wrapped.run, vector.NormalizeReward, "has changed"),
        (plain.run, doubled, "with no wrapper"),
    ]:
        with pytest.raises(InputError, match=message):
            resume(run.path, 80, wrapper=wrapper)
    assert resume(wrapped.run.path, 80).history[-1]["return"] < 1.5 * plain.history[0]["return"]


def test_a_wrapper_may_change_the_observation(tiny, tmp_path):
    def first_four(env):
        space = type(env.single_observation_space)(-1e6, 1e6, (4,))
        stack = vector.RecordEpisodeStatistics(vector.ClipAction(env))
        return vector.TransformObservation(stack, lambda o: o[:, :4], None, space)

    experiment = tiny(steps=200)
    run = train(experiment, tmp_path / "run", wrapper=first_four).run
    assert run.experiment().training.frame == "world"
    assert Actor.load(run.best).network.inputs == 4
    run_benchmark([run.path], experiment.env, 2, wrapper=first_four)
    with pytest.raises(PolicyError, match="wrapper that it was trained with"):
        load_policy(run.path, HerdingVectorEnv(1)).predict(np.zeros(11))


@pytest.mark.parametrize(
    ("wrapper", "message"),
    [
        (lambda env: None, "must return a Gymnasium vector wrapper"),
        (functools.partial(vector.RescaleAction, min_action=0, max_action=1), "wrapper takes"),
        (functools.partial(vector.ReshapeObservation, shape=(11, 1)), "flat Box"),
        (vector.NormalizeObservation, "resets envs one by one"),
    ],
)
def test_a_wrapper_that_cannot_be_trained_under_leaves_no_folder(wrapper, message, tiny, tmp_path):
    with pytest.raises((ValueError, AssertionError), match=message):
        train(tiny(), tmp_path / "run", wrapper=wrapper)
    assert not (tmp_path / "run").exists()
