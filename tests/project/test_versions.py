"""Which versions the project admits, and what its set-up says where nothing can be installed."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def ranges(lines):
    requirements = [Requirement(line) for line in lines if not line.startswith(("#", "herding"))]
    return {canonicalize_name(own.name): own.specifier for own in requirements}


def pins(path):
    lines = (ROOT / path).read_text().splitlines()
    return {name: str(pin).removeprefix("==") for name, pin in ranges(lines).items()}


RUNTIME = ranges(PROJECT["dependencies"] + EXTRAS["pettingzoo"] + EXTRAS["dask"] + EXTRAS["onnx"])


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("lammps", "2025.7.22.0.1"),  # It bundles an MPI of its own, and aborts.
        ("tensorboard", "2.20.0"),  # It imports pkg_resources, which setuptools has dropped.
        ("numpy", "2.1.3"),  # Its savez stores the argument allow_pickle as an array.
        ("filelock", "4.0.0"),  # On a file system without flock, it takes a lock that is held.
    ],
)
def test_a_version_that_is_known_to_fail_is_not_admitted(name, version):
    assert version not in RUNTIME[name]


def test_whatever_a_user_installs_has_a_lower_bound():
    assert [name for name, admitted in RUNTIME.items() if ">=" not in str(admitted)] == []


@pytest.mark.parametrize(
    ("path", "extras"),
    [
        ("constraints.txt", ["dev", "pettingzoo", "dask", "onnx"]),
        ("tests/ecosystem/constraints.txt", ["ecosystem", "pettingzoo"]),
    ],
)
def test_every_requirement_is_pinned_to_a_version_in_its_range(path, extras):
    lines = PROJECT["dependencies"] + [line for extra in extras for line in EXTRAS[extra]]
    pinned = pins(path)
    assert [name for name, admitted in ranges(lines).items() if pinned[name] not in admitted] == []


def test_pip_refuses_a_python_without_wheels():
    admitted = SpecifierSet(PROJECT["requires-python"])
    assert [minor for minor in range(9, 17) if f"3.{minor}.0" in admitted] == [11, 12, 13, 14]


@pytest.mark.parametrize(
    ("pretence", "advice"),
    [
        ("sys.platform = 'win32'", "no wheel for Windows. Run this script in WSL"),
        ("sys.version_info = (3, 15, 0)", "3.11 to 3.14, for which its dependencies have wheels"),
        ("sys.version_info = (3, 10, 9)", "This is 3.10; name another in PYTHON"),
    ],
)
def test_the_set_up_stops_at_once_where_there_are_no_wheels(tmp_path, pretence, advice):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; {pretence}\n$2"\n')
    python.chmod(0o755)
    settings = os.environ | {"PYTHON": str(python), "VENV": str(tmp_path / "venv")}
    result = subprocess.run(
        [ROOT / "scripts/quickstart.sh"], env=settings, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert advice in result.stderr
    assert not (tmp_path / "venv").exists()


def test_the_distribution_and_its_advice_name_no_strangers_package():
    assert PROJECT["name"] == "herding-gym"
    texts = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "pyproject.toml"]
    texts += [*ROOT.glob("herding_env/**/*.py"), *ROOT.glob("agents/**/*.py")]
    texts = [path for path in texts if path.name != "CHANGELOG.md"]
    assert [path.name for path in texts if "herding[" in path.read_text("utf-8")] == []


def test_the_workflow_runs_every_test_script():
    jobs = YAML(typ="safe").load(ROOT / ".github/workflows/test.yml")["jobs"].values()
    commands = [step.get("run") for job in jobs for step in job["steps"]]
    if "${{ matrix.script }}" in commands:
        commands += [
            script
            for job in jobs
            if "strategy" in job
            for script in job["strategy"]["matrix"]["script"]
        ]
    scripts = {f"scripts/{path.name}" for path in ROOT.glob("scripts/test-*.sh")}
    assert {".ci/run", *scripts} <= set(commands)
