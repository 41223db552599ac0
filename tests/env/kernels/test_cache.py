"""The cache of compiled kernels never gives stale or damaged code, and is never needed."""

import importlib
import os
import resource
import subprocess
import sys

import numpy as np
import pytest

from flock_runs import placed
from herding_env import load_config
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import dot

pytestmark = pytest.mark.slow


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HERDING_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def compile_and_call():
    assert compiled(dot)(1 + 2j, 3 + 4j) == 11


def test_a_kernel_is_stored_once_and_then_read(cache):
    compile_and_call()
    [file] = cache.glob("*/*")
    written = file.stat().st_ino
    compile_and_call()
    assert [path.stat().st_ino for path in cache.glob("*/*")] == [written]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:1000] + bytes(2000) + content[3000:],
    ],
    ids=["empty", "cut", "zeroed", "holed"],
)
def test_a_damaged_file_is_compiled_again(damage, cache):
    compile_and_call()
    [file] = cache.glob("*/*")
    file.write_bytes(damaged := damage(file.read_bytes()))
    compile_and_call()
    assert file.read_bytes() != damaged


def test_a_full_disk_or_an_unusable_folder_only_goes_without(cache):
    cache.touch()  # Root can write anywhere, but not inside a file.
    compile_and_call()
    cache.unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        compile_and_call()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(cache.glob("*/*"))


def test_each_kind_of_processor_has_its_own_folder(cache):
    compile_and_call()
    script = "from herding_env.kernels import jit, vectors; jit.compiled(vectors.dot)(1j, 1j)"
    variables = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], env=variables, check=True)
    assert [len(list(folder.iterdir())) for folder in cache.iterdir()] == [1, 1]


HELPERS = """
from herding_env.flocks import kernel

@kernel
def gain():
    return {}
"""
MODEL = """
import wind_helpers
from herding_env.flocks import FlockModel, kernel, register_model

@kernel
def blow(herd, flock, dogs):
    herd.sheep_forces[0, 0] += wind_helpers.gain()

@register_model
class Wind(FlockModel):
    forces = staticmethod(blow)
    model: str = "wind"
"""


def test_no_edit_of_what_a_users_kernel_reads_is_missed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "wind_model.py").write_text(MODEL)
    (tmp_path / "wind_helpers.py").write_text(HELPERS.format(1.0))
    for gain in (1.0, 2.0):
        importlib.import_module("wind_model")
        # Edited between the import and the first reset, and so before the next import.
        (tmp_path / "wind_helpers.py").write_text(HELPERS.format(gain + 1))
        config = load_config(None, {"flock": {"model": "wind", "size": 1}, "dogs.count": 0})
        with placed(config, [0j], [0j]) as engine:
            assert engine.accelerations()[0, 0] == pytest.approx(np.array([gain, 0]))
        del sys.modules["wind_model"], sys.modules["wind_helpers"]
