"""The compiled update against Stable-Baselines3's own."""

import numpy as np
import pytest
from stable_baselines3 import TD3
from torch import nn

from herding_agents.training.algorithms import DDPG, register_algorithm
from herding_agents.training.sb3 import td3_update
from herding_agents.training.sb3.anchor import Anchor
from herding_agents.training.sb3.product import multiply
from herding_env import ConfigError
from herding_env.kernels.jit import compiled

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_thread")]

THESIS = {"task.observation": "centre", "training.frame": "world", "dogs.count": 2}
compiled_product = compiled(multiply)


@pytest.mark.parametrize(
    ("algorithm", "config"),
    [("ddpg", {"training.net_arch": [70, 64]}), ("td3", {}), ("ddpg", THESIS)],
)
def test_updates_equal_those_of_stable_baselines3(algorithm, config, tiny, monkeypatch):
    monkeypatch.setattr(td3_update, "SATURATION_PENALTY", 0.0)
    experiment = tiny(config, algorithm=algorithm, warm_up=1000, batch_size=64)
    draw, results = np.random.randint, []
    for is_compiled in (True, False):
        model = experiment.training.learner(experiment.setup()).model
        model.target_policy_noise = 1e-30  # The two draw it from different generators.
        model._pick = lambda count: np.array(
            [4 * draw(0, 150, 64) + draw(0, 4, 64) for _ in range(count)], int
        ).reshape(count, 64)
        model.learn(700)  # The buffer has wrapped round.
        model.replay_buffer.timeouts[::2] = 0  # Half of the ends become terminations.
        model.anchor = Anchor(model, model.actor_target.mu)
        model.anchor.weight = 0.5 * (algorithm == "td3")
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


@pytest.mark.parametrize("shape", [(3, 5, 70), (9, 1, 2), (4, 7, 64), (19, 33, 131)])
def test_the_product_equals_numpys_whatever_the_tiles_leave_over(shape):
    rows, inner, columns = shape
    random = np.random.default_rng(0)
    left, right = random.random((inner, rows), "f").T, random.random((inner, columns), "f")
    out = np.full((rows + 1, columns), np.nan, "f")
    compiled_product(left, right, out[:-1])
    assert out[:-1] == pytest.approx(left @ right, rel=1e-5)
    assert np.isnan(out[-1]).all()


def test_there_is_one_update_for_each_step_of_the_envs_after_the_warm_up(tiny):
    experiment = tiny(warm_up=50, batch_size=64)
    learner = experiment.training.learner(experiment.setup())
    for steps in (92, 4, 104):
        learner.learn(steps)
    assert learner.step == learner.model.replay_buffer.size() * 4 == 200
    assert learner.model._n_updates == len(range(52, 201, 4))
