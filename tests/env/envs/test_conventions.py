"""The envs beside Gymnasium's and Stable-Baselines3's own, through all that those make public."""

import copy
import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeAwareObservation
from gymnasium.wrappers.vector import TransformReward
from stable_baselines3 import PPO
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from envs import ENV_ID, assert_same, make, make_vec, random_actions
from herding_agents.vec_env import HerdingVecEnv
from herding_env import ConfigError, State, Task, register_task
from herding_env.envs.base import batch_of
from herding_env.envs.parallel import HerdingParallelEnv

COUNT = 5
SHORT = {"task.horizon": 4}
RANGES = {
    "randomise.flock": {"friction": [0.3, 0.6], "rest_distance": [25, 35]},
    "randomise.dogs": {"repulsion_strength": [4, 6], "max_acceleration": [50, 90]},
}
VARIANTS = {
    "plain": {},
    "native": {"engine.forces": "native"},
    "threads": {"engine.threads": 3},
    "native threads": {"engine.forces": "native", "engine.threads": 2},
    "noise and ranges": {"flock.noise": 0.2, "dogs.count": 2, **RANGES},
    "sensing": {"sensing": {"sight": 120, "noise": 2, "delay": 1}},
    "terminating": {"task.kind": "run-off", "task.hold_time": 0},
}


@pytest.fixture(autouse=True)
def _a_task_that_terminates():
    @register_task
    class RunOff(Task):
        kind: str = "run-off"
        ends_on_success = True

        def at_goal(self, step):
            return step.measures["run"] > 40

        def accumulate(self, step):
            moves = step.state.dog_positions - step.previous.dog_positions
            return {"run": np.linalg.norm(moves[:, 0], axis=1)}


def plain(value):
    """What can be compared of a result: no clock, and no entry that a mask says is not there."""
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, State):
        return vars(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: list(own[value[f"_{key}"]])
        if f"_{key}" in value and not isinstance(own, dict)
        else plain(own)
        for key, own in value.items()
        if key[0] != "_" and key not in ("t", "terminal_state")
    }


class Twins:
    """Does to ours what it does to theirs, compares the results, and notes what it has touched."""

    def __init__(self, ours, theirs):
        self.ours, self.theirs, self.touched = ours, theirs, set()

    def read(self, *names):
        for name in names:
            assert_same(plain(getattr(self.ours, name)), plain(getattr(self.theirs, name)))
        self.touched.update(names)

    def call(self, name, *arguments, **keywords):
        ours, theirs = (
            getattr(envs, name)(*copy.deepcopy(arguments), **copy.deepcopy(keywords))
            for envs in (self.ours, self.theirs)
        )
        assert_same(plain(ours), plain(theirs))
        assert type(ours) is type(theirs)
        self.touched.add(name)
        return ours

    def untouched(self):
        return {name for name in dir(self.theirs) if name[0] != "_"} - self.touched


def vector_twins(config, mode=AutoresetMode.NEXT_STEP, **arguments):
    ours = make_vec(COUNT, config=config, autoreset_mode=mode, **arguments)
    singles = [lambda: make(config=config, **arguments)] * COUNT
    return Twins(ours, SyncVectorEnv(singles, autoreset_mode=mode))


def run_episodes(twins, mode):
    twins.call("reset", seed=11)
    ends = np.zeros(2, int)
    for step, actions in enumerate(random_actions(twins.ours, 12)):
        _, _, terminated, truncated, _ = twins.call("step", actions)
        ends += terminated.sum(), truncated.sum()
        ended = (terminated | truncated) & (mode is AutoresetMode.DISABLED)
        if (mask := (np.arange(COUNT) == step) | ended).any():
            twins.call("reset", options={"reset_mask": mask})
    return ends


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "mode"),
    [
        *((variant, AutoresetMode.NEXT_STEP) for variant in VARIANTS),
        *(("terminating", mode) for mode in (AutoresetMode.SAME_STEP, AutoresetMode.DISABLED)),
    ],
)
def test_the_vector_env_runs_the_episodes_that_gymnasiums_own_does(variant, mode):
    twins = vector_twins(SHORT | VARIANTS[variant], mode)
    terminations, truncations = run_episodes(twins, mode)
    assert (terminations > 0, truncations > 0) == (variant == "terminating", True)
    twins.call("close")


