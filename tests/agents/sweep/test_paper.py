"""The recipe of docs/paper.md in miniature, and its tables and curves against the stored files."""

import contextlib
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from herding_agents import register_metric, run_benchmark
from herding_agents.cli import main
from herding_agents.evaluation.intervals import seeds_interval
from herding_agents.evaluation.naming import names_by_difference
from herding_agents.evaluation.results import save_results
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.seeds import validation_seeds
from herding_agents.sweep import SweepResults, learning_curves, load_sweep
from herding_agents.sweep.running.jobs import Success
from herding_agents.tables import read_csv, write_csv
from herding_env.plugins import REGISTRIES

ROOT = Path(__file__).parents[3]
MINIATURE = (
    "--training.steps 40 --training.envs 4 --training.warm_up 20 --training.batch_size 8 "
    "--training.buffer_size 100 --training.network 4 4 --training.evaluation_interval 1000 "
    "--training.evaluation_episodes 2 --task.horizon 5 --sweep.episodes 2 --flock.size 3 "
    "--sweep.seeds 0 1 2 --workers 1 --figures pdf"
)
T_OF_THREE_SEEDS = 4.302653  # Student's t for 2 degrees of freedom, two-sided, at 95 %.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("paper")
    shutil.copytree(ROOT / "configs", home / "configs")
    recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs/paper.md").read_text("utf-8"), re.S)[1]
    with contextlib.chdir(home), contextlib.redirect_stdout(io.StringIO()):
        for line in recipe.splitlines():
            flags = MINIATURE if line.startswith("herding sweep") else ""
            assert main(shlex.split(f"{line} {flags}")[1:]) == 0
    return home / "out/paper"


def runs_of(folder, algorithm):
    rows = [row for row in read_csv(folder / "results.csv") if row["run"]]
    return sorted({folder / row["run"] for row in rows if row["training.algorithm"] == algorithm})


def unpadded(text):
    return " ".join(text.split())


def assert_has_only_truetype(path):
    assert b"/FontFile2" in path.read_bytes()
    assert b"/Type3" not in path.read_bytes()


@pytest.mark.slow
def test_the_recipe_gives_a_latex_table_and_a_pdf(folder):
    lines = (folder / "table.tex").read_text().splitlines()
    assert lines[0] == r"\begin{tabular}{lrrr}"
    split = ([cell.strip() for cell in line.split(" & ")] for line in lines[4:-2])
    cells = {name: scores for name, *scores in split}
    assert list(cells) == ["ddpg (3 seeds)", "td3 (3 seeds)", "heuristic"]
    rows = [row for row in read_csv(folder / "results.csv") if row["training.algorithm"] == "td3"]
    errors = [float(row["hold_error"]) for row in rows if row["policy"] == "train"]
    assert cells["td3 (3 seeds)"][2].startswith(f"{np.mean(errors):.0f} (")
    assert_has_only_truetype(folder / "curves.pdf")
    assert_has_only_truetype(folder / "hold_error.pdf")


@pytest.mark.slow
def test_a_curve_is_the_mean_of_its_seeds_in_their_interval(folder):
    (folder / "runs/of-an-earlier-grid").mkdir()
    curves = learning_curves(folder, ["return"])
    (axes,) = curves.figure().axes
    *lines, level = axes.lines
    assert [line.get_label() for line in lines] == ["ddpg (3 seeds)", "td3 (3 seeds)"]
    for name, line in zip(("ddpg", "td3"), lines, strict=True):
        tables = [read_csv(run / "evaluations.csv") for run in runs_of(folder, name)]
        scores = np.array([[float(row["return"]) for row in table] for table in tables])
        assert line.get_xdata().tolist() == [0, 40]
        assert line.get_ydata() == pytest.approx(scores.mean(axis=0))
        widths = [row["high"] - row["mean"] for row in curves.rows() if row["method"] == name]
        # Student's margin grows up to threefold, towards a long tail.
        growth = widths / (T_OF_THREE_SEEDS * scores.std(axis=0, ddof=1) / 3**0.5)
        assert ((growth > 1) & (growth < 3.001)).all()
        assert seeds_interval(scores.T)[1] == pytest.approx(scores.mean(axis=0) + widths)
        assert min(widths) > 0
    rule = roll_out("heuristic", {"task.horizon": 5, "flock.size": 3}, validation_seeds(2))
    assert level.get_ydata() == pytest.approx([rule.returns.mean()] * 2)


