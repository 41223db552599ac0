"""Envs work in whatever process they find themselves: forked, launched, or under any locale."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from herding_env import HerdingEnv, NotReadyError, SimulationError, load_config
from herding_env.engine import Engine, library

PRELUDE = """
import os, signal, gymnasium, numpy as np, psutil
signal.alarm(200)
os.register_at_fork(after_in_child=lambda: signal.alarm(200))
ID = "herding_env:Herding-v0"

def play(env):
    env.reset(seed=0)
    return [env.step(np.full(env.action_space.shape, 0.5))[0] for _ in range(3)][-1]
"""


def run(script, **variables):
    """In a new process, with nothing set that a user would not have."""
    inherited = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


FORKS = """
import herding_env, scipy.linalg  # numba loads this BLAS, which has threads.
threads = psutil.Process().num_threads()
single, native = gymnasium.make(ID), gymnasium.make(ID, config={"engine.forces": "native"})
expected = play(single), play(native)
assert psutil.Process().num_threads() <= threads + 1, "an OpenMP team"  # One is MPI's own.
threaded = gymnasium.make_vec(ID, 4, config={"engine.threads": 2})
expected += (play(threaded),)

workers = gymnasium.make_vec(ID, 2, "async", vector_kwargs={"context": "fork"})
assert np.array_equal(play(workers), expected[2][:2])
workers.close()

if not (child := os.fork()):
    found = [play(env) for env in (single, native, threaded)]
    threaded.close()
    os._exit(not all(map(np.array_equal, found, expected)))
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.slow
@pytest.mark.parametrize("variables", [{}, {"OMP_NUM_THREADS": "4"}], ids=["plain", "openmp"])
def test_no_openmp_team_is_started_and_new_and_inherited_envs_work_after_a_fork(variables):
    run(FORKS, **variables)


AFTER_TORCH = """
import torch
from stable_baselines3.common.vec_env import SubprocVecEnv
torch.ones(10**6).sum()  # Starts a team of torch's own, in the OpenMP that LAMMPS then shares.
expected = gymnasium.make(ID).reset(seed=0)[0]
workers = SubprocVecEnv([lambda: gymnasium.make(ID)] * 2, start_method="fork")
workers.seed(0)
assert np.array_equal(workers.reset()[0], expected)
workers.step(np.zeros((2, 2)))
workers.close()
"""


@pytest.mark.slow
def test_stable_baselines_forks_after_torch_has_run():
    run(AFTER_TORCH)


LAUNCHED = """
before = dict(os.environ)
play(gymnasium.make(ID))
# LAMMPS's own wheel appends to this one on import.
assert os.environ.get("LD_LIBRARY_PATH", "").startswith(before.pop("LD_LIBRARY_PATH", ""))
assert not (changed := before.items() - os.environ.items()), changed
assert psutil.Process().net_connections() == []
print(*(part.path for part in psutil.Process().memory_maps() if "/dev/shm/" in part.path))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "variables",
    [
        {"PMIX_RANK": "0", "PMIX_NAMESPACE": "x"},
        # What a worker inherits from a process under mpiexec: the number of a closed descriptor.
        {"PMI_RANK": "0", "PMI_SIZE": "1", "PMI_FD": "99"},
    ],
    ids=["srun", "mpiexec"],
)
def test_an_env_works_under_a_launcher_and_leaves_no_shared_memory(variables):
    mapped = run(LAUNCHED, **variables).split()
    assert not any(Path(path).exists() for path in mapped)


MISSING_MPI = """
from herding_env import SimulationError
try:
    play(gymnasium.make(ID))
except SimulationError as error:
    print(error)
"""


@pytest.mark.slow
def test_a_missing_mpi_library_is_named_with_its_cure_if_lammps_needs_it(tmp_path):
    needs_mpi = (instance := library.open_lammps()).has_mpi_support
    library.close_lammps(instance)
    printed = run(MISSING_MPI, MPI4PY_LIBMPI=str(tmp_path / "libmpi.so"))
    assert "pip install mpich" in printed if needs_mpi else not printed


def test_too_many_open_envs_are_refused_until_one_is_closed(monkeypatch):
    with HerdingEnv() as first, HerdingEnv() as second:
        first.reset()
        monkeypatch.setattr(library, "MAX_INSTANCES", len(library._open_instances))
        with pytest.raises(SimulationError, match="instances open, the limit; close some"):
            second.reset()
        first.close()
        second.reset()


IN_SPAIN = """
import locale
locale.setlocale(locale.LC_ALL, "")
assert locale.localeconv()["decimal_point"] == ","
configs = [{"engine.forces": forces} for forces in ("compiled", "native")]
found = [play(gymnasium.make(ID, config=config)) for config in configs]
assert locale.localeconv()["decimal_point"] == ","
locale.setlocale(locale.LC_ALL, "C")
assert np.array_equal(found, [play(gymnasium.make(ID, config=config)) for config in configs])
"""


@pytest.mark.slow
@pytest.mark.skipif(not Path("/usr/share/i18n/locales/es_ES").exists(), reason="needs locales")
def test_a_locale_with_a_decimal_comma_changes_nothing(tmp_path):
    subprocess.run(
        ["localedef", "-i", "es_ES", "-f", "UTF-8", tmp_path / "es_ES.UTF-8"], check=True
    )
    run(IN_SPAIN, LOCPATH=str(tmp_path), LC_ALL="es_ES.UTF-8")


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_very_long_step_and_the_env_asks_for_a_reset(threads):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    config = {"flock.size": 1000, "engine": {"control_period": 100_000, "threads": threads}}
    with contextlib.closing(Engine(load_config(None, config), 2)) as engine:
        engine.place([0, 1], np.random.default_rng(0).uniform(-30, 30, (2, 1001, 2)))
        engine.advance(np.zeros((2, 1, 2)), 1)
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            engine.advance(np.zeros((2, 1, 2)), 20_000)
        assert engine.records["step"].max() < 5000
        with pytest.raises(NotReadyError, match="reset"):
            engine.advance(np.zeros((2, 1, 2)), 1)


def test_a_lammps_without_mpi_is_opened_without_a_communicator(monkeypatch):
    library.start_mpi()
    monkeypatch.setattr("lammps.lammps.has_mpi_support", False)
    with HerdingEnv() as env:
        env.reset(seed=0)
        assert np.isfinite(env.step([1, 0])[0]).all()
