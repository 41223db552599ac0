"""What simulate, benchmark and plan leave in their folders, also when something goes wrong."""

import shutil
import sys
from pathlib import Path

import pytest

from herding_agents import load_policy
from herding_agents.cli import main
from herding_agents.evaluation.results import load_results
from herding_agents.policies.networks.learned import LearnedPolicy
from herding_agents.tables import read_csv
from herding_env import HerdingEnv
from herding_env.recording.storage import exclusive

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[2] / "fixtures/v1"
SHORT = ["--task.horizon", "2", "--out", "out"]
FAULTY = """
calls = 0

def act(observation):
    global calls
    calls += 1
    if calls > 2 * 3:
        {fault}
    return [0, 0]
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("faulty", None)


def files():
    return {path.name for path in Path("out").glob("[!.]*")}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise TimeoutError", "TimeoutError"),
        ("raise BrokenPipeError", "BrokenPipeError"),
        ("return [float('nan'), 0]", "an action must be finite"),
    ],
)
def test_a_policy_that_fails_is_named_and_costs_no_finished_result(fault, cause, capsys):
    Path("faulty.py").write_text(FAULTY.format(fault=fault))
    assert main(["benchmark", "--policies", "faulty:act", "idle", "--episodes", "4", *SHORT])
    said = capsys.readouterr().err
    assert f"'faulty:act' failed in episode 3 (seed 2000000000000003) at step 1: {cause}" in said
    assert ('faulty.py", line 8' in said) == fault.startswith("raise")
    rows, summary = load_results("out")
    assert [row["policy"] for row in rows] == ["idle"] * 4
    assert [row["episode"] for row in read_csv("out/unfinished.csv")] == ["0", "1", "2"]
    assert summary["failures"][0]["cause"] in Path("out/report.html").read_text().replace(
        "&#39;", "'"
    )


def test_simulate_leaves_nothing_of_an_earlier_run_and_a_failure_costs_nothing():
    assert main(["simulate", "--policy", "idle", "chase", "--dump", *SHORT]) == 0
    Path("out/notes.txt").touch()
    before = files()
    Path("faulty.py").write_text("def act(observation): raise KeyError")
    assert main(["simulate", "--policy", "faulty:act", *SHORT]) == 1
    assert files() == before
    assert main(["simulate", *SHORT]) == 0
    assert files() == {"trajectory.npz", "replay.html", "notes.txt"}


def test_a_folder_of_another_commands_results_is_refused(capsys):
    shutil.copytree(STORED / "sweep", "out")
    before = files()
    assert main(["benchmark", *SHORT]) == 2
    assert "holds results.csv" in capsys.readouterr().err
    assert files() == before


def test_a_plan_in_a_runs_folder_does_not_hide_its_network():
    shutil.copy(STORED / "plan.npz", shutil.copytree(STORED / "run", "out"))
    assert isinstance(load_policy("out", HerdingEnv()), LearnedPolicy)


@pytest.mark.parametrize("command", ["simulate", "benchmark", "plan"])
def test_a_folder_in_use_is_refused(command, capsys):
    Path("out").mkdir()
    with exclusive(Path("out"), "testing"):
        assert main([command, *SHORT]) == 2
    assert "another process" in capsys.readouterr().err
    assert not files()


@pytest.mark.parametrize(
    ("scenario", "first"), [("random", "heuristic"), ("gather", "farthest-first")]
)
def test_a_benchmark_runs_the_tasks_baseline_by_default(scenario, first):
    assert main(["benchmark", "--scenario", scenario, "--episodes", "2", *SHORT]) == 0
    rows, summary = load_results("out")
    assert rows[0]["policy"] == summary["heuristic"] == first
    assert scenario != "random" or rows[-1]["policy"] == "ddpg"
