import json
import os
import pickle
import shutil

import gymnasium
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from herding_agents import PolicyError, load_policy, run_benchmark
from herding_agents.cli import main
from herding_agents.policies.networks.actor import Actor
from herding_agents.tables import read_csv
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.config import load_experiment
from herding_agents.training.trainer import resume, train
from herding_env import (
    ConfigError,
    FormatError,
    InputError,
    load_config,
    register_metric,
    register_task,
)

pytestmark = pytest.mark.slow


def weights(path):
    return np.concatenate(
        [array.ravel() for layer in Actor.load(path).network.layers for array in layer]
    )


def events(folder):
    return EventAccumulator(str(folder)).Reload()


def test_ddpg_learns_to_beat_the_heuristic(tmp_path):
    settings = {"steps": 150_000, "evaluation_interval": 30_000, "evaluation_episodes": 4}
    experiment = load_experiment(None, {"task": {"horizon": 600}, "training": settings})
    run = train(experiment, tmp_path / "run").run
    heuristic, learned = run_benchmark(["heuristic", run.path], experiment.env, 32).methods
    assert learned.scores["success"].mean() >= 0.8
    assert np.median(learned.scores["delivery_time"]) < 0.7 * np.median(
        heuristic.scores["delivery_time"]
    )


@pytest.mark.parametrize("algorithm", ["ddpg", "td3", "sac", "ppo"])
def test_each_algorithm_trains_resumes_and_repeats_itself(algorithm, tiny, tmp_path):
    keys = {"training.evaluation_interval": 10**6}
    keys |= {"training.rollout_steps": 25} if algorithm == "ppo" else {}

    def trained(name, seed):
        experiment = tiny({"training.algorithm": algorithm}, keys, seed=seed, steps=200)
        return train(experiment, tmp_path / name).run

    run = trained("run", 5)
    before = weights(run.last)
    assert np.array_equal(before, weights(trained("again", 5).last))
    assert not np.array_equal(before, weights(trained("other", 6).last))
    assert resume(run.path, steps=400).step == 400
    assert 0 < np.abs(weights(run.last) - before).mean() < np.abs(before).mean() / 2


def test_a_resumed_run_continues_its_count_buffer_optimiser_and_curves(tiny, tmp_path):
    run = train(tiny(buffer_size=2000, steps=400), tmp_path / "run").run
    before = Checkpoint.load(run.checkpoint)
    resume(run.path, steps=800)
    after = Checkpoint.load(run.checkpoint)
    assert (before.step, after.step) == (400, 800)
    assert len(after.arrays["buffer/observations"]) == 800 / 4
    assert np.array_equal(
        after.arrays["buffer/observations"][:100], before.arrays["buffer/observations"]
    )
    assert after.arrays["optimiser/critic/0/step"] == (800 - 100) / 4
    assert [row["step"] for row in read_csv(run.evaluations)] == ["0", "200", "400", "800"]
    costs = events(run.tensorboard / "policy").Scalars("eval/cost")
    assert [event.step for event in costs] == [0, 200, 400, 800]
    assert len(run.description()["launches"]) == 2


def test_tensorboard_has_every_curve_the_reference_and_a_picture(tiny_run):
    assert [folder.name for folder in tiny_run.tensorboard.iterdir()] == ["policy"]
    logged = events(tiny_run.tensorboard / "policy")
    scores = {"eval/success", "eval/success_rate", "eval/delivery_time", "eval/hold_error"}
    others = {"train/actor_loss", "train/critic_loss", "reward/progress", "action/saturation"}
    assert scores | others | {"rollout/ep_rew_mean"} <= set(logged.Tags()["scalars"])
    assert logged.Tags()["images"] == ["eval/path"]
    reference = logged.Scalars("heuristic/hold_error")
    assert [event.step for event in reference] == [0, 200, 400, 800]
    assert len({event.value for event in reference}) == 1
    returns = [float(row["return"]) for row in read_csv(tiny_run.evaluations)]
    assert [event.value for event in logged.Scalars("eval/mean_reward")] == pytest.approx(returns)
    content = logged.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    hparams = HParamsPluginData.FromString(content).session_start_info.hparams
    assert (hparams["gamma"].number_value, hparams["n_envs"].number_value) == (0.98, 4)


def test_a_run_describes_itself_and_keeps_its_best_policy(tiny, tiny_run):
    description = json.loads((tiny_run.path / "run.json").read_text())
    assert description["format_version"] == 3
    assert description["launches"][0]["versions"]["torch"] == torch.__version__
    assert load_experiment(None, tiny_run.path / "config.yaml") == tiny()
    costs = [float(row["cost"]) for row in read_csv(tiny_run.evaluations)]
    assert Actor.load(tiny_run.best).evaluation["cost"] == min(costs)
    assert Actor.load(tiny_run.last).evaluation["step"] == 800


