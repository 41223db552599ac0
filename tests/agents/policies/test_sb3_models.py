"""Real Stable-Baselines3 models in the benchmark, as objects and as files."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import ARS, TQC, RecurrentPPO
from stable_baselines3 import A2C, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from herding_agents import PolicyError, load_policy, run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.results import load_results
from herding_agents.sweep import load_sweep
from herding_agents.sweep.running.jobs import run_job
from herding_env import HerdingEnv
from herding_env.envs.parallel import HerdingParallelEnv

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_thread")]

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


def small(algorithm, env):
    keywords = {"n_steps": 16, "batch_size": 16} if algorithm is PPO else {"buffer_size": 50}
    return algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [8]}, seed=0, **keywords)


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_a_model_is_refused_without_the_statistics_that_it_was_trained_with(algorithm, tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: HerdingEnv(config=SHORT)]))
    small(algorithm, env).learn(32).save(tmp_path / "model")
    for policy in (f"sb3:{tmp_path}/model.zip", algorithm.load(tmp_path / "model")):
        with pytest.raises(PolicyError, match=r"under VecNormalize.*vecnormalize=FILE"):
            simulate(policy, SHORT)


@pytest.mark.parametrize("steps", [30, 32], ids=["at an episode's end", "within one"])
def test_an_off_policy_model_on_raw_observations_needs_no_statistics(steps, tmp_path):
    model = small(SAC, HerdingEnv(config=SHORT)).learn(steps)
    model.save(tmp_path / "model")
    saved = simulate(f"sb3:{tmp_path}/model", SHORT)
    assert np.array_equal(saved.actions, simulate(model, SHORT).actions)


def test_the_statistics_of_another_observation_are_refused(trained, tmp_path):
    VecNormalize(DummyVecEnv([HerdingEnv])).save(tmp_path / "other.pkl")
    with pytest.raises(PolicyError, match=r"other\.pkl is for other observations"):
        simulate(f"sb3:{trained[1]}/model.zip:vecnormalize={tmp_path}/other.pkl", SHORT)


def own_loop(model, env, seed):
    """The actions of a model as its author would take them."""
    observation, state, actions = env.reset(seed=seed)[0], None, []
    for _ in range(5):
        action, state = model.predict(observation, state, deterministic=True)
        observation = env.step(action)[0]
        actions.append(env.unwrapped.batch.actions[0].copy())
    return np.array(actions)


@pytest.mark.parametrize(
    ("algorithm", "network", "keywords"),
    [
        (ARS, "LinearPolicy", {"zero_policy": False}),
        (ARS, "MlpPolicy", {"zero_policy": False}),
        (TQC, "MlpPolicy", {"buffer_size": 1, "use_sde": True}),
        (RecurrentPPO, "MlpLstmPolicy", {"policy_kwargs": {"lstm_hidden_size": 8}}),
    ],
)
def test_a_file_of_sb3_contrib_acts_as_its_model(algorithm, network, keywords, tmp_path):
    env = HerdingEnv(config=SHORT)
    model = algorithm(network, env, seed=0, **keywords)
    model.save(tmp_path / "model")
    expected = own_loop(model, env, 4)
    actions = simulate(f"sb3:{tmp_path}/model", SHORT, 4).actions
    assert actions == pytest.approx(expected, abs=1e-3 * abs(expected).max())


def test_a_model_for_one_dogs_view_runs_every_dog():
    config = {**SHORT, "scenario": "three-dogs"}
    env, spaces = HerdingParallelEnv(config=config), gymnasium.Env()
    spaces.observation_space = env.observation_space("dog_0")
    spaces.action_space = env.action_space("dog_0")
    model, views, expected = small(PPO, spaces), env.reset(seed=4)[0], []
    while env.agents:
        actions = {dog: model.predict(view, deterministic=True)[0] for dog, view in views.items()}
        views = env.step(actions)[0]
        expected.append(list(actions.values()))
    assert simulate(model, config, 4).actions == pytest.approx(np.array(expected), abs=1e-7)


@pytest.mark.parametrize(
    ("wrapper", "message"),
    [
        (gymnasium.wrappers.NormalizeObservation, "takes observations within other bounds"),
        (
            lambda env: gymnasium.wrappers.RescaleAction(env, np.float32(0), np.float32(1)),
            "gives actions within other bounds",
        ),
    ],
)
def test_a_model_whose_spaces_show_a_wrapper_is_refused_without_it(wrapper, message, tmp_path):
    small(PPO, wrapper(HerdingEnv())).save(tmp_path / "model")
    with pytest.raises(PolicyError, match=message):
        simulate(f"sb3:{tmp_path}/model", SHORT)
    assert len(simulate(f"sb3:{tmp_path}/model:wrapper=none", SHORT).actions) == 5


def test_a_model_is_not_normalised_twice(trained):
    with pytest.raises(PolicyError, match="normalises by itself"):
        load_policy(trained[0], trained[0].get_env())
