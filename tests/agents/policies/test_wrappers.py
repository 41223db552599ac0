"""A wrapper belongs to a policy: in benchmarks, in saved runs, and in export."""

import functools
import subprocess
import sys

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import vector
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

import herding_agents
from herding_agents import PolicyError, load_policy, run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.training.trainer import train
from herding_agents.vec_env import HerdingVecEnv
from herding_env import HerdingVectorEnv, import_plugins

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_thread")]

SHORT = {"task.horizon": 5}
REVERSE = """
from gymnasium.wrappers.vector import TransformAction


def reverse(env):
    return TransformAction(env, lambda actions: -actions)
"""


class TwoFrames(VectorWrapper):
    def __init__(self, env):
        super().__init__(env)
        size = 2 * env.single_observation_space.shape[0]
        self.single_observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (size,))
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def reset(self, **arguments):
        self.last, info = self.env.reset(**arguments)
        return np.hstack([self.last, self.last]), info

    def step(self, actions):
        before, (self.last, *outcome) = self.last, self.env.step(actions)
        return np.hstack([before, self.last]), *outcome


def as_dict(env):
    space = gymnasium.spaces.Dict({"all": env.single_observation_space})
    return vector.TransformObservation(env, lambda rows: {"all": rows}, None, space)


def scale(env, factor):
    return vector.TransformAction(env, lambda actions: factor * actions)


def own_loop(model, wrapper, seed):
    """The actions that its author's own loop gives."""
    env = wrapper(HerdingVectorEnv(1, config=SHORT))
    observations, state, taken = env.reset(seed=seed)[0], None, []
    for _ in range(5):
        actions, state = model.predict(observations, state, deterministic=True)
        observations = env.step(actions)[0]
        taken.append(actions[0])
    return taken


@pytest.mark.parametrize(
    ("algorithm", "network", "wrapper"),
    [(RecurrentPPO, "MlpLstmPolicy", TwoFrames), (PPO, "MultiInputPolicy", as_dict)],
)
def test_a_model_in_its_wrapper_stands_beside_the_shipped_policies(
    algorithm, network, wrapper, tmp_path
):
    spaces, env = gymnasium.Env(), wrapper(HerdingVectorEnv(2, config=SHORT))
    spaces.observation_space = env.single_observation_space
    spaces.action_space = env.single_action_space
    envs = HerdingVecEnv.over(env) if algorithm is RecurrentPPO else spaces
    model = algorithm(network, envs, n_steps=8, batch_size=8, n_epochs=1, seed=0)
    if algorithm is RecurrentPPO:
        model.learn(16)
    model.policy.action_net.weight.data *= 100
    model.save(tmp_path / "model")
    policies = {
        "object": herding_agents.wrapped(model, wrapper),
        "file": f"sb3:{tmp_path}/model:wrapper={__name__}:{wrapper.__name__}",
    }
    shipped = {name: name for name in ("heuristic", "ddpg")}
    result = run_benchmark(policies | shipped, SHORT, 3)
    expected = [own_loop(model, wrapper, seed) for seed in benchmark_seeds(3)]
    for method in result.methods[:2]:
        assert method.rollouts[0].actions == pytest.approx(np.array(expected), abs=1e-4)
    assert result.rows()[6:] == run_benchmark(shipped, SHORT, 3).rows()


def test_a_model_without_its_wrapper_is_refused_before_any_episode():
    model = PPO("MlpPolicy", HerdingVecEnv.over(TwoFrames(HerdingVectorEnv(1))))
    with pytest.raises(PolicyError, match=r"shape \(22,\).*wrapped\(model, wrapper\)"):
        run_benchmark(["heuristic", model], SHORT, 2, progress=pytest.fail)


