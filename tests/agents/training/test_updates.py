"""The compiled update against Stable-Baselines3's own."""

import numpy as np
import pytest
from torch import nn

from herding_agents.training.algorithms import DDPG, register_algorithm
from herding_agents.training.learners import td3_update
from herding_agents.training.learners.td3 import CompiledTD3
from herding_env import ConfigError

pytestmark = pytest.mark.slow

THESIS = {"task.observation": "centre", "training.frame": "world", "dogs.count": 2}


@pytest.mark.parametrize(
    ("algorithm", "config"),
    [
        ("ddpg", {"training.net_arch": [70, 64]}),
        ("td3", {"training.init": "td3", "training.net_arch": [128, 128]}),
        ("ddpg", THESIS),
    ],
)
def test_updates_equal_those_of_stable_baselines3(algorithm, config, tiny, trial, monkeypatch):
    monkeypatch.setattr(td3_update, "SATURATION_PENALTY", 0.0)
    experiment = tiny(config, algorithm=algorithm, warm_up=0, batch_size=64, steps=10**9)
    torchs = trial(experiment.with_training(compiled_update=False))
    model = torchs.learner.model
    model.gradient_steps = 0
    torchs.learn(700)  # The buffer has wrapped round.
    model.gradient_steps = 5
    torchs.learner.update()  # Adam's state must carry over.
    model.replay_buffer.timeouts[::2] = 0  # Half of the ends become terminations.
    model.target_policy_noise = 1e-30  # The two draw it from different generators.
    before = {name: array.copy() for name, array in torchs.learner.state().items()}

    ours = trial(experiment)
    ours.envs.steps, compiled = 700, ours.learner
    compiled.restore(before)
    draw = np.random.RandomState(0).randint  # As Stable-Baselines3 draws its samples.
    picks = np.array([4 * ((draw(0, 150, 64) - 25) % 150) + draw(0, 4, 64) for _ in range(5)])
    noise = np.zeros((5, 64, ours.envs.features.outputs), np.float32)
    td3_update.update(
        compiled.actor, compiled.critics, compiled.buffer, picks, noise, compiled._rules()
    )
    np.random.seed(0)  # noqa: NPY002
    torchs.learner.update()

    expected, found = torchs.learner.state(), compiled.state()
    for name in (name for name in expected if name.startswith("weights/")):
        shown = np.s_[..., : found[name].shape[-1]]
        assert np.abs(expected[name] - before[name]).max() > 1e-5
        assert found[name] == pytest.approx(expected[name][shown], abs=2e-5), name


@pytest.mark.parametrize(
    ("change", "named"),
    [({"policy_kwargs": {"activation_fn": nn.GELU}}, "GELU"), ({"train_freq": 2}, "train_freq")],
)
def test_what_the_compiled_update_does_not_know_goes_to_stable_baselines3(
    change, named, tiny, trial
):
    @register_algorithm
    class Other(DDPG):
        algorithm: str = "other"

        def arguments(self, env, seed):
            return super().arguments(env, seed) | change

    assert type(trial(tiny(algorithm="other")).learner.model).__name__ == "TD3"
    with pytest.raises(ConfigError, match=f"not .*{named}"):
        trial(tiny(algorithm="other", compiled_update=True))


def test_there_is_one_update_for_each_step_of_the_envs_after_the_warm_up(tiny, trial):
    started = trial(tiny(warm_up=50, batch_size=64, steps=204))
    started.learn(204)
    state = started.learner.state()
    assert type(started.learner) is CompiledTD3
    assert len(state["buffer/rewards"]) * 4 == 204
    assert state["optimiser/critic/0/step"] == len(range(52, 205, 4))
