import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def run(*arguments, **options):
    return subprocess.check_output([sys.executable, *arguments], text=True, **options)


def test_the_wheel_trains_and_benchmarks_from_another_folder(tiny_run, tmp_path):
    run("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    program = f"""
import herding_env, herding_agents
from herding_agents.cli import main
assert all(package.__file__.startswith({str(site)!r}) for package in (herding_env, herding_agents))
assert not main(["train", "--config", {str(tiny_run.path / "config.yaml")!r}, "--out", "run"])
assert not main("benchmark --policies ddpg run --episodes 2 --task.horizon 50 --out out".split())
"""
    run("-c", program, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)})
    assert (tmp_path / "out/report.html").stat().st_size
    assert len(list(site.glob("*/py.typed"))) == 2


def test_importing_the_env_loads_neither_torch_lammps_nor_the_agents():
    modules = run("-c", "import herding_env, sys; print(*sys.modules)").split()
    assert not {"torch", "lammps", "herding_agents"} & set(modules)


def test_the_scripts_are_the_commands():
    for name in ("train", "benchmark"):
        assert f"herding {name}" in run(ROOT / f"scripts/{name}.py", "--help")


def test_a_process_leaves_no_shared_memory_behind():
    program = """
import gymnasium, os, pathlib
gymnasium.make("herding_env:Herding-v0").reset()
maps = pathlib.Path("/proc/self/maps")
lines = maps.read_text().splitlines() if maps.exists() else []
print(*(line.split()[5] for line in lines if "/dev/shm/" in line))
"""
    assert [name for name in run("-c", program).split() if Path(name).exists()] == []
