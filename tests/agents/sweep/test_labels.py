"""What a sweep's tables and curves say of their numbers: names, pooling, bounds and coverage."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from herding_agents.cli import main
from herding_agents.sweep import SweepResults, learning_curves, load_sweep, run_sweep
from herding_agents.sweep.running.jobs import Success
from herding_agents.tables import read_csv, write_csv
from herding_agents.training.trainer import train

STORED = Path(__file__).parents[2] / "fixtures/v1"


def seed_of(run, folder, seed, **scores):
    """A copy of `run` as another seed, whose evaluations all have these scores."""
    copy = shutil.copytree(run, folder / f"seed-{seed}")
    stored = json.loads((copy / "run.json").read_text())
    stored["config"]["training"]["seed"] = seed
    stored["config"]["task"]["horizon"] = 900
    (copy / "run.json").write_text(json.dumps(stored))
    rows = read_csv(copy / "evaluations.csv")
    write_csv(copy / "evaluations.csv", [row | scores for row in rows])
    return copy


def test_a_band_stays_within_the_horizon(tmp_path):
    times = [300, 900]
    runs = [seed_of(STORED / "run", tmp_path, at, delivery_time=t) for at, t in enumerate(times)]
    (row,) = learning_curves(runs, "delivery_time", None).rows()
    assert (row["low"], row["mean"], row["high"]) == (0, 600, 900)


@pytest.mark.slow
def test_a_stopped_run_stands_apart_and_is_marked(tiny, tmp_path):
    def stop_early(step, _):
        if step >= 8:
            os.kill(os.getpid(), signal.SIGINT)

    settings = {"steps": 80, "evaluation_interval": 8, "evaluation_episodes": 1}
    runs = [
        train(tiny({"task.horizon": 2}, seed=seed, **settings), tmp_path / str(seed), watcher).run
        for seed, watcher in enumerate([None, None, stop_early])
    ]
    paths = [run.path for run in runs]
    for folders, name in [(paths, "ddpg"), ({"ours": paths}, "ours")]:
        assert [(m.label, m.steps[-1]) for m in learning_curves(folders, None, None).methods] == [
            (f"{name} (2 seeds)", 80),
            (f"{name}, unfinished at step 8 (1 seed)", 8),
        ]
    sweep = load_sweep({"sweep": {"policies": [*map(str, paths)]}})
    assert [job.method.partition(", ")[2] for job in sweep.jobs] == ["", "", "unfinished at step 8"]


@pytest.mark.slow
def test_a_trained_method_goes_by_its_algorithm_and_says_what_it_sees(tiny, tmp_path, capsys):
    settings = tiny({"task.horizon": 2}, algorithm="td3", steps=8).as_dict()
    section = {"policies": ["train", "ddpg"], "episodes": 1}
    grid = {"task.observation": ["centre", "full"]}
    results = run_sweep(
        load_sweep(settings, {"sweep": section | {"grid": grid}}), tmp_path, workers=1
    )
    assert main(["table", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert printed == results.table() + "\n"
    names = [line.split("|")[1].strip() for line in printed.splitlines()[2:]]
    trained = ["td3 (1 seed)", "td3 (1 seed, sees every sheep)"]
    assert names == [*trained, "ddpg (sees summary)", "ddpg"]
    assert all(name in (tmp_path / "report.html").read_text() for name in names)
    # A spreadsheet keeps 15 digits of what it takes for a number.
    assert "2000000000000000" not in (tmp_path / "results.csv").read_text()
    assert read_csv(tmp_path / "results.csv")[0]["seed"] == "2000000000000000"


def made_up(random, seeds, starts):
    """Seeds that differ in skill, on starts that differ in difficulty. See TRUTH."""
    luck = random.normal(size=(seeds, 1)) + random.normal(size=starts)
    luck += random.normal(size=(seeds, starts))
    times = np.minimum(300 * np.exp(0.3 * luck), 900)
    return {"success": (luck < 1) * 1.0, "delivery_time": times, "return": 5 + luck}


# Luck is normal with a variance of 3, and the first is Φ(1/√3).
TRUTH = {"success": 0.718149, "delivery_time": 300, "return": 5}


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_the_intervals_of_a_sweeps_cells_cover_the_truth(seeds):
    section = {"policies": "train", "seeds": [*range(seeds)], "episodes": 20, "metrics": [*TRUTH]}
    sweep, random, covered = load_sweep({"sweep": section}), np.random.default_rng(seeds), []
    for _ in range(300):
        scores = made_up(random, seeds, 20)
        outcomes = {
            job.key: Success({name: table[at] for name, table in scores.items()})
            for at, job in enumerate(sweep.jobs)
        }
        (cell,) = SweepResults(sweep, outcomes, 0).estimates.values()
        covered.append([cell[name]["low"] <= TRUTH[name] <= cell[name]["high"] for name in TRUTH])
    print(seeds, np.mean(covered, axis=0))
    assert np.mean(covered, axis=0).min() >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_the_bands_of_curves_cover_the_mean_over_all_seeds(seeds, tmp_path):
    """Each step is a study of its own. The seeds' skills are skewed, as trained policies' are."""
    random, steps = np.random.default_rng(seeds), 2000
    runs = [seed_of(STORED / "run", tmp_path, seed) for seed in range(seeds)]
    for run in runs:
        scores = {
            "success": random.binomial(2, random.beta(4, 1, steps)) / 2,
            "delivery_time": 900 * random.beta(2, 6, steps),
            "hold_error": random.lognormal(0, 0.5, steps),
        }
        columns = [{name: values[at] for name, values in scores.items()} for at in range(steps)]
        rows = [{"step": at, "cost": 0, **row} for at, row in enumerate(columns)]
        write_csv(run / "evaluations.csv", rows)
    truth = {"success": 0.8, "delivery_time": 225, "hold_error": np.exp(0.125)}
    rows = learning_curves(runs, truth, None).rows()
    covered = [row["low"] <= truth[row["metric"]] <= row["high"] for row in rows]
    print(seeds, np.reshape(covered, (3, steps)).mean(axis=1))
    assert np.reshape(covered, (3, steps)).mean(axis=1).min() >= 0.93
