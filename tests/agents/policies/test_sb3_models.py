"""Real Stable-Baselines3 models in the benchmark, as objects and as files."""

import numpy as np
import pytest
from stable_baselines3 import A2C, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from herding_agents import PolicyError, load_policy, run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.results import load_results
from herding_agents.sweep import load_sweep
from herding_agents.sweep.jobs import run_job
from herding_env import HerdingEnv

pytestmark = pytest.mark.slow

SHORT = {"task.horizon": 5}
FULL = {**SHORT, "task.observation": "full"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model on normalised `full` observations, its files, and its own loop's actions."""
    folder = tmp_path_factory.mktemp("a model")
    env = VecNormalize(DummyVecEnv([lambda: HerdingEnv(config=FULL)]))
    model = PPO("MlpPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(32)
    model.save(folder / "model.zip")
    env.save(folder / "statistics.pkl")
    env.training, actions = False, []
    env.seed(4)
    observation = env.reset()
    for _ in range(5):
        actions.append(model.predict(observation, deterministic=True)[0])
        observation, *_ = env.step(actions[-1])
    return model, folder, np.array(actions)


def test_a_model_gets_its_observation_and_its_statistics(trained):
    model, folder, actions = trained
    name = f"sb3:{folder}/model.zip"
    for policy in (model, f"{name}:vecnormalize={folder}/statistics.pkl"):
        assert simulate(policy, SHORT, 4).actions == pytest.approx(actions, abs=1e-7)
    assert simulate(f"{name}:vecnormalize=none", SHORT, 4).actions != pytest.approx(
        actions, abs=1e-4
    )


@pytest.mark.parametrize(
    ("algorithm", "keywords"),
    [(A2C, {"use_sde": True}), (SAC, {"buffer_size": 1}), (TD3, {"buffer_size": 1})],
)
def test_the_file_of_any_algorithm_acts_as_its_model(algorithm, keywords, tmp_path):
    model = algorithm("MlpPolicy", HerdingEnv(), policy_kwargs={"net_arch": [8]}, **keywords)
    model.save(tmp_path / "model")
    both = run_benchmark({"object": model, "file": f"sb3:{tmp_path}/model"}, SHORT, 2).methods
    assert np.array_equal(both[0].rollouts[0].actions, both[1].rollouts[0].actions)


def test_the_command_takes_the_prefix_and_refuses_a_bare_zip(trained, tmp_path, capsys):
    path = trained[1] / "model.zip"
    command = ["benchmark", "--episodes", "1", "--task.horizon", "2", "--out", str(tmp_path)]
    assert main([*command, "--policies", str(path)]) == 2
    said = capsys.readouterr().err
    assert f"sb3:{path}" in said
    assert "unpickled" in said
    assert main([*command, "--policies", f"sb3:{path}:vecnormalize=none"]) == 0
    [method] = load_results(tmp_path)[1]["methods"]
    assert (method["observation"], method["plugins"][0]["source"]) == ("full", str(path))


def test_a_model_that_does_not_fit_or_load_is_explained(trained, tmp_path):
    with pytest.raises(PolicyError, match=r"dogs\.count is 3"):
        simulate(trained[0], "three-dogs")
    with pytest.raises(PolicyError, match=r"takes observations of shape \(131,\)"):
        simulate(trained[0], {"flock.size": 9})
    (tmp_path / "cut.zip").write_bytes((trained[1] / "model.zip").read_bytes()[:99])
    with pytest.raises(PolicyError, match=r"cut\.zip.*cannot load"):
        simulate(f"sb3:{tmp_path}/cut.zip")


def test_a_sweeps_job_carries_the_model_and_its_statistics(trained, tmp_path):
    for name in ("model.zip", "statistics.pkl"):
        (tmp_path / name).write_bytes((trained[1] / name).read_bytes())
    name = f"sb3:{tmp_path}/model.zip:vecnormalize={tmp_path}/statistics.pkl"
    settings = {**SHORT, "sweep": {"policies": name, "episodes": 2}}
    [job] = load_sweep(settings).jobs
    VecNormalize(DummyVecEnv([lambda: HerdingEnv(config=FULL)])).save(tmp_path / "statistics.pkl")
    assert load_sweep(settings).jobs[0].key != job.key
    for path in tmp_path.iterdir():
        path.unlink()
    expected = run_benchmark([trained[0]], SHORT, 2).methods[0].scores["effort"][0]
    assert run_job(job).scores["effort"] == pytest.approx(expected)


def test_a_policy_loads_for_a_dummy_vec_env():
    env = DummyVecEnv([HerdingEnv] * 2)
    env.seed(7)
    actions, _ = load_policy("ddpg", env).predict(env.reset())
    expected = [simulate("ddpg", SHORT, seed).actions[0, 0] for seed in (7, 8)]
    assert actions == pytest.approx(np.array(expected), abs=1e-4)
