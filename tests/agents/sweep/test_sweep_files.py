"""Sweep files: what they mean, and how their mistakes are refused before any job runs."""

from pathlib import Path

import numpy as np
import pytest

from herding_agents.cli.options import split_settings
from herding_agents.sweep import load_sweep
from herding_agents.sweep.running.jobs import Failure
from herding_env import ConfigError

SHIPPED = sorted((Path(__file__).parents[3] / "configs" / "sweeps").glob("*.yaml"))
CLEAN = """\
task: {horizon: 50}
sweep:
  policies: [heuristic]
  grid:
    flock.friction: [0.001, 2]
    task.observation: [summary, full]
    flock.normalised: [false]
"""


def load(folder, text):
    (folder / "study.yaml").write_text(text)
    return load_sweep(folder / "study.yaml")


def keys(sweep):
    return [job.key for job in sweep.jobs]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
@pytest.mark.slow
def test_every_point_of_a_shipped_sweep_can_run(path):
    assert [entry.job for entry in load_sweep(path).entries if isinstance(entry.job, Failure)] == []


def test_each_combination_is_a_job_with_its_settings(tmp_path):
    configs = [job.config for job in load(tmp_path, CLEAN).jobs]
    found = [(config["flock"]["friction"], config["task"]["observation"]) for config in configs]
    assert found == [(0.001, "summary"), (0.001, "full"), (2, "summary"), (2, "full")]
    assert {config["task"]["horizon"] for config in configs} == {50}


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        ("0.001, 2", "1e-3, 2.0"),
        ("0.001, 2", "'0.001', \"2\""),
        ("summary, full", "Summary, FULL"),
        ("[heuristic]", "Heuristic"),
        ("[heuristic]", ""),
        ("[false]", "No"),
        ("flock.normalised: [false]", "flock: {normalised: [False]}"),
        ("sweep:", "dogs:\ntraining:\nsweep:\n  seeds:\n  title:"),
    ],
)
def test_other_spellings_give_the_same_jobs_and_labels(tmp_path, clean, written):
    expected, found = load(tmp_path, CLEAN), load(tmp_path, CLEAN.replace(clean, written))
    assert (keys(found), repr(found.axes)) == (keys(expected), repr(expected.axes))


@pytest.mark.parametrize(
    ("clean", "written", "message"),
    [
        ("sweep:", "swep:", "no 'sweep' section.*swep"),
        ("policies", "polices", "did you mean 'policies'"),
        ("horizon", "horizn", "did you mean 'horizon'"),
        ("flock.friction", "flock.fricton", "did you mean 'friction'"),
        ("flock.friction", "friction", "did you mean 'flock.friction' or 'dogs.friction'"),
        ("flock.friction", "policy.stand_off", "did you mean 'standoff'"),
        ("flock.friction", "policy", "sweep.policies"),
        ("flock.friction", "training.discount", "need 'train' among the policies"),
        ("flock.friction", "sweep.episodes", "unknown setting 'sweep'"),
        ("[heuristic]", "[heuristc]", "did you mean 'heuristic'"),
        ("[heuristic]", "[idle, Idle]", "each only once"),
        ("[heuristic]", "[]", "at least one"),
        ("[heuristic]", "[idle]\n  seeds: [1, 2]", "sweep.episodes"),
        ("[heuristic]", "[idle]\n  metrics: [sucess]", "did you mean 'success'"),
        ("0.001, 2", "0,5, 1,5", "line 5.*decimal comma"),
        ("0.001, 2", "0.5, fast", "flock.friction.*fast"),
        ("0.001, 2", "2, '2.0'", "has a value twice"),
        ("0.001, 2", "", "has no values"),
        ("[false]", "[false]\n    flock: {normalised: [true]}", "given twice"),
        ("0.001, 2", ", ".join(map(str, range(5001))), "limit of 10,000 jobs"),
        ("[heuristic]", "[idle, random, heuristic, tuned, ddpg, a]\n  episodes: 1e5", "2,000,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_refused_with_the_file_and_the_cause(tmp_path, clean, written, message):
    with pytest.raises(ConfigError, match=f"study.yaml.*{message}"):
        load(tmp_path, CLEAN.replace(clean, written))


def test_a_flag_replaces_an_axis_in_its_place(tmp_path):
    load(tmp_path, CLEAN)
    flags, _ = split_settings(["--sweep.grid.flock.friction", "1", "3", "--sweep.episodes", "2"])
    axes = load_sweep(tmp_path / "study.yaml", flags).axes
    assert next(iter(axes.items())) == ("flock.friction", [1, 3])


def test_a_flag_that_an_axis_would_overrule_is_refused(tmp_path):
    load(tmp_path, CLEAN)
    with pytest.raises(ConfigError, match=r"no effect.*sweep\.grid\.flock\.friction"):
        load_sweep(tmp_path / "study.yaml", {"flock.friction": 1})


def test_an_impossible_combination_fails_alone():
    grid = {"dogs.friction": [5, 20], "engine.timestep": [0.1, 0.05]}
    sweep = load_sweep({"sweep": {"grid": grid}})
    [failed] = [entry for entry in sweep.entries if isinstance(entry.job, Failure)]
    assert sweep.labels(failed.point) == {"dogs.friction": 20, "engine.timestep": 0.1}
    assert "too large for dogs.friction" in failed.job.cause


def test_a_policy_runs_once_for_an_axis_that_it_does_not_use():
    grid = {"policy.gain": np.array([1.0, 2.0, 3.0]), "training.discount": [0.9, 0.99]}
    sweep = load_sweep(
        {"sweep": {"grid": grid, "policies": ["heuristic", "idle", "train"], "seeds": [4, 7]}}
    )
    assert len(sweep.entries) == 6 * 4
    assert sorted(job.policy for job in sweep.jobs) == ["heuristic"] * 3 + ["idle"] + ["train"] * 4
    assert {job.config["training"]["seed"] for job in sweep.jobs if job.policy == "train"} == {4, 7}


def test_scenarios_ranges_and_whole_sections_can_be_axes():
    grid = {
        "scenario": ["Random", "slow-dog"],
        "start.dog_bearing": [90, [-15.0, 15]],
        "flock": [{"size": 5}, {"size": 9, "friction": 0.5}],
    }
    sweep = load_sweep({"sweep": {"grid": grid}})
    assert sweep.axes == {
        "scenario": ["random", "slow-dog"],
        "start.dog_bearing": [90, "[-15, 15]"],
        "flock": ["{size: 5}", "{size: 9, friction: 0.5}"],
    }
    last = sweep.jobs[-1].config
    assert (last["dogs"]["max_acceleration"], last["flock"]["size"]) == (25, 9)


def test_editing_a_policys_module_makes_its_job_a_new_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for push in (0, 1):
        (tmp_path / "edited_dog.py").write_text(f"def act(observation): return [{push}, 0]")
        found += keys(load_sweep({"sweep": {"policies": "edited_dog:act"}}))
    assert len(set(found)) == 2
