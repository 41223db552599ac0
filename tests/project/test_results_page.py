import json
import runpy
from pathlib import Path

import pytest

from herding_agents import policy_names, run_benchmark

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts/results.py"))
STUDY = """
title: A try
benchmarks:
  - {scenario: random, policies: [idle], episodes: 2, settings: {task.horizon: 20}}
  - {scenario: wrong-side, policies: [idle, ddpg], episodes: 2, settings: {task.horizon: 320}}
commands: [herding validate --groups forces --forces compiled]
"""


def test_the_page_is_what_the_script_writes_from_every_study():
    assert SCRIPT["page"](ROOT) == (ROOT / "docs/results.md").read_text("utf-8")
    assert {path.stem for path in ROOT.glob("docs/data/*")} == set(SCRIPT["load_studies"](ROOT))


def test_every_shipped_network_has_a_result():
    stored = [json.loads(path.read_bytes()) for path in ROOT.glob("docs/data/*")]
    measured = {policy for found in stored for _, policy, *_ in found["standings"]}
    networks = {path.stem for path in ROOT.glob("agents/herding_agents/data/*.npz")}
    assert networks <= measured & set(policy_names())


@pytest.mark.slow
def test_a_study_is_measured_tabled_and_ranked(tmp_path):
    (tmp_path / "configs/results").mkdir(parents=True)
    (tmp_path / "configs/results/try.yaml").write_text(STUDY)
    SCRIPT["main"](root=tmp_path)
    page = (tmp_path / "docs/results.md").read_text("utf-8")
    solved = page.index("| wrong-side, task.horizon 320 | solved | 100 % | ddpg | 0 % | idle |")
    assert solved < page.index("| random, task.horizon 20 | open | 0 % | idle |")
    direct = run_benchmark(["idle"], {"task.horizon": 20}, 2).table().splitlines()[-1]
    assert direct.removeprefix("| idle") in page
    assert "| Sheep's friction | compiled | 0.45 | 0.45 |" in page
