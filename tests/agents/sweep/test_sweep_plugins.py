"""Users' code in sweeps: it reaches the workers, is never stale there, and decides a job's key."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from herding_agents import register_policy, run_benchmark
from herding_agents.sweep import load_sweep, run_sweep
from herding_agents.sweep.jobs import run_job
from herding_agents.sweep.keys import counted_config
from herding_agents.tables import read_csv
from herding_agents.training.config import TrainingConfig
from herding_env import import_plugins, load_config

STORED = Path(__file__).parents[2] / "fixtures/v1"
MINE = """
import numpy as np
from herding_agents import register_metric
from herding_env import register_reward
from my_tools import numbers

@register_reward
def bonus(step):
    return np.full(len(step.actions), numbers.BONUS)

@register_metric(over_time="last")
def clock(step):
    return step.state.time

calls = 0

def act(observation):
    global calls
    calls += 1
    return [numbers.PUSH * (calls == 1), 0]
"""
SCRIPT = """
from herding_agents import register_policy
from herding_agents.sweep import load_sweep, run_sweep
from herding_env.flocks import FlockModel, add, kernel, register_model

@kernel
def blow(herd, flock, dogs):
    for sheep in range(flock.size):
        add(herd.sheep_forces, sheep, complex(flock.wind, 0))

@register_model
class Windy(FlockModel):
    model: str = "windy"
    wind: float = 0.0
    forces = staticmethod(blow)

@register_policy
def east(observation):
    return [PUSH, 0]

section = {"policies": ["east", "idle"], "episodes": 1, "metrics": "effort"}
for PUSH in (1, 0.5):
    sweep = load_sweep({"flock.model": "windy", "task.horizon": 2, "sweep": section})
    results = run_sweep(sweep, "out", workers=1)
    print(results.failures, results.reused, *[row["effort"] for row in results.rows()[:1]])
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("mine", "my_tools", "my_tools.numbers"):
        sys.modules.pop(name, None)


def write_plugins(push=1.0, bonus=2.0):
    Path("my_tools").mkdir(exist_ok=True)
    Path("my_tools/numbers.py").write_text(f"PUSH, BONUS = {push}, {bonus}")
    Path("mine.py").write_text(MINE)
    Path("field.yaml").write_text("task: {horizon: 3}\nreward: {bonus: 1}")
    import_plugins("mine.py")
    section = {"policies": "mine:act", "episodes": 1, "metrics": ["clock", "reward_bonus"]}
    return load_sweep({"sweep": {**section, "grid": {"scenario": "field.yaml"}}})


def test_a_job_runs_the_code_of_its_key_with_no_file_and_no_memory_of_the_last():
    jobs = [write_plugins(*numbers).jobs[0] for numbers in [(1.0, 2.0), (0.5, 4.0), (1.0, 2.0)]]
    assert jobs[0].key == jobs[2].key != jobs[1].key
    shutil.rmtree("my_tools")
    for name in ("mine.py", "field.yaml"):
        Path(name).unlink()
    scores = [run_job(job).scores for job in jobs]
    assert [own["effort"][0] for own in scores] == [120**2, 60**2, 120**2]
    assert [own["reward_bonus"][0] for own in scores] == [6, 12, 6]


@pytest.mark.slow
def test_plug_ins_and_a_scenario_file_reach_the_pool():
    results = run_sweep(write_plugins(), "out", workers=1)
    [row] = read_csv("out/results.csv")
    assert (row["scenario"], row["clock"], row["reward_bonus"]) == ("field.yaml", "3.0", "6.0")
    assert {own["name"] for own in results.sweep.plugins} == {"bonus", "clock", "mine:act"}
    assert {path.name for path in Path("out").glob("*.png")} == {"clock.png", "reward_bonus.png"}


@pytest.mark.slow
def test_a_training_job_learns_with_the_plug_ins_and_its_run_records_them(tiny):
    write_plugins()
    settings = tiny({"reward.bonus": 1}, steps=200).as_dict()
    sweep = load_sweep(settings, {"sweep": {"policies": "train", "episodes": 1}})
    [job], digest = sweep.jobs, sweep.plugins[0]["digest"]
    Path("mine.py").unlink()
    result = run_job(job)
    assert result.scores["clock"].tolist() == [20]
    assert result.scores["return"] > 20
    assert digest.encode() in result.run_files["run.json"]


@pytest.mark.slow
def test_a_script_with_no_main_guard_sweeps_the_model_and_the_policy_that_it_defines():
    Path("study.py").write_text(SCRIPT)
    said = subprocess.check_output([sys.executable, "study.py"], text=True, timeout=300)
    assert said.splitlines() == ["[] 0 28800.0", "[] 1 7200.0"]


def test_a_policy_that_is_made_on_the_spot_travels_with_its_values():
    def job(push):
        register_policy(lambda observation: [push, 0], name="east")
        return load_sweep({"task.horizon": 1, "sweep": {"policies": "east", "episodes": 1}}).jobs[0]

    weak, strong = job(0.5), job(1)
    assert weak.key != strong.key
    assert run_job(weak).scores["effort"].tolist() == [60**2]


@pytest.mark.parametrize(
    ("scenario", "policy", "released", "is_kept"),
    [
        ("random", "train", "ba0dada1b8c8098e", True),
        ("random", "ddpg", "174ce4c35561e838", True),
        ("random", "mpc", "d2d5a3b1ca4851aa", True),
        ("random", "mine:Dog", "beb9910b48c731ba", True),
        ("boid-sheep", "tuned:gain=3", "04a9b065125b0eb8", True),
        ("netlogo-hawk", "chase", "ef1948dab03b4be9", True),
        ("cucker-smale-dog", "constant", "96d1f4872b1a6922", True),
        ("driver-evader", "switching", "cc85c04c8548fc25", True),
        ("obstacles", "pathfinder", "81245dfd58307970", True),
        ("pen", "pathfinder", "c30ccf457e3dd476", False),
        ("random", "random", "c2a5e50e46004eca", False),
        ("random", "mine:act", "fa54e98a77036ed8", False),
    ],
)
def test_a_job_keeps_its_released_key_unless_its_scores_were_wrong(
    scenario, policy, released, is_kept
):
    Path("mine.py").write_text(
        "from herding_agents import Policy\nclass Dog(Policy): pass\ndef act(observation): pass\n"
    )
    [job] = load_sweep({"scenario": scenario, "sweep": {"policies": policy}}).jobs
    assert (job.key == released) == is_kept


def test_a_new_setting_counts_only_away_from_its_default():
    class Later(TrainingConfig):
        momentum: float = 0.9

    config = load_config()
    assert counted_config(config, Later()) == counted_config(config, TrainingConfig())
    assert counted_config(config, Later(momentum=0.5))["training"]["momentum"] == 0.5
    assert counted_config(config.replace({"sensing.delay": 1}))["sensing"] == {"delay": 1}


@pytest.mark.slow
def test_a_stored_job_is_run_again_only_for_a_metric_that_it_lacks():
    shutil.copytree(STORED / "sweep", "out")
    sweep = load_sweep(STORED / "sweep.yaml", {"sweep.metrics": "return"})
    results = run_sweep(sweep, "out", workers=1)
    expected = run_benchmark(["heuristic"], {"task.horizon": 10, "flock.size": 4}, 2).rows()
    assert results.reused == 0
    assert [row["return"] for row in results.rows()[:2]] == [row["return"] for row in expected]
