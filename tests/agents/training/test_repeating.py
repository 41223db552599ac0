"""A run's folder is enough to repeat it, with its plug-ins, its wrapper and its initial policy."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium.wrappers import vector

from herding_agents.cli import main
from herding_agents.training.trainer import resume, train

pytestmark = pytest.mark.slow

PLUGIN = """
from pathlib import Path

from gymnasium.wrappers import vector

from herding_env import register_reward
from lab_helper import eastness

Path("ran").touch()

@register_reward
def eastward(step):
    return eastness(step)

def clipped(env):
    return vector.ClipReward(env, -0.01, 0.01)
"""
HELPER = """
from pathlib import Path

def eastness(step):
    gain = float(Path(__file__).with_name("gain.txt").read_text())
    return gain * step.state.dog_velocities[:, 0, 0]
"""


def weights(run):
    with np.load(Path(run) / "last.npz") as policy:
        return policy["weights_0"]


def herding(*arguments):
    command = [sys.executable, "-m", "herding_agents", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("lab_plugin", "lab_helper"):
        sys.modules.pop(name, None)


@pytest.fixture
def lab_run(tiny_run):
    """The command that trains `run` with the code and the initial policy in `lab`."""
    shutil.copytree(tiny_run.path, "lab/start")
    for name, text in [("lab_plugin.py", PLUGIN), ("lab_helper.py", HELPER), ("gain.txt", "0.1")]:
        Path("lab", name).write_text(text)
    command = "train --import lab/lab_plugin.py --config lab/start/config.yaml --init lab/start"
    flags = "--reward.eastward 1 --training.wrapper clipped --steps 160 --out run"
    assert main([*command.split(), *flags.split()]) == 0


@pytest.mark.usefixtures("lab_run")
def test_a_run_is_repeated_to_the_same_weights_from_its_folder_alone():
    assert not np.array_equal(weights("run"), weights("lab/start"))
    shutil.rmtree("lab")
    Path("ran").unlink()
    Path("run").rename("moved run")
    command = ["train", "--config", "moved run/config.yaml", "--out", "again"]
    refusal = herding(*command)
    assert (refusal.returncode, Path("ran").exists()) == (2, False)
    offered = shlex.split(refusal.stderr.split(" add ")[1].split(", or in Python")[0])
    assert herding(*command, *offered).returncode == 0
    np.testing.assert_equal(weights("again"), weights("moved run"))


@pytest.mark.usefixtures("lab_run")
def test_an_edited_data_file_stops_a_resume_and_both_versions_are_kept(capsys):
    Path("lab/gain.txt").write_text("0.2")
    command = ["train", "--import", "lab/lab_plugin.py", "--resume", "run", "--steps", "168"]
    assert main(command) == 2
    assert "in gain.txt" in capsys.readouterr().err
    assert main([*command, "--accept-changes"]) == 0
    assert [path.read_text() for path in sorted(Path("run").glob("code*/gain.txt"))] == [
        "0.2",
        "0.1",
    ]


def weakened(env):
    return vector.TransformObservation(env, lambda observations: observations / 2)


def test_a_runs_config_brings_its_wrapper(tiny):
    train(tiny(steps=160), "run", wrapper=weakened)
    assert main(["train", "--config", "run/config.yaml", "--out", "again"]) == 0
    np.testing.assert_equal(weights("again"), weights("run"))


def test_a_wrapper_that_has_no_name_is_asked_for(tiny, capsys):
    train(tiny(steps=8), "run", wrapper=lambda env: weakened(env))
    shutil.copy("run/config.yaml", "copy.yaml")
    for config in ("run/config.yaml", "copy.yaml"):
        assert main(["train", "--config", config, "--out", "again"]) == 2
        assert "--training.wrapper NAME" in capsys.readouterr().err
    refusal = herding("train", "--resume", "run", "--steps", "16")
    assert "resume(folder, wrapper=...)" in refusal.stderr
    assert resume("run", 16).step == 16


def test_the_suggested_command_benchmarks_the_run_and_not_a_shipped_policy_of_its_name(capsys):
    flags = "--task.horizon 2 --training.envs 2 --training.evaluation_episodes 1 --steps 2"
    assert main(["train", "--out", "./ddpg", *flags.split()]) == 0
    offered = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert offered[-1] == "./ddpg"
    assert main([*offered[1:], "--episodes", "1"]) == 0
