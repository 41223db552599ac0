"""The evolution strategy, and the network that it trains for teams."""

import numpy as np
import pytest

from herding_agents import load_policy
from herding_agents.policies.networks.actor import Actor
from herding_agents.training.config import load_experiment
from herding_agents.training.trainer import resume, train
from herding_env import ConfigError, HerdingVectorEnv

pytestmark = pytest.mark.slow

TINY = {
    "task.horizon": 0.5,
    "training": {
        "algorithm": "es",
        "envs": 8,
        "steps": 160,
        "episode_time": 0.25,
        "evaluation_episodes": 2,
        "variants": [{"dogs.count": 1, "flock.size": 2}, {"dogs.count": 3}],
    },
}


def test_one_dog_learns_to_fetch_one_sheep(trial):
    alone = {"dogs.count": 1, "flock.size": 1, "task.start_distance": [6, 9], "flock.noise": 0.3}
    training = {"algorithm": "es", "envs": 64, "episode_time": 3, "learning_rate": 0.05}
    experiment = load_experiment("gather", {**alone, "training": training})
    started = trial(experiment)
    returns = [started.learn(1)["rollout/ep_rew_mean"] for _ in range(25)]
    assert np.mean(returns[-3:]) > returns[0] + 1.5


def test_a_run_on_mixed_teams_resumes_and_acts_for_another_team(tmp_path, trial):
    first = train(load_experiment("gather", TINY), tmp_path / "run")
    before = Actor.load(first.run.last).network.layers[-1][0]
    assert resume(tmp_path / "run", 240).step == 240
    assert 0 < abs(Actor.load(first.run.last).network.layers[-1][0] - before).max() < 0.1
    env = HerdingVectorEnv(2, "gather", {"dogs.count": 9})
    assert load_policy(first.run.last, env).predict(env.reset(seed=0)[0])[0] in env.action_space
    again = load_experiment("gather", TINY, {"training.init": str(first.run.last)})
    started = trial(again).learner.network()
    np.testing.assert_equal(started.layers, Actor.load(first.run.last).network.layers)


def test_it_also_trains_one_dog_on_the_joint_observation(tmp_path):
    tiny = {"task.horizon": 2, "training": {**TINY["training"], "variants": [{}], "steps": 16}}
    actor = Actor.load(train(load_experiment("random", tiny), tmp_path / "run").run.last)
    assert actor.features.observation == "summary"
    assert actor.network.layers[-1][0].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"envs": 6}, "multiple of 4"),
        ({"discount": 0.5}, "no effect"),
        ({"init": "ddpg"}, "cannot start from"),
    ],
)
def test_what_it_cannot_use_is_refused(tmp_path, change, message):
    layers = TINY, {"task.observation": "local", "training": change}
    with pytest.raises(ConfigError, match=message):
        train(load_experiment("gather", *layers), tmp_path / "run")
    assert not (tmp_path / "run").exists()