def test_the_vector_env_has_all_that_gymnasiums_own_has():
    twins = vector_twins(SHORT, render_mode="rgb_array")
    twins.read("num_envs", "metadata", "render_mode", "autoreset_mode", "closed")
    twins.read("observation_space", "action_space")
    twins.read("single_observation_space", "single_action_space")
    run_episodes(twins, AutoresetMode.NEXT_STEP)
    twins.call("reset", seed=[5, None, 7, None, 5], options={"target": [9, 9]})
    twins.call("reset", seed=20, options={"reset_mask": np.arange(COUNT) > 2})
    twins.read("np_random", "np_random_seed")
    for name in ("state", "config", "action_space", "render_mode", "metadata", "np_random_seed"):
        twins.call("get_attr", name)
    twins.call("set_attr", "label", list("abcde"))
    twins.call("set_attr", "np_random", [np.random.default_rng(seed) for seed in range(COUNT)])
    assert twins.call("get_attr", "label") == tuple("abcde")
    twins.call("call", "reset")
    twins.call("call", "set_target", [3, 4])
    twins.call("step", np.ones((COUNT, 2)))
    twins.call("render")
    for envs in (twins.ours, twins.theirs):
        assert envs.unwrapped is envs
        assert [own.max_episode_steps for own in envs.get_attr("spec")] == [4] * COUNT
        assert_same(vars(envs.envs[3].state), vars(twins.ours.state[3]))
        with pytest.raises(ValueError, match="2"):
            envs.set_attr("label", [1, 2])
        with pytest.raises(AttributeError):
            envs.get_attr("absent")
    twins.call("close")
    twins.read("closed")
    compared_above, its_own_arguments = {"unwrapped", "envs", "spec"}, {"env_fns", "copy"}
    assert twins.untouched() <= {
        *compared_above,
        *its_own_arguments,
        "observation_mode",
        "close_extras",
    }


def stable_baselines_twins(config, **arguments):
    singles = [lambda: Monitor(make(config=config, **arguments))] * COUNT
    return Twins(HerdingVecEnv(COUNT, config=config, **arguments), DummyVecEnv(singles))


@pytest.mark.parametrize("variant", ["plain", "threads", "noise and ranges", "terminating"])
def test_the_vec_env_runs_the_episodes_that_stable_baselines_own_does(variant):
    twins = stable_baselines_twins(SHORT | VARIANTS[variant])
    twins.call("seed", 3)
    twins.call("set_options", [{"target": [9, 9]}, *[{}] * (COUNT - 1)])
    twins.call("reset")
    for actions in random_actions(twins.ours.vector_env, 9):
        twins.read("reset_infos")
        twins.call("step", actions)
    twins.call("reset")
    twins.call("close")


def test_the_vec_env_has_all_that_stable_baselines_own_has():
    twins = stable_baselines_twins(SHORT, render_mode="rgb_array")
    twins.read("num_envs", "metadata", "render_mode", "observation_space", "action_space")
    twins.call("seed", 3)
    twins.call("set_options", {"target": [9, 9]})
    twins.call("reset")
    twins.read("reset_infos")
    for indices in (None, 1, -1, [4, 0], range(2)):
        for name in ("state", "config", "np_random_seed", "observation_space"):
            twins.call("get_attr", name, indices)
        twins.call("env_is_wrapped", Monitor, indices)
        twins.call("env_is_wrapped", TimeAwareObservation, indices)
    twins.call("set_attr", "label", "mine", [1, 2])
    assert twins.call("get_attr", "label", 2) == ["mine"]
    assert [twins.call("has_attr", name) for name in ("label", "state")] == [False, True]
    twins.call("env_method", "set_target", [50, 0], indices=2)
    twins.call("env_method", "reset", seed=8, indices=[3])
    for envs in (twins.ours, twins.theirs):
        envs.env_method("set_state", *envs.env_method("get_state", indices=2), indices=0)
        assert envs.unwrapped is envs
        assert_same(vars(envs.envs[0].unwrapped.state), vars(twins.ours.state[2]))
    twins.call("step_async", np.ones((COUNT, 2)))
    twins.read("actions")
    for method in ("step_wait", "get_images", "render"):
        twins.call(method)
    twins.call("step", np.ones((COUNT, 2)))
    twins.call("getattr_depth_check", "absent", True)
    twins.call("close")
    its_buffers = {"keys", "buf_obs", "buf_dones", "buf_rews", "buf_infos"}
    assert twins.untouched() <= {"unwrapped", "envs", *its_buffers}