@pytest.mark.slow
def test_run_folders_are_named_by_what_differs_or_by_the_user(folder, tmp_path, capsys):
    runs = [shutil.copytree(run, tmp_path / run.name) for run in runs_of(folder, "ddpg")]
    for run in runs[:2]:
        stored = json.loads((run / "run.json").read_text())
        stored["config"]["training"]["discount"] = 0.5
        stored["config"]["flock"]["size"] = 4
        (run / "run.json").write_text(json.dumps(stored))
    write_csv(runs[0] / "evaluations.csv", read_csv(runs[0] / "evaluations.csv")[:1])
    curves = learning_curves([*runs, runs[0]], "hold_error")
    assert [(own.label, own.steps[-1]) for own in curves.methods] == [
        ("ddpg, flock.size 4 (2 seeds)", 0),
        ("ddpg, flock.size 3 (1 seed)", 40),
    ]
    assert len(curves.figure().axes[0].lines) == 4  # Each env has its own line for the heuristic.
    named = [f"$\\x γ=1={runs[2]}", f"b={runs[0]}", f"b={runs[1]}"]
    out = ["--out", str(tmp_path / "c.csv"), str(tmp_path / "c.svg")]
    assert main(["curves", *named, "--reference", "none", *out]) == 0
    rows = read_csv(tmp_path / "c.csv")
    assert {(row["method"], row["seeds"], row["reference"]) for row in rows} == {
        ("$\\x γ=1", "1", ""),
        ("b", "2", ""),
    }
    for arguments, cause in [
        ([runs[2], folder], "one seed of one method"),
        ([runs[2], f"b={runs[0]}"], "every folder as NAME=FOLDER"),
        ([runs[2], "--metrics", "sucess"], "'success'"),
        ([tmp_path], "not a training run"),
        ([ROOT / "tests/fixtures/v1/sweep"], "trained nothing"),
        ([runs[2], "--out", "c.doc"], "must end in"),
    ]:
        assert main(["curves", *map(str, arguments)]) == 2
        assert cause in capsys.readouterr().err


def test_runs_of_other_code_are_not_pooled_and_a_wrapper_has_no_reference(tmp_path):
    runs = [shutil.copytree(ROOT / "tests/fixtures/v1/run", tmp_path / name) for name in "ab"]
    for run in runs:
        record = {"kind": "wrapper", "name": "clip", "source": "mine.py", "digest": run.name * 16}
        stored = json.loads((run / "run.json").read_text()) | {"plugins": [record]}
        (run / "run.json").write_text(json.dumps(stored))
    assert [(own.name, own.reference) for own in learning_curves(runs).methods] == [
        ("ddpg, wrapper clip version 1", None),
        ("ddpg, wrapper clip version 2", None),
    ]


def test_a_name_has_only_the_keys_that_it_needs_and_the_axes_first():
    recipes = [
        {"training.algorithm": name, "derived": 2 * rate, "training.rate": rate, "size": size}
        for name, rate, size in [("ppo", 3.0, 5), ("td3", 1.0, 5), ("td3", 2.0, 5), ("td3", 2.0, 6)]
    ]
    assert names_by_difference(recipes, ["training.rate"]) == [
        "ppo",
        "td3, rate 1",
        "td3, rate 2, size 5",
        "td3, rate 2, size 6",
    ]


def test_a_policy_has_one_row_for_an_axis_that_it_does_not_use():
    grid = {"policy.gain": [1, 2], "flock.normalised": [True]}
    section = {"grid": grid, "policies": ["heuristic", "idle"], "episodes": 1, "metrics": "effort"}
    sweep = load_sweep({"sweep": section})
    efforts = {job.key: np.array([job.settings.get("gain", 0)]) for job in sweep.jobs}
    results = SweepResults(sweep, {key: Success({"effort": e}) for key, e in efforts.items()}, 0)
    assert [*map(unpadded, results.table().splitlines()[2:])] == [
        "| heuristic | 1 | true | 1 (0 to ∞) |",
        "| heuristic | 2 | true | 2 (0 to ∞) |",
        "| idle | any | true | 0 (0 to ∞) |",
    ]
    assert "<td>idle </td>" in unpadded(results._repr_html_())
    assert len(repr(results)) < 80


def test_a_stored_benchmark_gives_its_table_without_the_users_code(tmp_path, capsys):
    register_metric(name="clock", label="γ <clock>", better="lower")(lambda step: step.state.time)
    result = run_benchmark({"my_dog": "idle"}, {"task.horizon": 3}, 2)
    save_results(result, tmp_path)
    del REGISTRIES["metric"]["clock"], REGISTRIES["metric"].records["clock"]
    assert main(["table", str(tmp_path), "--style", "latex"]) == 0
    assert (printed := capsys.readouterr().out) == result.table("latex") + "\n"
    assert r"\ensuremath{\gamma} \ensuremath{<}clock\ensuremath{>} {\textdownarrow}" in printed
    assert "γ &lt;clock&gt;" in result._repr_html_()
    assert main(["table", str(tmp_path / "elsewhere")]) == 2


def test_what_the_first_release_stored_gives_tables_and_curves(capsys):
    stored = ROOT / "tests/fixtures/v1"
    assert main(["table", str(stored / "sweep"), "--metrics", "Hold_error"]) == 0
    assert "| heuristic | 4 | 202 (134 to 317) |" in unpadded(capsys.readouterr().out)
    assert main(["table", str(stored / "results")]) == 0
    assert "| heuristic | 0 % (0 to 84.2) | 10 (0 to 10) |" in unpadded(capsys.readouterr().out)
    (row,) = learning_curves(stored / "run", "hold_error").rows()
    assert (row["step"], row["mean"]) == (80, pytest.approx(234.20315))
