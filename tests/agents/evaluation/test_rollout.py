"""The loop over episodes: wrappers, early ends, users' metrics, and policies that fail."""

import dataclasses
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers import vector as wrappers

from early_task import run_config
from herding_agents import Policy, register_metric, run_benchmark, simulate
from herding_agents.evaluation.episodes import EpisodeError
from herding_agents.evaluation.metrics import score, score_trajectory
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.seeds import benchmark_seeds, validation_seeds
from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.loading import wrapped
from herding_env import ConfigError, HerdingEnv, InputError, PluginError, load_config

SHORT = {"task.horizon": 6}
EAST = "constant:x=1"


class TwoStepsAtOnce(VectorWrapper):
    def step(self, actions):
        first = self.env.step(actions)[1]
        observations, second, *rest = self.env.step(actions)
        return observations, first + second, *rest


class Shaky(VectorWrapper):
    """Starts the dog at a place of its own, and adds unseeded noise to its actions."""

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"dogs": [[500, 0]]})

    def step(self, actions):
        return self.env.step(actions + np.random.default_rng().normal(0, 0.1, actions.shape))


def test_a_wrapper_reaches_every_policy_and_the_return():
    def wrapper(env):
        env = wrappers.TransformAction(env, lambda actions: -actions)
        return wrappers.RecordEpisodeStatistics(wrappers.TransformReward(env, lambda r: 3 * r))

    expected = score(roll_out("constant:x=-1", SHORT, benchmark_seeds(2)))
    result = run_benchmark([EAST, lambda observation: [1, 0]], SHORT, 2, wrapper=wrapper)
    for method in result.methods:
        assert method.scores["hold_error"][0] == pytest.approx(expected["hold_error"])
        assert method.scores["return"][0] == pytest.approx(3 * expected["return"])
    assert [record["kind"] for record in result.summary["methods"][0]["plugins"]] == ["wrapper"]
    plain, tripled = (
        evaluate(name, [load_config(None, SHORT)], 2, own)[0]["return"]
        for name, own in [("constant:x=-1", None), (EAST, wrapper)]
    )
    assert tripled == pytest.approx(3 * plain)


@pytest.mark.slow
def test_a_recurrent_model_with_its_own_wrapper_stands_beside_plain_policies():
    from sb3_contrib import RecurrentPPO

    def wrapper(env):
        space = gymnasium.spaces.Box(-np.inf, np.inf, (4,))
        return wrappers.TransformObservation(env, lambda seen: seen[:, :4] / 100, None, space)

    def single():
        space = gymnasium.spaces.Box(-np.inf, np.inf, (4,))
        env = HerdingEnv(config=SHORT)
        return gymnasium.wrappers.TransformObservation(env, lambda seen: seen[:4] / 100, space)

    sizes = {"lstm_hidden_size": 8, "net_arch": [8]}
    model = RecurrentPPO("MlpLstmPolicy", single(), n_steps=8, batch_size=8, policy_kwargs=sizes)
    model.learn(8).get_env().close()
    policies = {"recurrent": wrapped(model, wrapper), "rule": "heuristic", "ddpg": "ddpg"}
    benchmark = run_benchmark(policies, SHORT, 3)
    recurrent, *others = benchmark.methods
    for method, alone in zip(
        others, run_benchmark(["heuristic", "ddpg"], SHORT, 3).methods, strict=True
    ):
        assert np.array_equal(method.scores["return"], alone.scores["return"])
    with single() as env:
        observation, memory, effort = env.reset(seed=benchmark_seeds(3)[2])[0], None, 0
        for _ in range(6):
            action, memory = model.predict(observation, memory, deterministic=True)
            observation, effort = env.step(action)[0], effort + np.square(120 * action).sum()
    assert recurrent.scores["effort"][0, 2] == pytest.approx(effort, rel=1e-4)
    assert "minus_heuristic" in benchmark.summary["methods"][0]
    replay = recurrent.rollouts[0].trajectory(2)
    assert score_trajectory(replay)["effort"] == pytest.approx(effort, rel=1e-4)


def test_a_policys_own_wrapper_does_not_change_what_an_episode_is_worth():
    flattered = wrapped(EAST, lambda env: wrappers.TransformReward(env, lambda r: r + 100))
    first, second = run_benchmark({"flattered": flattered, "plain": EAST}, SHORT, 2).methods
    assert np.array_equal(first.scores["return"], second.scores["return"])


def test_a_policy_sees_normalised_observations():
    seen = []

    class Watcher(Policy):
        def act(self, observations):
            seen.append(observations)
            return np.zeros((len(observations), 2))

    roll_out(Watcher, SHORT, range(40), wrapper=wrappers.NormalizeObservation)
    assert seen[0][:, :2].std(axis=0) == pytest.approx([1, 1], abs=1e-3)


def test_every_step_under_a_wrapper_is_recorded():
    skipping, plain = (roll_out(EAST, SHORT, [1], wrapper=own) for own in (TwoStepsAtOnce, None))
    assert np.array_equal(skipping.distance, plain.distance)
    assert skipping.returns == pytest.approx(plain.returns)


def test_a_replay_is_the_episode_that_was_scored_even_under_a_random_wrapper():
    rollout = roll_out("chase", SHORT, [1, 2], wrapper=Shaky)
    again = rollout.trajectory(1)
    assert again.states.dog_positions[0].tolist() == [[500, 0]]
    assert np.array_equal(again.measures["distance"], rollout.distance[1])
    assert score_trajectory(again)["effort"] == pytest.approx(score(rollout)["effort"][1])