@pytest.mark.parametrize(("better", "pick"), [("higher", max), ("lower", min)])
def test_the_best_policy_is_the_one_that_the_tasks_objective_picks(better, pick, tiny, tmp_path):
    @register_metric(better=better)
    def eastward(step):
        return step.state.dog_positions[:, 0, 0]

    @register_task
    class Migrate(type(tiny().env.task)):
        kind: str = "migrate"
        objective, metrics = "eastward", ("eastward",)

    result = train(tiny({"task.kind": "migrate"}, steps=400, evaluation_episodes=1), tmp_path)
    places = [row["eastward"] for row in result.history]
    assert len(set(places)) == 3
    assert Actor.load(result.run.best).evaluation["eastward"] == pick(places)


def test_nothing_is_unpickled(tiny_run, tmp_path, monkeypatch):
    copy = shutil.copytree(tiny_run.path, tmp_path / "run")
    with np.load(copy / "best.npz") as archive:
        arrays = {**archive, "weights_0": np.array([{"an": "object"}])}
    np.savez(copy / "best.npz", **arrays)
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    with pytest.raises(FormatError, match="damaged"):
        load_policy(copy, gymnasium.make("herding_env:Herding-v0"))


def test_a_run_is_never_overwritten(tiny, tiny_run):
    before = tiny_run.checkpoint.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        train(tiny(seed=1), tiny_run.path)
    assert tiny_run.checkpoint.read_bytes() == before


def test_two_processes_cannot_train_one_run(tiny_run):
    with tiny_run.locked(), pytest.raises(InputError, match="another process"):
        resume(tiny_run.path, steps=2000)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"dogs": {"count": 2}}, "dogs.count 1, and this env has 2"),
        ({"task": {"observation": "centre"}}, "task.observation summary"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(config, reason, tiny_run):
    with pytest.raises(PolicyError, match=reason):
        load_policy(tiny_run.path, gymnasium.make("herding_env:Herding-v0", config=config))


@pytest.mark.parametrize(
    "config",
    [
        {"dogs": {"count": 4}},
        {"task": {"observation": "full"}},
        {"task": {"observation": "centre"}, "training": {"frame": "world"}},
        {"scenario": "obstacles", "task": {"horizon": 20}},
        {"sensing": {"sight": 120, "noise": 1, "delay": 1}},
        {"training": {"variants": [{"flock": {"size": 5}}, {"flock": {"size": 40}}]}},
    ],
    ids=str,
)
def test_other_envs_train_and_their_policy_acts(config, tiny, tmp_path):
    experiment = tiny(config, steps=200, evaluation_interval=10**6)
    run = train(experiment, tmp_path / "run").run
    with gymnasium.make("herding_env:Herding-v0", config=experiment.env) as env:
        action, _ = load_policy(run.path, env).predict(env.reset(seed=0)[0])
        assert action in env.action_space


def test_variants_that_need_different_networks_are_refused(tiny):
    with pytest.raises(ConfigError, match="one network cannot serve"):
        tiny(variants=[{}, {"dogs": {"count": 2}}])


def test_training_leaves_the_thread_count_as_it_was(tiny, tmp_path):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    train(tiny(steps=100), tmp_path / "run")
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert after == 3


def test_the_command_trains_from_a_runs_config_and_resumes(tiny_run, tmp_path, capsys):
    out = str(tmp_path / "é's $run #1")
    assert main(["train", "--config", str(tiny_run.path / "config.yaml"), "--out", out]) == 0
    assert np.array_equal(weights(f"{out}/last.npz"), weights(tiny_run.last))
    assert main(["train", "--resume", out, "--steps", "1000"]) == 0
    assert "reached step 1,000" in capsys.readouterr().out
    assert main(["train", "--resume", out, "--seed", "3"]) == 2
    assert main(["train", "--resume", out, "--training.gamma", "0.5"]) == 2
    assert load_config(None, f"{out}/config.yaml").task.horizon == 20


def test_a_seed_gives_the_same_policy_on_one_core(tiny, tiny_run, tmp_path):
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("this system cannot confine a process to one core")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        run = train(tiny(), tmp_path / "run").run
    finally:
        os.sched_setaffinity(0, cores)
    assert np.array_equal(weights(run.last), weights(tiny_run.last))
