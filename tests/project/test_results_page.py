import json
import runpy
from pathlib import Path

import pytest

from herding_agents import policy_names, run_benchmark
from herding_agents.policies.registry import POLICIES
from herding_env import load_config, scenario_names

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts/results.py"))
STUDY = """
title: A try
benchmarks:
  - {scenario: random, policies: [idle], episodes: 2, settings: {task.horizon: 20}}
commands: [herding validate --groups forces --forces compiled]
matrix: {starts: 3, fewer: {chase: 1}}
"""


def test_the_page_is_what_the_script_writes_from_every_study():
    assert SCRIPT["page"](ROOT) == (ROOT / "docs/results.md").read_text("utf-8")
    assert {path.stem for path in ROOT.glob("docs/data/*")} == set(SCRIPT["load_studies"](ROOT))


def test_the_readmes_figures_are_those_of_the_studies():
    written = runpy.run_path(str(ROOT / "scripts/headlines.py"))["readme"]()
    assert written == (ROOT / "README.md").read_text("utf-8")


def test_every_shipped_network_has_a_result_and_every_scenario_with_a_dog_a_row():
    studies = SCRIPT["load_studies"](ROOT)
    trials = [trial for study in studies.values() for trial in study.benchmarks]
    networks = {path.stem for path in ROOT.glob("agents/herding_agents/data/*.npz")}
    assert networks <= {name for trial in trials for name in trial.policies} & set(policy_names())
    header, _, *lines = json.loads((ROOT / "docs/data/matrix.json").read_bytes())["tables"]
    columns = [cell.split()[0].partition(":")[0] for cell in header.strip("|").split("|")]
    rows = {line.split()[1]: line for line in lines}
    rules = {name for name, kind in POLICIES.items() if isinstance(kind, type)}
    assert set(columns[1:]) == networks | rules - POLICIES.records.keys()
    assert rows.keys() == {name for name in scenario_names() if load_config(name).dogs.count}
    assert "10/10" in rows["panic"]  # By a policy that its study does not list.


@pytest.mark.slow
def test_a_study_is_measured_and_tabled_with_every_policy(tmp_path, monkeypatch):
    shipped = ["idle", "ddpg-falcon", "chase", "ddpg"]
    monkeypatch.setitem(SCRIPT["main"].__globals__, "policy_names", lambda: shipped)
    monkeypatch.setitem(SCRIPT["main"].__globals__, "scenario_names", lambda: ["random", "netlogo"])
    (tmp_path / "configs/results").mkdir(parents=True)
    (tmp_path / "configs/results/try.yaml").write_text(STUDY)
    SCRIPT["main"](root=tmp_path, scores=tmp_path / "scores")
    page = " ".join((tmp_path / "docs/results.md").read_text("utf-8").split())
    assert "| Scenario | idle | ddpg-falcon | chase | ddpg |" in page
    assert page.endswith("| random | 0/3 | | 0/1 | 3/3 |")
    direct = run_benchmark(["idle"], {"task.horizon": 20}, 2).table().splitlines()[-1]
    assert " ".join(direct.split()).removeprefix("| idle") in page
    assert "| Sheep's friction | compiled | 0.45 | 0.45 |" in page
    # A policy that goes on in parts scores as it does in one run.
    case = SCRIPT["Trial"](scenario="wrong-side", settings={"task.horizon": 20})
    entry = SCRIPT["Entry"](case, "ddpg", tmp_path / "scores")
    whole = run_benchmark(["ddpg"], entry.config, 5)
    assert len(entry.scores(2)["return"]) == 2
    assert entry.scores(5)["return"] == [row["return"] for row in whole.rows()]
