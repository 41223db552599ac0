"""A helper or a data file of a plug-in is edited between two seeds, as commands see it."""

import shutil
import sys
from pathlib import Path

import pytest

from herding_agents.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*(has changed|replaces that)")]

FILES = {
    "my_bonus.py": """
import json
from pathlib import Path
import numpy as np
from herding_env import register_reward
from my_numbers import GAIN

EARLY = json.loads(Path("early.json").read_text())

@register_reward
def bonus(step):
    return np.full(len(step.actions), GAIN + EARLY + float(Path("late.txt").read_text()))
""",
    "my_numbers.py": "GAIN = 1",
    "early.json": "1",
    "late.txt": "1",
    "tiny.yaml": """
task: {horizon: 2}
flock: {size: 3}
reward: {bonus: 1}
training: {steps: 8, envs: 4, network: [4], evaluation_episodes: 1, buffer_size: 100}
""",
}
EDITED = ["my_numbers.py", "early.json", "late.txt"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.fixture
def herding(capsys):
    """Runs a command that imports the plug-in anew, as a new process does."""

    def run(line):
        status = main([*line.split(), "--import", "my_bonus.py"])
        for name in ("my_bonus", "my_numbers"):
            del sys.modules[name]
        shutil.rmtree("__pycache__", ignore_errors=True)
        return status, "".join(capsys.readouterr())

    return run


def edit(name):
    Path(name).write_text(FILES[name].replace("1", "20"))


@pytest.mark.parametrize("name", EDITED)
def test_runs_are_neither_pooled_nor_resumed_across_an_edit(herding, name):
    for seed in range(3):
        if seed == 2:
            edit(name)
        assert herding(f"train --config tiny.yaml --training.seed {seed} --out r{seed}")[0] == 0
    herding("benchmark --policies r0 r1 r2 --task.horizon 2 --episodes 1 --out scores")
    for line in ("table scores", "curves r0 r1 r2 --reference none --out curves.csv"):
        status, said = herding(line)
        assert (status, "2 seeds" in said, "3 seeds" in said) == (0, True, False)
    status, said = herding("train --resume r0 --steps 16")
    assert (status, f"in {name}" in said) == (2, True)
    assert herding("train --resume r2 --steps 16")[0] == 0


def test_a_sweep_runs_a_job_again_after_each_edit_and_only_then(herding):
    Path("study.yaml").write_text(
        "task: {horizon: 1}\nreward: {bonus: 1}\n"
        "sweep: {policies: idle, episodes: 1, metrics: reward_bonus}"
    )
    for name, bonus in zip([None, *EDITED], [3, 22, 41, 60], strict=True):
        if name:
            edit(name)
        assert "Ran 1; 0 had" in herding("sweep study.yaml --out out --workers 1")[1]
        assert f" {bonus} (" in herding("table out")[1]
    assert "Ran 0; 1 had" in herding("sweep study.yaml --out out --workers 1")[1]
