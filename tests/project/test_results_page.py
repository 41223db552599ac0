import json
import runpy
from pathlib import Path

import pytest

from herding_agents import policy_names, run_benchmark
from herding_env import load_config, scenario_names

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts/results.py"))
STUDY = """
title: A try
benchmarks:
  - {scenario: random, policies: [idle], episodes: 2, settings: {task.horizon: 20}}
  - {scenario: wrong-side, policies: [idle], episodes: 5, settings: {task.horizon: 320}}
commands: [herding validate --groups forces --forces compiled]
ranks: {}
"""


def test_the_page_is_what_the_script_writes_from_every_study():
    assert SCRIPT["page"](ROOT) == (ROOT / "docs/results.md").read_text("utf-8")
    assert {path.stem for path in ROOT.glob("docs/data/*")} == set(SCRIPT["load_studies"](ROOT))


def test_every_shipped_network_has_a_result_and_every_scenario_with_a_dog_a_rank():
    studies = SCRIPT["load_studies"](ROOT)
    trials = [trial for study in studies.values() for trial in study.benchmarks]
    networks = {path.stem for path in ROOT.glob("agents/herding_agents/data/*.npz")}
    assert networks <= {name for trial in trials for name in trial.policies} & set(policy_names())
    lines = json.loads((ROOT / "docs/data/ranking.json").read_bytes())["tables"][2:]
    verdicts = dict([cell.strip() for cell in line.split("|")[1:3]] for line in lines)
    assert {name for name in scenario_names() if load_config(name).dogs.count} <= verdicts.keys()
    assert verdicts["panic"] == "solved"  # By a policy that its study does not list.


@pytest.mark.slow
def test_a_study_is_measured_tabled_and_ranked_by_every_policy(tmp_path, monkeypatch):
    shipped = ["idle", "ddpg-falcon", "chase", "ddpg"]
    monkeypatch.setitem(SCRIPT["main"].__globals__, "policy_names", lambda: shipped)
    monkeypatch.setitem(SCRIPT["main"].__globals__, "FIRST_STARTS", 2)
    (tmp_path / "configs/results").mkdir(parents=True)
    (tmp_path / "configs/results/try.yaml").write_text(STUDY)
    SCRIPT["main"](root=tmp_path, scores=tmp_path / "scores")
    page = " ".join((tmp_path / "docs/results.md").read_text("utf-8").split())
    solved = page.index("| wrong-side, task.horizon 320 | solved | 5 | 3 | 100 % | ddpg | 0 % |")
    assert solved < page.index("| random, task.horizon 20 | open | 2 | 3 | 0 % | idle |")
    direct = run_benchmark(["idle"], {"task.horizon": 20}, 2).table().splitlines()[-1]
    assert " ".join(direct.split()).removeprefix("| idle") in page
    assert "| Sheep's friction | compiled | 0.45 | 0.45 |" in page
    # A policy that goes on in parts scores as it does in one run.
    kept = json.loads((tmp_path / "scores/wrong-side, task.horizon 320/ddpg.json").read_bytes())
    whole = run_benchmark(["ddpg"], {"scenario": "wrong-side", "task.horizon": 320}, 5)
    assert kept["return"] == [row["return"] for row in whole.rows()]
