"""A benchmark's files: those of earlier formats, and those that a spreadsheet has saved."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from herding_agents import run_benchmark
from herding_agents.cli import main
from herding_agents.evaluation.results import load_results, save_results
from herding_env import FormatError, Trajectory

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(params=["v1", "v2"])
def stored(request, tmp_path):
    return Path(shutil.copytree(FIXTURES / request.param / "results", tmp_path / "results"))


def save_as_a_spreadsheet_does(path, separator=",", point="."):
    """Whatever looks like a number keeps 15 digits, and the rows are sorted anew."""

    def saved(cell):
        is_number = re.fullmatch(r"-?[\d.]+(e-?\d+)?", cell)
        return f"{float(cell):.15G}".replace(".", point) if is_number else cell

    head, *rows = csv.reader(path.read_text().splitlines())
    rows = [[*map(saved, row)] for row in reversed(rows)]
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=separator).writerows([head, *rows, [""] * len(head)])
    return [dict(zip(head, row, strict=True)) for row in rows]


def test_the_table_of_an_earlier_format_has_intervals_made_anew(stored, capsys):
    assert main(["table", str(stored), "--metrics", "success", "delivery_time"]) == 0
    # No success in two starts allows 1 − √0.025, and two times cannot place a median.
    assert "0 % (0 to 84.2) | 10 (0 to 10) |" in " ".join(capsys.readouterr().out.split())
    heuristic, run = load_results(stored)[1]["methods"]
    assert run["minus_heuristic"]["success"]["high"] == pytest.approx(1 - 0.025**0.5)
    assert "minus_heuristic" not in heuristic


def test_the_seeds_of_an_earlier_format_get_at_least_students_interval(stored):
    summary = json.loads((stored / "summary.json").read_text())
    summary["methods"] = [summary["methods"][0] | {"policies": ["heuristic", "run"]}]
    (stored / "summary.json").write_text(json.dumps(summary))
    text = (stored / "results.csv").read_text()
    (stored / "results.csv").write_text(text.replace("run,run,", "run,heuristic,"))
    rows, summary = load_results(stored)
    means = np.reshape([row["effort"] for row in rows], (2, 2)).mean(axis=1)
    found = summary["methods"][0]["metrics"]["effort"]
    assert (found["low"], found["value"]) == pytest.approx((0, means.mean()))
    assert found["high"] >= stats.ttest_1samp(means, 0).confidence_interval().high


@pytest.mark.parametrize("dialect", [(",", "."), (";", ","), ("\t", ".")])
def test_earlier_results_open_after_a_spreadsheet_has_rounded_their_seeds(stored, dialect):
    rows, summary = load_results(stored)
    save_as_a_spreadsheet_does(stored / "results.csv", *dialect)
    again, summary_again = load_results(stored)
    assert [row["seed"] for row in again] == [2 * 10**15 + 1, 2 * 10**15] * 2
    assert again[::-1] == [pytest.approx(row) for row in rows]
    effort = summary["methods"][1]["metrics"]["effort"]
    assert summary_again["methods"][1]["metrics"]["effort"] == pytest.approx(effort)


def test_intervals_are_not_made_from_part_of_the_rows(stored):
    lines = (stored / "results.csv").read_text().splitlines()
    (stored / "results.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(FormatError, match=r"results\.csv is damaged: it has no \('run', 1\)"):
        load_results(stored)


@pytest.mark.slow
def test_a_start_is_replayed_from_its_row_after_a_spreadsheet_has_saved_it(tmp_path):
    save_results(run_benchmark(["chase"], {"task.horizon": 1}, 4), tmp_path)
    row = save_as_a_spreadsheet_does(tmp_path / "results.csv")[0]
    flags = ["--policy", "chase", "--task.horizon", "1", "--out", str(tmp_path / "again")]
    assert main(["simulate", "--seed", row["seed"], *flags]) == 0
    [file] = (tmp_path / "again").rglob("*.npz")
    distance = Trajectory.load(file).measures["distance"][-1]
    assert distance == pytest.approx(float(row["hold_error"]))


def test_an_end_that_one_start_cannot_place_is_infinite_in_strict_json(tmp_path):
    benchmark = run_benchmark({"Infinity": "idle"}, {"task.horizon": 1}, 1)
    save_results(benchmark, tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["methods"] == benchmark.summary["methods"]
    assert "(-∞ to ∞)" in benchmark.table(metrics=["return"])
