"""Policies in every form that a user may bring, and what they are told of episodes."""

import contextlib
import functools

import numpy as np
import pytest

from herding_agents import (
    Policy,
    PolicyError,
    load_policy,
    policy_names,
    register_policy,
    run_benchmark,
    simulate,
)
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.seeds import benchmark_seeds, validation_seeds
from herding_agents.policies.rules.heuristics import PushAndTurn
from herding_env import HerdingEnv, HerdingVectorEnv, load_config, register_observation
from herding_env.envs.parallel import HerdingParallelEnv

SHORT = {"task.horizon": 6}


class Ramp(Policy):
    """Pushes a tenth harder at every step of an episode."""

    def __init__(self, batch, settings=None):
        super().__init__(batch, settings)
        self.steps = np.full(batch.count, 99)

    def start_episodes(self, envs):
        self.steps[envs] = 0

    def act(self, observations):
        self.steps += 1
        return np.outer(self.steps, [0.1, 0])


class RecurrentRamp:
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        state = np.where(episode_start, 0, 99 if state is None else state) + 1
        return np.outer(state, [0.1, 0]), state


def low_pass():
    memory = np.zeros(2)

    def act(observation):
        memory[:] = 0.8 * memory + 0.2 * np.tanh(observation[4:6] - observation[:2])
        return memory

    return act


@pytest.mark.parametrize(
    "form",
    [
        lambda: Ramp,
        lambda: Ramp(HerdingEnv().batch),
        lambda: Ramp(HerdingVectorEnv(2).batch),
        RecurrentRamp,
        lambda: functools.partial(Ramp, settings=None),
    ],
)
def test_a_policy_with_a_memory_starts_every_episode_afresh(form):
    actions = roll_out(form(), SHORT, [5, 6, 7]).actions
    assert actions[..., 0] == pytest.approx(np.tile(np.arange(1, 7) / 10, (3, 1)))


def test_a_plain_function_meets_episodes_as_in_its_authors_own_loop():
    act, expected = low_pass(), []
    with HerdingEnv(config=SHORT) as env:
        for seed in benchmark_seeds(3):
            observation, _ = env.reset(seed=seed)
            for _ in range(6):
                observation, *_, info = env.step(act(observation))
            expected.append(info["distance"])
    for episodes in (1, 3):
        [method] = run_benchmark([low_pass()], SHORT, episodes).methods
        assert method.rollouts[0].distance[:, -1].tolist() == expected[:episodes]


def test_predict_starts_episodes_when_it_is_told_and_when_the_env_was_reset():
    with HerdingEnv() as env:
        policy, pushes = load_policy(Ramp, env), []
        for _ in range(2):
            observation, _ = env.reset(seed=0)
            for start in (None, None, True, None):
                action, _ = policy.predict(observation, episode_start=start)
                observation, *_ = env.step(action)
                pushes.append(action[0])
    assert pushes == pytest.approx([0.1, 0.2] * 4)


def test_random_depends_on_its_seeds_alone():
    seeds = benchmark_seeds(3)
    many = roll_out("random", SHORT, seeds).actions
    assert np.array_equal(roll_out("random", SHORT, seeds[1:2]).actions[0], many[1])
    assert not np.isin(many[0], many[1:]).any()
    assert not np.isin(roll_out("random:seed=1", SHORT, seeds).actions, many).any()
    within = many[1] / np.linalg.norm(many[1], axis=1, keepdims=True).clip(1)
    assert simulate("random", SHORT, seeds[1]).actions[:, 0] == pytest.approx(within)
    with HerdingEnv() as env:
        policy = load_policy("random", env)
        for _ in range(2):
            action, _ = policy.predict(env.reset(seed=seeds[1])[0])
            assert action == pytest.approx(many[1, 0])
            env.step(action)


def test_registered_policies_go_by_name_and_are_recorded():
    register_policy(Ramp)
    register_policy(lambda observation: [0, 1], name="north")

    @register_policy
    class Gentle(PushAndTurn):
        pass

    assert {"Ramp", "north", "Gentle", "heuristic", "mpc", "ddpg"} <= set(policy_names())
    assert simulate("NORTH", SHORT).actions[-1].tolist() == [[0, 1]]
    ramp, heuristic = run_benchmark(["ramp", "heuristic"], SHORT, 1).summary["methods"]
    assert [(own["name"], own["source"]) for own in ramp["plugins"]] == [("Ramp", __file__)]
    assert heuristic["plugins"] == []


def test_each_policy_gets_the_observation_that_it_was_made_for():
    sizes = {}

    @register_observation
    def leftmost(step):
        return step.state.sheep_positions[..., 0].min(axis=1, keepdims=True) / 100

    @register_policy(observation="full")
    def counter(observation):
        sizes["counter"] = len(observation)
        return [0, 0]

    def plain(observation):
        sizes["plain"] = len(observation)
        return [0, 0]

    names = ["collect-and-drive", "ddpg"]
    result = run_benchmark([*names, "counter", plain], {**SHORT, "task.observation": "leftmost"}, 2)
    assert sizes == {"counter": 11 + 4 * 30, "plain": 1}
    observations = [method["observation"] for method in result.summary["methods"]]
    assert observations == ["summary", "summary", "full", "leftmost"]
    usual = run_benchmark(names, SHORT, 2).rows()
    assert result.rows()[:4] == usual
    with pytest.raises(PolicyError, match=r"needs task\.observation full"):
        load_policy("counter", HerdingEnv())
    with pytest.raises(PolicyError, match=r"needs task\.observation summary"):
        load_policy("collect-and-drive", HerdingEnv(config={"task.observation": "centre"}))


def test_a_loaded_policy_moves_to_another_env_with_its_settings():
    loaded = load_policy("heuristic", HerdingEnv("slow-dog"), gain=9)
    assert np.array_equal(
        simulate(loaded, SHORT).actions, simulate("heuristic:gain=9", SHORT).actions
    )


def test_a_policy_acts_for_every_agent_of_the_pettingzoo_env():
    env = HerdingParallelEnv("three-dogs")
    actions, _ = load_policy("heuristic", env).predict(env.reset(seed=3)[0])
    expected = simulate("heuristic", load_config("three-dogs", SHORT), 3).actions[0]
    assert np.array([actions[agent] for agent in env.agents]) == pytest.approx(expected, abs=1e-6)
    env.step(actions)
    env.close()


@pytest.mark.parametrize("name", ["heuristic", "collect-and-drive"])
def test_a_heuristic_acts_alike_in_a_world_of_another_scale(name):
    def action(length, speed):
        config = {
            "scale": {"length": 100 * length, "dog_speed": 20 * speed},
            "dogs.max_acceleration": 1200 * speed**2 / length,
        }
        with HerdingEnv(config=config) as env:
            observation = np.random.default_rng(0).uniform(-1, 1, (50, 11))
            return load_policy(name, env).predict(observation)[0]

    assert action(0.25, 0.1) == pytest.approx(action(1, 1), abs=1e-6)


@pytest.mark.slow
def test_pathfinder_leaves_the_pen_by_the_gate():
    seeds = validation_seeds(100)
    with contextlib.closing(HerdingVectorEnv(100, "pen")) as env:
        env.reset(seed=seeds)
        inside = np.flatnonzero((np.abs(env.state.dog_positions[:, 0]) < 70).all(axis=1))
    assert len(inside) >= 3
    assert roll_out("pathfinder", "pen", [seeds[at] for at in inside]).successes.all()