def test_a_wrapper_that_returns_something_else_is_refused():
    with pytest.raises(InputError, match="vector wrapper"):
        simulate("idle", SHORT, wrapper=lambda env: None)


def test_episodes_that_end_early_are_scored_up_to_their_own_ends():
    config, told, expected = run_config(horizon=10), [], []

    @register_metric(over_time="max")
    def reach(step):
        return step.state.dog_positions[:, 0, 0]

    with HerdingEnv(config=config) as env:
        for seed in validation_seeds(6):
            env.reset(seed=seed)
            start, rewards, ended = env.state.dog_positions[0, 0], [], False
            while not ended:
                _, reward, terminated, truncated, _ = env.step([1, 0])
                rewards.append(reward)
                ended, end = terminated or truncated, env.state.dog_positions[0, 0]
            scores = terminated, len(rewards), end - start, sum(rewards), end
            expected.append([float(own) for own in scores])
    rollout = roll_out(EAST, config, validation_seeds(6), told.append)
    scores = score(rollout)
    assert list(scores) == ["success", "delivery_time", "path", "return", "reach"]
    assert np.transpose(list(scores.values())) == pytest.approx(np.array(expected))
    assert 0 < scores["success"].mean() < 1
    assert sum(told) == 6 * 10
    first = rollout.lengths.argmin()
    recorded = score_trajectory(rollout.trajectory(first))
    assert list(recorded.values()) == pytest.approx(expected[first])
    summary, _ = evaluate(EAST, [load_config(None, config)], 6)
    assert summary["cost"] == pytest.approx(-scores["return"].mean())


def test_actions_that_are_too_many_to_keep_are_asked_for_again(monkeypatch):
    monkeypatch.setattr("herding_agents.evaluation.rollout.MAX_RECORDED_NUMBERS", 1200)
    rollout = roll_out("random", SHORT, range(30))
    assert rollout.actions is None
    assert np.array_equal(rollout.trajectory(1).measures["distance"], rollout.distance[1])


def test_the_loop_stops_once_every_episode_has_ended():
    rollout = roll_out(EAST, run_config(horizon=100_000), [0, 1])
    assert rollout.distance.shape == (2, rollout.lengths.max() + 1)
    assert rollout.lengths.max() < 16


@pytest.mark.parametrize(
    ("over_time", "value"), [("mean", 3.5), ("sum", 21), ("max", 6), ("min", 1), ("last", 6)]
)
def test_a_metric_is_reduced_over_the_steps(over_time, value):
    register_metric(name="clock", over_time=over_time)(lambda step: step.state.time)
    assert run_benchmark(["idle"], SHORT, 2).rows()[1]["clock"] == value
    assert score_trajectory(simulate("idle", SHORT))["clock"] == value
    assert evaluate("idle", [load_config(None, SHORT)], 1)[0]["clock"] == value


@pytest.mark.parametrize(
    ("values", "message"), [(np.zeros(3), r"shape \(2,\)"), (np.array([0, np.nan]), "NaN")]
)
def test_a_metric_that_gives_nonsense_is_named(values, message):
    register_metric(name="odd")(lambda step: values)
    with pytest.raises(PluginError, match=f"metric 'odd'.*{message}"):
        run_benchmark(["idle"], SHORT, 2)


def test_a_metric_cannot_take_a_name_or_an_option_that_means_something_else():
    for keywords in ({"name": "seed"}, {"name": "success"}, {"over_time": "average"}):
        with pytest.raises(PluginError, match=next(iter(keywords.values()))):
            register_metric(**keywords)(lambda step: step.state.time)


def test_a_key_of_info_can_be_named_as_a_metric():
    result = run_benchmark([EAST], SHORT, 1, metrics=["distance", "reward_effort"])
    [row] = result.rows()
    assert row["distance"] == result.methods[0].rollouts[0].distance[0, -1]
    assert row["reward_effort"] == pytest.approx(-6 * 0.04)
    with pytest.raises(ConfigError, match="did you mean 'distance'"):
        run_benchmark([EAST], SHORT, 1, metrics=["distanse"])


def test_effort_uses_the_force_that_was_drawn():
    config = {**SHORT, "randomise.dogs.max_acceleration": [40, 50]}
    run = simulate("chase", config, 3)
    expected = 6 * run.parameters["dogs.max_acceleration"] ** 2
    assert 6 * 40**2 < expected < 6 * 50**2
    assert score_trajectory(run)["effort"] == pytest.approx(expected)
    assert score(roll_out("chase", config, [3]))["effort"] == pytest.approx(expected)


def test_a_batch_policys_nan_is_traced_to_its_episode():
    class Faulty(Policy):
        def act(self, observations):
            actions = np.zeros((len(observations), 2))
            actions[2, 1] = np.nan if self.batch.steps[0] == 3 else 0
            return actions

    with pytest.raises(EpisodeError, match=r"'Faulty' failed in episode 2 \(seed 12\) at step 4"):
        roll_out(Faulty, SHORT, [10, 11, 12, 13])


def test_a_recording_holds_little_more_than_its_arrays():
    config = load_config(None, {"task.horizon": 1000, "flock.size": 40})
    simulate("idle", config.replace(SHORT))
    tracemalloc.start()
    run = simulate("idle", config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    arrays = [*dataclasses.asdict(run.states).values(), run.actions]
    assert peak < 1.2 * sum(array.nbytes for array in arrays)