def test_the_single_env_has_all_that_cartpole_has():
    cartpole = gymnasium.make("CartPole-v1").unwrapped
    with make() as env:
        assert [
            name for name in dir(gymnasium.Env) if name[0] != "_" and not hasattr(env, name)
        ] == []
        for each in (env, cartpole):
            assert each.np_random_seed == each.np_random_seed > 0
            each.reset(seed=4)
            each.reset()
            assert each.np_random_seed == 4
            each.np_random = random = np.random.default_rng(1)
            each.reset()
            assert (each.np_random, each.np_random_seed) == (random, -1)


@pytest.mark.parametrize(("config", "steps"), [({}, 900), ({"task.horizon": 1500}, 1500)])
def test_the_spec_has_the_envs_own_limit(config, steps):
    with TimeAwareObservation(make(config=config)) as env:
        assert env.observation_space.high[-1] == env.spec.max_episode_steps == steps
    assert make_vec(2, config=config).spec.max_episode_steps == steps
    assert gymnasium.spec("Herding-v0").max_episode_steps is None


def test_a_vector_env_takes_a_limit_on_steps_as_single_envs_do():
    twins = vector_twins({}, max_episode_steps=3)
    assert run_episodes(twins, AutoresetMode.NEXT_STEP)[1] >= 2 * COUNT
    assert gymnasium.make_vec(twins.ours.spec).spec.max_episode_steps == 3
    with pytest.raises(ConfigError, match="at least 1"):
        make_vec(2, max_episode_steps=0)


def test_a_vector_env_honours_a_limit_beyond_the_horizon():
    envs = make_vec(2, config=SHORT, max_episode_steps=6)
    envs.reset(seed=0)
    assert [envs.step(np.zeros((2, 2)))[3].all() for _ in range(6)] == [False] * 5 + [True]


def test_a_longer_limit_than_the_horizon_has_its_cure_in_the_docstring():
    with gymnasium.make(ENV_ID, max_episode_steps=1500) as env:
        _summary, first, *_ = type(env.unwrapped).__doc__.split("\n\n")
        assert "`max_episode_steps`" in first
        assert "For longer episodes, raise `task.horizon`" in first


@pytest.mark.parametrize("make_env", [make, lambda: make_vec(2), HerdingParallelEnv])
def test_copies_of_an_env_that_was_never_seeded_draw_different_starts(make_env):
    env = make_env()
    envs = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for each in envs:
        each.reset()
    assert len({batch_of(each).state().dog_positions[0, 0, 0] for each in envs}) == 3


def test_a_nan_action_is_ignored_on_the_step_that_resets():
    twins = vector_twins({"task.horizon": 1})
    twins.call("reset", seed=0)
    for value in (1, np.nan, 1):
        twins.call("step", np.full((COUNT, 2), value))


def test_the_state_at_an_episodes_end_is_in_the_vec_envs_info():
    envs = HerdingVecEnv(2, config={"task.horizon": 1})
    envs.seed(0)
    envs.reset()
    infos = envs.step(np.ones((2, 2)))[3]
    with make(config={"task.horizon": 1}) as env:
        env.reset(seed=1)
        env.step(np.ones(2))
        assert_same(dataclasses.asdict(infos[1]["terminal_state"]), vars(env.state))


@pytest.mark.slow
def test_ppo_logs_the_episodes_of_a_wrapped_vector_env(tmp_path):
    envs = HerdingVecEnv.over(TransformReward(make_vec(2, config=SHORT), lambda r: 0 * r + 0.5))
    model = PPO("MlpPolicy", envs, n_steps=8, batch_size=16, n_epochs=1)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    model.learn(16)
    model.logger.close()
    names, values = (line.split(",") for line in (tmp_path / "progress.csv").read_text().split())
    logged = dict(zip(names, values, strict=True))
    assert (logged["rollout/ep_rew_mean"], logged["rollout/ep_len_mean"]) == ("2.0", "4.0")
