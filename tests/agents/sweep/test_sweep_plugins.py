"""Users' code in sweeps: it reaches the workers, is never stale there, and decides a job's key."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from herding_agents import register_policy, run_benchmark
from herding_agents.policies.registry import POLICIES
from herding_agents.sweep import load_sweep, run_sweep
from herding_agents.sweep.running.jobs import run_job
from herding_agents.sweep.running.keys import counted_config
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


@pytest.mark.parametrize(
    ("settings", "policy", "released", "is_kept"),
    [
        ({"scenario": "strombom"}, "idle", "c7d16b87b7fef479", False),
        ({"sensing.sight": 80}, "heuristic", "31e33109ee144f84", True),
        ({"sensing.sight": 80}, "train", "084c30e83f9f1a03", False),
        ({"task.observation": "seen", "reward.bonus": 1}, "train", "78a6ea743fd06931", True),
        ({"task.observation": "seen", "sensing.noise": 1}, "idle", "964e703769b5eac3", False),
    ],
)
def test_a_job_of_format_2_keeps_its_key_unless_its_scores_were_wrong(
    settings, policy, released, is_kept
):
    Path("mine.py").write_text(
        "from herding_agents import register_metric\n"
        "from herding_env import register_observation, register_reward\n"
        "@register_observation\ndef seen(step): return step.state.time[:, None]\n"
        "@register_reward\ndef bonus(step): return step.state.time\n"
        "@register_metric(over_time='max')\ndef clock(step): return step.state.time\n"
    )
    import_plugins("mine.py")
    [job] = load_sweep(settings | {"sweep": {"policies": policy}}).jobs
    assert (job.key == released) == is_kept


def test_a_new_setting_counts_only_away_from_its_default():
    class Later(TrainingConfig):
        momentum: float = 0.9

    config = load_config()
    assert counted_config(config, Later()) == counted_config(config, TrainingConfig())
    assert counted_config(config, Later(momentum=0.5))["training"]["momentum"] == 0.5
    assert counted_config(config.replace({"sensing.delay": 1}))["sensing"] == {"delay": 1}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the files of an earlier release")
def test_a_stored_job_is_run_again_only_for_a_metric_that_it_lacks():
    shutil.copytree(STORED / "sweep", "out")
    sweep = load_sweep(STORED / "sweep.yaml", {"sweep.metrics": "return"})
    results = run_sweep(sweep, "out", workers=1)
    expected = run_benchmark(["heuristic"], {"task.horizon": 10, "flock.size": 4}, 2).rows()
    assert results.reused == 0
    assert [row["return"] for row in results.rows()[:2]] == [row["return"] for row in expected]


WRAPPERS = """
from gymnasium.wrappers import vector
from herding_agents import register_policy
from herding_agents.policies.loading import wrapped

def halved(env):
    return vector.TransformAction(env, lambda actions: FACTOR * actions)

register_policy(wrapped("constant:x=1", halved), name="gentle")
"""


@pytest.mark.parametrize("name", ["gentle", "constant:x=1,wrapper=mine.py:halved"])
def test_a_policys_wrapper_travels_with_it_and_counts_in_its_key(name):
    jobs = []
    for factor in ("0.5", "0.25"):
        Path("mine.py").write_text(WRAPPERS.replace("FACTOR", factor))
        import_plugins("mine.py")
        section = {"policies": [name, "constant:x=1"], "episodes": 1}
        jobs += load_sweep({"task.horizon": 1, "sweep": section}).jobs
    Path("mine.py").unlink()
    del sys.modules["mine"], POLICIES["gentle"]
    assert len({job.key for job in jobs}) == 3
    assert [run_job(job).scores["effort"][0] for job in jobs] == [60**2, 120**2, 30**2, 120**2]


@pytest.mark.slow
def test_a_sweep_trains_in_a_wrapper_and_a_later_one_finds_it_from_the_run(tiny):
    Path("mine.py").write_text(WRAPPERS.replace("FACTOR", "0"))
    import_plugins("mine.py")
    settings = tiny(steps=8, wrapper="halved").as_dict()
    first = run_sweep(load_sweep(settings, {"sweep": {"policies": "train", "episodes": 1}}), "out")
    [row] = first.rows()
    [job] = load_sweep({"task.horizon": 2, "sweep": {"policies": f"out/{row['run']}"}}).jobs
    assert Path("out", row["run"], "code/mine.py").read_text() == Path("mine.py").read_text()
    Path("mine.py").unlink()
    del sys.modules["mine"], POLICIES["gentle"]
    assert (row["effort"], run_job(job).scores["effort"].max()) == (0, 0)


@pytest.mark.slow
def test_a_job_fails_if_its_data_is_edited_while_the_sweep_runs():
    Path("mine.py").write_text(
        "def act(_):\n  with open('x.txt') as x: return [float(x.read()), 0]"
    )
    Path("x.txt").write_text("1")
    section = {"policies": "mine:act", "episodes": 1, "grid": {"task.horizon": [1, 2]}}
    sweep = load_sweep({"sweep": section})

    def edit(ended):
        Path("x.txt").write_text("0.5" if ended else "1")

    results = run_sweep(sweep, "out", workers=1, progress=edit)
    assert [(row["task.horizon"], row["effort"]) for row in results.rows()] == [(2, 2 * 60**2)]
    assert "x.txt has changed since" in results.failures[0]["cause"]


@pytest.mark.slow
def test_default_workers_are_as_many_as_the_quota_allows(monkeypatch):
    monkeypatch.setattr("herding_agents.sweep.running.workers.core_count", lambda: 1)
    Path("mine.py").write_text("import os\ndef act(_): return [os.getpid() / 1e8, 0]")
    section = {"policies": "mine:act", "episodes": 1, "grid": {"flock.size": [2, 3]}}
    rows = run_sweep(load_sweep({"task.horizon": 1, "sweep": section}), "out").rows()
    assert rows[0]["effort"] == rows[1]["effort"]
