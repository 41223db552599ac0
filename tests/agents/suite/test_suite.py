"""The suite, in real processes."""

import json
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import binomtest

from herding_agents import run_suite, simulate, wrapped
from herding_agents.cli import main
from herding_agents.suite import levels
from herding_agents.tables import read_csv
from herding_env import InputError, load_config
from pages import chromium, fits_its_window, visit

pytestmark = pytest.mark.slow

FEW = {"families": ["shed", "search"], "levels": 3, "validation": True, "workers": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("suite") / "out"
    return run_suite(["reflex", "witness:tries=6", "ddpg"], out, **FEW), out


def test_a_row_is_the_episode_of_its_level_run_alone(finished):
    rows = [row for row in finished[0].rows() if row["policy"] == "reflex"]
    assert [row["difficulty"] for row in rows] == [0, 0.5, 1] * 2
    assert {row["success"] for row in rows} == {0, 1}
    for row in rows:
        config = load_config(f"suite-{row['family']}", {"task.difficulty": row["difficulty"]})
        info = simulate("reflex", config, row["seed"]).info
        assert row["success"] == info["is_success"][-1]
        assert row["return"] == pytest.approx(info["reward"][1:].sum())


def test_the_mean_is_that_of_the_rows_with_clopper_and_pearsons_interval(finished):
    rows = read_csv(finished[1] / "results.csv")
    solved = [int(row["success"]) for row in rows if row["policy"] == "reflex"]
    score = json.loads((finished[1] / "suite.json").read_bytes())["methods"][0]["score"]
    expected = sum(solved) / 6, *binomtest(sum(solved), 6).proportion_ci()
    assert (score["value"], score["low"], score["high"]) == pytest.approx(expected)
    assert {row["suite_version"] for row in rows} == {"1"}


def test_a_policy_that_cannot_run_a_family_gets_the_reason_and_no_score(finished):
    ddpg = finished[0].summary["methods"][2]
    assert ddpg["score"] is None
    assert "dogs.count 1, and this env has 2" in ddpg["families"]["shed"]["reason"]
    assert {row["family"] for row in finished[0].rows() if row["policy"] == "ddpg"} == {"search"}
    assert not finished[0].failures


def test_a_privileged_policy_is_marked_in_every_file(finished, capsys):
    _, out = finished
    marks = {row["policy"]: row["privileged"] for row in read_csv(out / "results.csv")}
    assert marks == {"reflex": "0", "witness:tries=6": "1", "ddpg": "1"}
    assert main(["table", str(out)]) == 0
    for text in capsys.readouterr().out, (out / "table.tex").read_text():
        assert text.count("(privileged)") == 2
        assert "Mean" in text
        assert "Score" not in text


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_has_scores_charts_and_replays(finished, width):
    with chromium() as browser, visit(browser, finished[1] / "report.html", width) as page:
        expect(page.locator("#score td").last).to_have_text("none")
        expect(page.locator(".reason")).to_contain_text("ddpg has no result for shed")
        expect(page.locator("[data-chart] svg")).to_have_count(2)
        page.locator("details.family summary").last.click()
        shed = page.locator("details.family").last
        expect(shed.locator("figcaption").nth(0)).to_contain_text("Easiest failure")
        expect(shed.locator("figcaption").nth(1)).to_contain_text("Hardest success")
        expect(shed.locator("figcaption").last).to_contain_text("witness:tries=6 (privileged)")
        assert fits_its_window(page)


def test_two_workers_and_a_resumed_run_give_the_rows_of_one(finished, tmp_path):
    def interrupt(episodes):
        if episodes:
            raise KeyboardInterrupt

    expected = [row for row in finished[0].rows() if row["policy"] == "reflex"]
    with pytest.raises(KeyboardInterrupt):
        run_suite(["reflex"], tmp_path, **FEW | {"workers": 2}, progress=interrupt)
    told = []
    assert run_suite(["reflex"], tmp_path, **FEW, progress=told.append).rows() == expected
    assert told == [3, 3]
    assert len(list(tmp_path.glob("jobs/*"))) == 2


def test_another_version_reuses_no_result(tmp_path, monkeypatch):
    one = FEW | {"families": "shed", "levels": 1}
    run_suite(["idle"], tmp_path, **one)
    monkeypatch.setattr(levels, "VERSION", 2)
    told = []
    run_suite(["idle"], tmp_path, **one, progress=told.append)
    assert told == [0, 1]
    assert [row["suite_version"] for row in read_csv(tmp_path / "results.csv")] == ["2"]


def test_functions_wrapped_policies_and_objects_that_cannot_be_pickled_all_run():
    from gymnasium.wrappers.vector import TransformAction

    lock = threading.Lock()

    def locked(observation):
        with lock:
            return np.array([0.5, 0, 0.5, 0])

    policies = {
        "named": "constant:x=0.5",
        "function": lambda observation: np.array([0.5, 0, 0.5, 0]),
        "wrapped": wrapped("constant:x=1", lambda env: TransformAction(env, lambda a: a / 2)),
        "locked": locked,
    }
    rows = run_suite(policies, **FEW | {"families": "shed", "levels": 1}).rows()
    assert [row["method"] for row in rows] == list(policies)
    assert [row["effort"] for row in rows] == pytest.approx([2 * 60**2 * 212] * 4)


def test_a_policy_that_raises_is_reported_and_the_others_finish(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("broken_dog.py").write_text("def act(observation):\n    return 1 / 0\n")
    command = "suite --policies broken_dog.py:act idle --families shed --levels 1 --workers 1"
    assert main(command.split()) == 1
    assert "ZeroDivisionError" in capsys.readouterr().out
    assert [row["policy"] for row in read_csv("out/suite/results.csv")] == ["idle"]


def test_seeds_of_one_recipe_are_pooled(tiny, tmp_path):
    from herding_agents.training.trainer import train

    runs = [train(tiny(steps=8, seed=seed), tmp_path / f"run-{seed}").run.path for seed in (0, 1)]
    results = run_suite(runs, **FEW | {"families": "search", "levels": 1})
    [method] = results.summary["methods"]
    assert method["name"].endswith("run (2 seeds)")
    assert len(results.rows()) == 2


def test_the_manuals_ppo_trains_on_a_family_and_is_scored_on_it(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/suite.md").read_text("utf-8")
    code, command = re.search(r"```py\n(.*?)```\n\n```sh\nherding (.*?)```", page, re.S).groups()
    monkeypatch.chdir(tmp_path)
    exec(code.replace("200_000", "1").replace("n_steps=64", "n_steps=16"), {})
    assert main([*command.split(), "--levels", "1", "--workers", "1"]) == 0
    rows = read_csv("out/suite/results.csv")
    assert [(row["policy"], row["privileged"]) for row in rows][1:] == [("sb3:clutter.zip", "0")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"families": ["mase"]}, "maze"),
        ({"families": []}, "at least one family"),
        ({"levels": 0}, "from 1 to 10,000"),
        ({"levels": 10_001}, "from 1 to 10,000"),
        ({"seed": -1}, "a seed must be"),
        ({"seed": 1, "validation": True}, "one or the other"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, message, tmp_path):
    with pytest.raises((InputError, ValueError), match=message):
        run_suite(["reflex"], tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()
