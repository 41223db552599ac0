"""A run that is stopped and resumed ends as an unbroken one does."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from gymnasium.wrappers import vector

from herding_agents import register_algorithm, run_benchmark
from herding_agents.training.algorithms import ModelAlgorithm
from herding_agents.training.config import load_experiment
from herding_agents.training.trainer import resume, train
from herding_env import register_reward

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[2] / "fixtures"
SMALL = {"envs": 2, "steps": 240, "episode_time": 14, "evaluation_episodes": 1}
OFF_POLICY = {"network": [8], "batch_size": 8, "buffer_size": 90, "warm_up": 31}
VARIANTS = {"variants": [{}, {"flock.size": 4}], "envs": 4, "steps": 400, "evaluation_episodes": 2}
LIMITED = {"sensing": {"noise": 2, "delay": 1}, "randomise.flock.friction": [0.3, 0.5]}


class Quantiles(ModelAlgorithm):
    """Another library's model, with noise that has a memory, and rollouts of several steps."""

    algorithm: str = "tqc"

    def model(self, env, seed):
        from sb3_contrib import TQC
        from stable_baselines3.common.noise import OrnsteinUhlenbeckActionNoise

        noise = OrnsteinUhlenbeckActionNoise(np.zeros(2), np.ones(2))
        return TQC(**self.arguments(env, seed), action_noise=noise, train_freq=3, use_sde=True)


def arrays(path):
    with np.load(path) as archive:
        return {name: archive[name] for name in archive if name != "header"}


def header(path):
    with np.load(path) as archive:
        return json.loads(str(archive["header"]))


@pytest.mark.parametrize(
    ("training", "config", "wrapper"),
    [
        (OFF_POLICY, {}, None),
        (OFF_POLICY | VARIANTS | {"algorithm": "td3"}, LIMITED, None),
        (OFF_POLICY | {"compiled_update": False}, {}, vector.NormalizeReward),
        (OFF_POLICY | {"algorithm": "sac"}, LIMITED, None),
        (OFF_POLICY | {"init": "ddpg", "network": [128, 128]}, {}, None),
        ({"algorithm": "ppo", "rollout_steps": 10, "batch_size": 10}, {}, None),
        ({"algorithm": "es", "episode_time": 6}, {}, None),
        (OFF_POLICY | {"algorithm": "tqc"}, LIMITED, None),
    ],
    ids=["ddpg", "td3", "torch-wrapped", "sac", "init", "ppo", "es", "users-model"],
)
def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(
    training, config, wrapper, tmp_path
):
    register_algorithm(Quantiles)
    calls, stop_at = 0, None

    @register_reward
    def ctrl_c(step):
        nonlocal calls
        if len(step.actions) == 2:  # Evaluations have one env.
            calls += 1
            if calls == stop_at:
                signal.raise_signal(signal.SIGINT)
        return np.zeros(len(step.actions))

    config = {"task.horizon": 5, "flock.size": 5, "reward.ctrl_c": 1} | config
    experiment = load_experiment(None, config, {"training": SMALL | training})
    unbroken = train(experiment, tmp_path / "unbroken", wrapper=wrapper)

    # In the warm-up, before the buffer is full, and after it has wrapped round.
    stop_at = calls + 9
    result, steps = train(experiment, tmp_path / "run", wrapper=wrapper), []
    while result.interrupted:
        steps.append(result.step)
        stop_at = calls + 53
        result = resume(tmp_path / "run", wrapper=wrapper)
    assert len(set(steps)) >= 2
    assert unbroken.history[-1]["effort"] != unbroken.history[0]["effort"]
    for name in ("last.npz", "best.npz"):
        np.testing.assert_equal(
            arrays(tmp_path / "run" / name), arrays(tmp_path / "unbroken" / name)
        )
    np.testing.assert_equal(arrays(result.run.checkpoint), arrays(unbroken.run.checkpoint))
    assert [row["cost"] for row in result.history] == [row["cost"] for row in unbroken.history]


def test_the_best_policy_says_where_its_run_stands(tiny, tmp_path):
    def stands():
        headers = [header(tmp_path / name) for name in ("best.npz", "last.npz")]
        return {(each["stopped_at"], each["experiment"]["training"]["steps"]) for each in headers}

    def ctrl_c(*_):
        signal.raise_signal(signal.SIGINT)

    train(tiny(steps=40), tmp_path)
    assert stands() == {(None, 40)}
    stopped = resume(tmp_path, 400, ctrl_c)
    assert stands() == {(stopped.step, 400)}
    resume(tmp_path)
    assert stands() == {(None, 400)}


def test_neither_a_stopped_nor_an_extended_run_is_pooled_with_finished_seeds(tiny, tmp_path):
    def ctrl_c(*_):
        signal.raise_signal(signal.SIGINT)

    keys = {"steps": 16, "evaluation_episodes": 1}
    runs = [train(tiny(**keys, seed=seed), tmp_path / f"{seed}").run.path for seed in (0, 1)]
    runs.append(train(tiny(**keys, seed=2), tmp_path / "stopped", ctrl_c).run.path)
    train(tiny(**keys | {"steps": 8, "seed": 3}), tmp_path / "extended")
    runs.append(resume(tmp_path / "extended", 16).run.path)
    methods = run_benchmark(runs, tiny().env, 1).methods
    assert [len(method.scores["success"]) for method in methods] == [2, 1, 1]
    assert ["unfinished" in method.name for method in methods] == [False, True, False]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_earlier_checkpoint_keeps_its_weights_moments_and_buffer(version, tmp_path):
    run = shutil.copytree(FIXTURES / version / "run", tmp_path / "run")
    before = arrays(run / "checkpoint.npz")
    after = arrays(resume(run, 82).run.checkpoint)
    for name, array in before.items():
        if "_target" in name:
            moved = array + 0.02 * (after[name.replace("_target", "")] - array)
            assert after[name] == pytest.approx(moved, abs=1e-7)
        elif name.startswith("weights/"):  # One more step of Adam, at a twentieth of its rate.
            assert 0 < np.abs(after[name] - array).max() < 2e-4
        elif name.endswith("/step"):
            assert after[name] == array + 1
        elif name.endswith("exp_avg_sq"):
            assert (after[name] >= 0.998 * array).all()
    np.testing.assert_equal(after["buffer/observations"][:40], before["buffer/observations"])
    assert after["buffer/timeouts"][39].all()
