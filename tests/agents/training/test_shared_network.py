"""With a view for each dog, the usual algorithms train one network that all dogs share."""

import numpy as np
import pytest
import torch

from herding_agents import load_policy
from herding_agents.policies.networks.actor import Actor
from herding_agents.training.config import load_experiment
from herding_agents.training.trainer import train
from herding_env import HerdingVectorEnv

pytestmark = pytest.mark.slow

TINY = {"task.horizon": 0.5, "training": {"envs": 2, "steps": 40, "evaluation_episodes": 2}}


@pytest.mark.parametrize("training", [{"warm_up": 20}, {"algorithm": "ppo", "rollout_steps": 10}])
def test_each_dog_of_a_larger_team_acts_on_its_own_view(tmp_path, training):
    path = train(load_experiment("gather", TINY, {"training": training}), tmp_path).run.last
    env = HerdingVectorEnv(2, "gather", {"dogs.count": 9})
    policy, (observations, _) = load_policy(path, env), env.reset(seed=0)
    expected = Actor.load(path).network(observations.reshape(18, -1)).reshape(2, 18)
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(policy.predict(observations)[0], expected, atol=1e-6)
    exported = policy.to_torch()(torch.tensor(observations))
    np.testing.assert_allclose(exported.detach(), expected, atol=1e-5)


def test_teams_of_several_sizes_train_one_network_and_count_env_steps(tmp_path):
    settings = {"variants": [{"dogs.count": 1}, {"dogs.count": 3}], "critic_observation": "none"}
    result = train(load_experiment("gather", TINY, {"training": settings}), tmp_path)
    with np.load(result.run.checkpoint) as checkpoint:
        assert checkpoint["buffer/rewards"].shape == (40 / 2, 1 + 3)
