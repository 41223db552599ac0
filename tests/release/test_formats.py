"""What each format version stored must open for ever. Add fixtures, and never change one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from herding_agents import run_benchmark, run_suite, simulate
from herding_agents.evaluation.results import load_results
from herding_agents.planning.plan import Plan
from herding_agents.suite.results import load_summary
from herding_agents.suite.table import suite_table
from herding_agents.sweep import load_sweep, run_sweep
from herding_agents.tables import read_csv
from herding_agents.training.config import load_experiment
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.trainer import resume
from herding_env import FormatError, Trajectory
from herding_env.formats import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_every_version_has_its_fixtures():
    versions = {f"v{version}" for version in range(1, FORMAT_VERSION + 1)}
    assert {path.name for path in FIXTURES.iterdir()} == versions


def test_a_run_opens_with_its_config_and_resumes(stored):
    assert RunFolder.open(stored / "run").experiment() == load_experiment(
        None, stored / "config.yaml"
    )
    earlier = [int(row["step"]) for row in read_csv(stored / "run/evaluations.csv")]
    assert [row["step"] for row in resume(stored / "run", 120).history] == [*earlier, 120]


def test_a_policy_still_gives_its_stored_trajectory(stored):
    saved = Trajectory.load(stored / "trajectory.npz")
    again = simulate(stored / "run/best.npz", saved.config, saved.seed)
    assert again.actions == pytest.approx(saved.actions, abs=1e-5)
    for name, values in vars(saved.states).items():
        assert getattr(again.states, name) == pytest.approx(values, abs=1e-3)


def test_results_open_and_the_benchmark_still_gives_them(stored):
    rows, summary = load_results(stored / "results")
    config = load_experiment(None, summary["config"]).env
    methods = run_benchmark(["heuristic", stored / "run"], config, summary["episodes"]).methods
    errors = np.concatenate([method.scores["hold_error"][0] for method in methods])
    assert [row["hold_error"] for row in rows] == pytest.approx(errors, rel=1e-5)


def test_a_plan_replays(stored):
    plan = Plan.load(stored / "plan.npz")
    run = simulate(stored / "plan.npz", plan.config, plan.seed)
    assert run.actions == pytest.approx(plan.actions)
    assert run.states.sheep_positions[0] == pytest.approx(plan.start[:-2])


def test_a_sweep_finds_its_finished_jobs(stored):
    before = read_csv(stored / "sweep/results.csv")
    assert run_sweep(load_sweep(stored / "sweep.yaml"), stored / "sweep").reused == 2
    renewed = [row | {"format_version": str(FORMAT_VERSION)} for row in before]
    assert read_csv(stored / "sweep/results.csv") == renewed


@pytest.mark.parametrize(
    ("name", "load"), [("run/run.json", RunFolder.open), ("results/summary.json", load_results)]
)
def test_newer_and_damaged_json_is_refused(name, load, stored):
    path = stored / name
    text = path.read_text()
    path.write_text(json.dumps({**json.loads(text), "format_version": 99}))
    with pytest.raises(FormatError, match="version 99, newer"):
        load(path.parent)
    path.write_text(text[:100])
    with pytest.raises(FormatError, match=path.name):
        load(path.parent)


def test_a_suite_folder_opens_and_its_finished_levels_are_found(tmp_path):
    folder, told = shutil.copytree(FIXTURES / "v3/suite", tmp_path / "suite"), []
    before, summary = read_csv(folder / "results.csv"), load_summary(folder)
    levels = {"families": ["shed"], "levels": 2, "validation": True}
    results = run_suite(["chase"], folder, **levels, progress=told.append)
    assert (told, results.table()) == ([2], suite_table(summary, "markdown"))
    assert [row["return"] for row in results.rows()] == [float(row["return"]) for row in before]


def test_a_robots_level_with_walls_and_goals_replays():
    saved = Trajectory.load(FIXTURES / "v3/level.npz")
    again = simulate("reflex", saved.config, saved.seed)
    assert 0 < saved.parameters["task.difficulty"] < 1
    for name, values in vars(saved.states).items():
        assert getattr(again.states, name) == pytest.approx(values, abs=1e-3)


def test_a_recurrent_run_resumes_and_its_policy_gives_its_stored_trajectory(tmp_path):
    folder = shutil.copytree(FIXTURES / "v3/recurrent", tmp_path / "recurrent")
    saved = Trajectory.load(folder / "trajectory.npz")
    again = simulate(folder / "run/last.npz", saved.config, saved.seed)
    assert again.actions == pytest.approx(saved.actions, abs=1e-5)
    assert resume(folder / "run", 48).step == 48
