import numpy as np
import pytest

from herding_agents import load_policy
from herding_agents.policies.networks.actor import Actor
from herding_agents.policies.networks.learned import LearnedPolicy
from herding_agents.training.config import load_experiment
from herding_env import ConfigError, HerdingVectorEnv

pytestmark = pytest.mark.slow


@pytest.fixture
def started(trial):
    def start(name, *layers):
        settings = {"init": name, "envs": 2, "warm_up": 128, "batch_size": 64}
        experiment = load_experiment(None, {"training": settings}, *layers)
        return experiment, trial(experiment)

    return start


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("ddpg", {"scenario": "obstacles"}),
        ("ppo", {}),
        ("sac", {"training.algorithm": "td3"}),
        ("ddpg-thesis", {"task.observation": "summary"}),
    ],
)
def test_the_actor_is_the_initial_one_until_the_critic_has_caught_up(name, config, started):
    experiment, run = started(name, config)
    env = HerdingVectorEnv(6, config=experiment.env)
    observations = env.reset(seed=0)[0]

    def actions():
        actor = Actor(run.envs.features, run.learner.network(), experiment.as_dict())
        return LearnedPolicy(env.batch, actor).act(observations)

    expected = load_policy(name, env).act(observations)
    before = {name: array.copy() for name, array in run.learner.state().items()}
    run.learn(128)
    after = run.learner.state()
    assert max(np.abs(after[key] - before[key]).max() for key in before if "weights/" in key) > 0.01
    assert actions() == pytest.approx(expected, abs=1e-5)
    run.learn(64)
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
def test_a_network_that_does_not_fit_is_refused(config, message, started):
    with pytest.raises(ConfigError, match=f"cannot start from 'ddpg'.*{message}"):
        started("ddpg", config)


@pytest.mark.parametrize(("name", "module"), [("ddpg", "td3"), ("sac", "sb3")])
def test_an_actor_is_held_near_the_initial_one(name, module, started, monkeypatch):
    moves = []
    for weight in (0.0, 10.0):
        path = f"herding_agents.training.learners.{module}.anchor_weight"
        monkeypatch.setattr(path, lambda *_, weight=weight: weight)
        _, run = started(name, {"training": {"warm_up": 8, "tau": 1}})
        first = run.learner.network()
        run.learn(120)
        seen = run.learner.state()["buffer/observations"].reshape(120, -1)
        moves.append(np.abs(run.learner.network()(seen) - first(seen)).mean())
    assert moves[1] < moves[0] / 3
