"""The compiled update against Stable-Baselines3's own."""

import numpy as np
import pytest
from stable_baselines3 import TD3
from torch import nn

from herding_agents.training.algorithms import DDPG, register_algorithm
from herding_agents.training.sb3 import td3_update
from herding_env import ConfigError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_thread")]

THESIS = {"task.observation": "centre", "training.frame": "world", "dogs.count": 2}


@pytest.mark.parametrize(("algorithm", "config"), [("ddpg", {}), ("td3", {}), ("ddpg", THESIS)])
def test_updates_equal_those_of_stable_baselines3(algorithm, config, tiny, monkeypatch):
    monkeypatch.setattr(td3_update, "SATURATION_PENALTY", 0.0)
    experiment = tiny(config, algorithm=algorithm, warm_up=1000, batch_size=64)
    draw, results = np.random.randint, []
    for is_compiled in (True, False):
        model = experiment.training.learner(experiment.setup()).model
        model.target_policy_noise = 1e-30  # The two draw it from different generators.
        model._pick = lambda: 4 * draw(0, 150, 64) + draw(0, 4, 64)
        model.learn(700)  # The buffer has wrapped round.
        model.replay_buffer.timeouts[::2] = 0  # Half of the ends become terminations.
        before = model.policy.parameters_to_vector()
        for _ in range(2):  # Adam's state must carry over.
            (type(model) if is_compiled else TD3).train(model, gradient_steps=5, batch_size=64)
        results.append(model.policy.parameters_to_vector() - before)
    assert np.abs(results[0]).max() > 1e-3
    assert results[0] == pytest.approx(results[1], abs=2e-5)


def test_the_compiled_update_refuses_a_layer_that_it_does_not_know(tiny):
    @register_algorithm
    class Smooth(DDPG):
        algorithm: str = "smooth"

        def policy_kwargs(self):
            return {"activation_fn": nn.GELU}

    experiment = tiny(algorithm="smooth")
    assert type(experiment.training.learner(experiment.setup()).model).train is TD3.train
    experiment = tiny(algorithm="smooth", compiled_update=True)
    with pytest.raises(ConfigError, match="not GELU"):
        experiment.training.learner(experiment.setup())