def test_wrappers_nest_and_leave_the_return_as_the_env_pays_it():
    def shift(env):
        return vector.TransformAction(env, lambda actions: actions + 0.25)

    halved = herding_agents.wrapped("constant:x=0.5", functools.partial(scale, factor=0.5))
    assert simulate(halved, SHORT, wrapper=shift).actions[0, 0].tolist() == [0.5, 0.25]
    paid = herding_agents.wrapped("heuristic", lambda env: vector.ClipReward(env, 1, 2))
    rows = run_benchmark({"paid": paid, "plain": "heuristic"}, SHORT, 1).rows()
    assert rows[0]["return"] == rows[1]["return"] < 1


@pytest.fixture(scope="module")
def reversed_run(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reversed")
    (folder / "reversing.py").write_text(REVERSE)
    [module] = import_plugins(folder / "reversing.py")
    yield train(tiny(steps=40), folder / "run", wrapper=module.reverse).run.path, module.reverse
    del sys.modules["reversing"]


def first_action(run, reverse):
    """What reaches the env when the network acts in its wrapper."""
    env = reverse(HerdingVectorEnv(1))
    return -load_policy(run, env).predict(env.reset(seed=0)[0])[0]


def test_a_run_acts_in_its_wrapper_once(reversed_run):
    run, reverse = reversed_run
    expected = pytest.approx(first_action(run, reverse))
    assert simulate(run, SHORT).actions[0] == expected
    assert simulate(run, SHORT, wrapper=reverse).actions[0] == expected
    assert -simulate(f"{run}:wrapper=none", SHORT).actions[0] == expected
    with pytest.warns(UserWarning, match="takes the place of the wrapper 'reverse'"):
        halved = simulate(run, SHORT, wrapper=functools.partial(scale, factor=-0.5))
    assert 2 * halved.actions[0] == expected
    assert simulate(run, SHORT, wrapper=vector.RecordEpisodeStatistics).actions[0] == expected
    with pytest.raises(PolicyError, match="acts in the wrapper 'reverse'"):
        load_policy(run, gymnasium.make("herding_env:Herding-v0"))


def test_another_process_refuses_the_run_until_its_wrapper_is_imported(reversed_run, tmp_path):
    run, reverse = reversed_run
    file = run.parent / "reversing.py"
    command = ["simulate", "--policy", str(run), "--task.horizon", "2", "--out", str(tmp_path)]
    script = (
        "from herding_agents.cli import main;"
        f"assert main({command}) == 2; assert main({[*command, '--import', str(file)]}) == 0"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"add --import {file}" in done.stderr
    actions = np.load(tmp_path / "trajectory.npz")["actions"]
    assert actions[0] == pytest.approx(first_action(run, reverse))


def test_onnx_refuses_to_drop_a_wrapper_unless_it_is_told_to(reversed_run, tmp_path, capsys):
    (run, reverse), path = reversed_run, tmp_path / "policy.onnx"
    assert main(["onnx", "--policy", str(run), "--out", str(path)]) == 2
    assert ":wrapper=none" in capsys.readouterr().err
    assert not path.exists()
    assert main(["onnx", "--policy", f"{run}:wrapper=none", "--out", str(path)]) == 0
    observations = {"observations": HerdingVectorEnv(1).reset(seed=0)[0]}
    (actions,) = onnxruntime.InferenceSession(path).run(None, observations)
    assert -actions == pytest.approx(first_action(run, reverse), abs=1e-5)


def test_a_wrapper_of_rewards_alone_is_not_needed_to_act(tiny, tmp_path):
    run = train(tiny(steps=40), tmp_path, wrapper=lambda env: vector.ClipReward(env, -1, 1)).run
    assert main(["onnx", "--policy", str(run.path), "--out", str(tmp_path / "a.onnx")]) == 0


def test_a_file_cannot_name_a_librarys_function_as_its_wrapper():
    from herding_agents.policies.wrappers import wrappers_named

    assert wrappers_named("rmtree") == []
    assert wrappers_named("ClipAction") == [vector.ClipAction]
