"""Machines and installations that differ from a developer's."""

import builtins
import importlib.util
import io
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import herding_env
from herding_env import HerdingVectorEnv

STEP = """
import herding_env
env = herding_env.HerdingEnv("pen")
env.reset(seed=0)
print(herding_env.__file__, env.step([1, 0])[1])
"""


def run(*arguments, **variables):
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(("quota", "helpers"), [("100000 100000", 0), ("200000 100000", 1)])
def test_all_threads_are_as_many_as_a_containers_quota(quota, helpers, monkeypatch):
    path, exists, open_file = "/sys/fs/cgroup/cpu.max", os.path.exists, builtins.open

    def open_quota(file, *arguments, **options):
        return io.StringIO(quota) if file == path else open_file(file, *arguments, **options)

    monkeypatch.setattr(os.path, "exists", lambda file: file == path or exists(file))
    monkeypatch.setattr(builtins, "open", open_quota)
    before = set(threading.enumerate())
    envs = HerdingVectorEnv(4, config={"engine.threads": "all"})
    envs.reset(seed=0)
    envs.step(np.zeros((4, 2)))
    assert len(set(threading.enumerate()) - before) == helpers
    envs.close()


@pytest.mark.slow
def test_without_numbas_compiler_one_line_names_the_cause(tmp_path):
    ended = run("-m", "herding_agents", "simulate", "--out", str(tmp_path), NUMBA_DISABLE_JIT="1")
    [line] = ended.stderr.splitlines()
    assert "NUMBA_DISABLE_JIT" in line
    assert ended.returncode == 1


@pytest.mark.slow
def test_the_package_runs_from_a_zip(tmp_path):
    package = Path(herding_env.__file__).parent
    shutil.copytree(package, tmp_path / "herding_env", ignore=shutil.ignore_patterns("*.pyc"))
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "herding_env")
    ended = run("-c", STEP, PYTHONPATH=archive)
    assert ended.stderr == ""
    source, reward = ended.stdout.split()
    with herding_env.HerdingEnv("pen") as env:
        env.reset(seed=0)
        assert (source.startswith(archive), float(reward)) == (True, env.step([1, 0])[1])


@pytest.mark.slow
def test_from_a_zip_the_command_names_the_cause(tmp_path):
    agents = Path(importlib.util.find_spec("herding_agents").origin).parent
    archive = shutil.make_archive(tmp_path / "packed", "zip", agents.parent, agents.name)
    path = os.pathsep.join([archive, str(Path(herding_env.__file__).parents[1])])
    ended = run("-m", "herding_agents", "simulate", "--out", str(tmp_path / "out"), PYTHONPATH=path)
    [line] = ended.stderr.splitlines()
    assert ("zip" in line, ended.returncode) == (True, 1)
