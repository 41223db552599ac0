import shutil

import gymnasium
import numpy as np
import pytest
from scipy import stats

from herding_agents import load_policy, run_benchmark
from herding_agents.evaluation.results import load_results, save_results
from herding_agents.evaluation.seeds import (
    MAX_EPISODES,
    MAX_SEED,
    benchmark_seeds,
    training_seed,
    validation_seeds,
)
from herding_agents.training.trainer import train
from herding_env import InputError, load_config
from herding_env.metrics import METRICS, EpisodeCurves


@pytest.fixture(scope="module")
def benchmark():
    return run_benchmark(["heuristic", "collect-and-drive", "idle"], load_config(), 8)


@pytest.mark.slow
def test_scores_equal_a_plain_reading_of_one_episode(benchmark):
    with gymnasium.make("herding_env:Herding-v0") as env:
        policy, states, effort = load_policy("heuristic", env), [], 0.0
        rewards = 0.0
        observation, _ = env.reset(seed=benchmark_seeds(8)[3])
        for _ in range(900):
            action = policy.predict(observation)[0]
            effort += np.square(120.0 * action).sum()
            observation, reward, *_, info = env.step(action)
            rewards += reward
            states.append(env.unwrapped.state.sheep_positions)
    centres = np.mean(states, axis=1)
    distance = np.linalg.norm(centres, axis=1)
    spokes = np.linalg.norm(states - centres[:, None], axis=2)
    times, loose = np.arange(1, 901), (distance > 20) | (spokes.max(axis=1) > 60)
    expected = {
        "success": float(info["is_success"]),
        "delivery_time": times[loose].max() + 1,
        "arrival_time": times[distance <= 20].min(),
        "hold_error": distance[-200:].mean(),
        "dispersion": np.square(spokes[-200:]).mean(),
        "farthest_sheep": spokes[-200:].max(),
        "effort": effort,
        "return": rewards,
    }
    measured = {name: values[0, 3] for name, values in benchmark.methods[0].scores.items()}
    assert measured == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("penned_times", "delivery"),
    [
        (range(901), 0),
        (range(700, 901), 700),
        (range(701, 901), 701),
        ([*range(100, 300), *range(310, 901)], 310),
        (range(900), 900),
    ],
)
def test_the_delivery_time_at_its_edges(penned_times, delivery):
    penned = np.isin(np.arange(901), penned_times)[None]
    curves = EpisodeCurves(load_config(), {"is_penned": penned}, np.array([900]), None, None)
    assert METRICS["delivery_time"].score(curves) == delivery


@pytest.mark.slow
def test_every_policy_meets_the_same_starts_and_failures_count(benchmark):
    first, *others = (method.rollouts[0].distance[:, 0] for method in benchmark.methods)
    assert len(set(first)) == 8
    assert all(np.array_equal(first, starts) for starts in others)
    idle = benchmark.summary["methods"][2]["metrics"]
    assert (idle["success"]["value"], idle["delivery_time"]["value"]) == (0, 900)


@pytest.mark.slow
def test_differences_from_the_heuristic_are_paired(benchmark):
    heuristic, other, _ = (method.scores["delivery_time"] for method in benchmark.methods)
    difference = benchmark.summary["methods"][1]["minus_heuristic"]["delivery_time"]
    assert difference["value"] == np.median(other - heuristic)
    assert difference["low"] <= difference["value"] <= difference["high"] < 0


def test_the_benchmarks_starts_are_apart_from_training_and_validation():
    assert training_seed(MAX_SEED) + MAX_EPISODES < min(validation_seeds(1))
    assert max(validation_seeds(MAX_EPISODES)) < min(benchmark_seeds(1))
    assert benchmark_seeds(10)[:3] == benchmark_seeds(3)


def test_success_that_agrees_on_every_start_may_still_differ():
    summary = run_benchmark(["heuristic", "idle"], {"task.horizon": 1}, 20).summary
    found = summary["methods"][1]["minus_heuristic"]["success"]
    # A policy that alone solves this share of starts shows none of them in 20, one time in 40.
    hidden = 1 - 0.025 ** (1 / 20)
    assert (found["low"], found["value"], found["high"]) == pytest.approx((-hidden, 0, hidden))


@pytest.mark.parametrize("forces", [[0.5, 0.51], [0.5, 0.51, 0.53]])
def test_a_few_seeds_get_at_least_students_interval(forces):
    method = {"ours": [f"constant:x={force}" for force in forces]}
    found = run_benchmark(method, {"task.horizon": 1}, 6).summary["methods"][0]["metrics"]["effort"]
    low, high = stats.ttest_1samp(np.square(120 * np.array(forces)), 0).confidence_interval()
    assert found["low"] <= low + 1e-3 < high - 1e-3 <= found["high"] < 2 * high


def test_the_baseline_can_be_chosen():
    policies, config = (
        {"still": "idle", "a": "constant:x=0.1", "b": "heuristic"},
        {"task.horizon": 1},
    )
    for baseline in ("still", "idle"):
        summary = run_benchmark(policies, config, 2, baseline=baseline).summary
        assert summary["heuristic"] == "still"
        assert summary["methods"][1]["minus_heuristic"]["effort"]["value"] == pytest.approx(144)
    with pytest.raises(InputError, match="'tuned' must name exactly one"):
        run_benchmark(policies, config, 2, baseline="tuned")


@pytest.mark.slow
def test_seeds_of_one_recipe_are_pooled_and_nothing_else(tiny, tiny_run, tmp_path):
    twin = train(tiny(seed=1), tmp_path / "twin").run.path
    other = train(tiny(seed=2, steps=200), tmp_path / "other").run.path
    methods = run_benchmark([tiny_run.path, other, twin, tiny_run.last], tiny().env, 3).methods
    assert [method.scores["effort"].shape for method in methods] == [(2, 3), (1, 3), (1, 3)]


@pytest.mark.slow
def test_results_come_back_as_saved_and_names_stay_text(tiny, tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_run.path, "=1+1")
    benchmark = run_benchmark(["=1+1"], tiny().env, 3)
    save_results(benchmark, tmp_path)
    rows, summary = load_results(tmp_path)
    assert (tmp_path / "results.csv").read_text().splitlines()[1].startswith("'=1+1,")
    assert [row["policy"] for row in rows] == ["=1+1"] * 3
    assert [row["effort"] for row in rows] == benchmark.methods[0].scores["effort"][0].tolist()
    assert summary["methods"] == benchmark.summary["methods"]


@pytest.mark.parametrize(
    ("policies", "episodes", "message"),
    [([], 1, "at least one"), (["idle", "idle"], 1, "only once"), (["idle"], 0, "episodes")],
)
def test_an_impossible_benchmark_is_refused(policies, episodes, message):
    with pytest.raises(InputError, match=message):
        run_benchmark(policies, load_config(), episodes)
