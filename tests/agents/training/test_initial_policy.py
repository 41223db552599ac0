import numpy as np
import pytest

from herding_agents import load_policy
from herding_agents.policies.learned import Actor, LearnedPolicy
from herding_agents.training.config import load_experiment
from herding_env import ConfigError, HerdingVectorEnv

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_thread")]


def started(name, *layers):
    settings = {"init": name, "envs": 2, "warm_up": 128, "batch_size": 64}
    experiment = load_experiment(None, {"training": settings}, *layers)
    return experiment, experiment.training.learner(experiment.setup())


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("ddpg", {"scenario": "obstacles"}),
        ("ppo", {}),
        ("sac", {"training.algorithm": "td3"}),
        ("ddpg-thesis", {"task.observation": "summary"}),
    ],
)
def test_the_actor_is_the_initial_one_until_the_critic_has_caught_up(name, config):
    experiment, learner = started(name, config)
    env = HerdingVectorEnv(6, config=experiment.env)
    observations = env.reset(seed=0)[0]

    def actions():
        actor = Actor(learner.features, learner.network(), experiment.as_dict())
        return LearnedPolicy(env.batch, actor).act(observations)

    expected = load_policy(name, env).act(observations)
    before = learner.model.policy.parameters_to_vector()
    learner.learn(1000)
    assert learner.step == 128
    assert np.abs(learner.model.policy.parameters_to_vector() - before).max() > 0.01
    assert actions() == pytest.approx(expected, abs=1e-5)
    learner.learn(64)
    assert np.abs(actions() - expected).max() > 1e-3


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"training.net_arch": [32]}, r"training.network \[128, 128\]"),
        ({"training.algorithm": "ppo"}, "training.algorithm ddpg"),
        ({"training.frame": "world"}, "keep its training.frame"),
        ({"task.observation": "centre"}, "task.observation summary"),
        ({"dogs.count": 2}, "dogs.count 1"),
    ],
)
def test_a_network_that_does_not_fit_is_refused(config, message):
    with pytest.raises(ConfigError, match=f"cannot start from 'ddpg'.*{message}"):
        started("ddpg", config)


@pytest.mark.parametrize("name", ["ddpg", "sac"])
def test_an_actor_is_held_near_the_initial_one_also_after_resuming(name, monkeypatch):
    moves = []
    for weight in (0.0, 10.0):
        monkeypatch.setattr("herding_agents.training.sb3.learner._ANCHOR_WEIGHT", weight)
        experiment, first = started(name, {"training.warm_up": 8})
        first.learn(8)
        learner = experiment.training.learner(experiment.setup(first_step=8))
        learner.restore(8, *first.state())
        learner.learn(120)
        model = learner.model
        seen = model.replay_buffer.observations[:60].reshape(120, -1)
        moves.append(
            np.abs(model.predict(seen, deterministic=True)[0] - first.network()(seen)).mean()
        )
    assert moves[1] < moves[0] / 3
