"""How a benchmark names and pools its policies, and lays out their scores."""

import json

import numpy as np
import pytest

from herding_agents import Policy, register_metric, run_benchmark
from herding_agents.tables import table_text
from herding_agents.terminal import print_table
from herding_env import Config, InputError

SHORT = {"task.horizon": 4}


@pytest.fixture
def run():
    """Makes a policy that says that it was trained."""

    def make(folder, seed, digest="aaaa", **training):
        class Trained(Policy):
            name, training_seed = folder, seed
            recipe = json.dumps({"flock": {"size": 30}, "training": training})
            plugins = ({"kind": "reward term", "name": "stress", "source": "", "digest": digest},)

            def act(self, observations):
                return np.zeros((len(observations), 2))

        return Trained

    return make


def names(policies):
    return [method.name for method in run_benchmark(policies, SHORT, 1).methods]


def test_methods_from_one_folder_are_named_by_what_differs(run):
    kinds = ["ddpg", "td3"] * 2
    runs = [run(f"runs/{at}", at, algorithm=kind, steps=9) for at, kind in enumerate(kinds)]
    assert names(runs) == ["runs (algorithm ddpg, 2 seeds)", "runs (algorithm td3, 2 seeds)"]


def test_runs_that_differ_in_a_plug_in_are_never_pooled(run):
    runs = [run(f"runs/{at}", at, digest) for at, digest in enumerate("aabb")]
    assert names(runs) == [f"runs (reward term stress {digest}, 2 seeds)" for digest in "ab"]
    with pytest.raises(InputError, match="differ in reward term stress"):
        names({"ours": runs})


def test_a_label_pools_only_different_seeds_of_one_recipe(run):
    with pytest.raises(InputError, match=r"they differ in training\.algorithm"):
        names({"ours": [run("a", 0, algorithm="ddpg"), run("b", 1, algorithm="td3")]})
    with pytest.raises(InputError, match="they have the same seed"):
        names({"ours": [run("best", 0), run("last", 0)]})


def test_a_baseline_is_one_policy_and_never_stands_for_its_fellow_seeds(run):
    runs = [run(f"runs/{seed}", seed) for seed in range(3)]
    summary = run_benchmark(runs, SHORT, 1, baseline="runs/1").summary
    assert [method["name"] for method in summary["methods"]] == ["runs (2 seeds)", "runs/1"]
    assert summary["heuristic"] == "runs/1"
    with pytest.raises(InputError, match="exactly one"):
        run_benchmark({"ours": runs}, SHORT, 1, baseline="ours")


def test_labels_name_the_methods_and_the_heuristic_is_still_the_baseline(run):
    result = run_benchmark({"ours": [run("a", 0), run("b", 1)], "rule": "heuristic"}, SHORT, 2)
    ours, rule = result.summary["methods"]
    assert (ours["name"], rule["name"], "minus_heuristic" in ours) == ("ours", "rule", True)
    assert [row["method"] for row in result.rows()] == ["ours"] * 4 + ["rule"] * 2


def test_nameless_functions_are_told_apart():
    assert names([lambda _: [0, 0], lambda _: [1, 0]]) == ["lambda", "lambda 2"]


def test_a_config_may_come_in_any_form(tmp_path):
    (tmp_path / "my-field.yaml").write_text("scenario: slow-dog\ntask: {horizon: 4}")
    forms = [tmp_path / "my-field.yaml", {"scenario": "slow-dog", **SHORT}]
    for config in [*forms, Config(scenario="slow-dog", task={"horizon": 4})]:
        assert run_benchmark(["chase"], config, 1).rows()[0]["effort"] == pytest.approx(4 * 25**2)


def test_the_table_has_the_scores_of_the_rows():
    register_metric(name="late", label="Late", statistic="share", better="lower")(
        lambda step: step.state.time > 3
    )
    result = run_benchmark({"a|b": "constant:x=0.01"}, SHORT, 4)
    assert result.table(metrics=["success", "effort", "late"]).splitlines() == [
        "| Policy   |       Success ↑ |            Effort ↓ |             Late ↓ |",
        "|:---------|----------------:|--------------------:|-------------------:|",
        r"| a\|b     | 0 % (0 to 60.2) | 5.76 (5.76 to 5.76) | 25 % (9.9 to 70.2) |",
    ]
    latex = " ".join(result.table("latex").split())
    assert r"\midrule a\textbar{}b & 0 \% (0 to 60.2) & 4 (0 to 4) &" in latex
    with pytest.raises(ValueError, match="latex"):
        result.table("latx")


def test_a_label_stays_text_in_latex():
    line = table_text(["", ""], [[r"[x]_1 & 5% \input{a} --$#", "-2e-3"]], "latex").splitlines()[4]
    name, number = map(str.strip, line.split(" & "))
    assert name == r"{}[x]\_1 \& 5\% {\textbackslash}input\{a\} -{}-\$\#"
    assert number == r"\ensuremath{-}2e-3 \\"


def test_a_wide_table_breaks_no_number_in_a_narrow_terminal(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "50")
    cells = [f"{at}.11e5 to {at}.99e5" for at in range(5)]
    print_table("Scores", ["Policy", *"abcde"], [["collect-and-drive", *cells]])
    shown = capsys.readouterr().out
    assert all(cell in shown for cell in cells)
    assert shown.count("collect-and-drive") > 1
