"""After a fault the env says so, harms nothing else, and starts afresh at the next reset."""

import errno
import os
import resource
import subprocess
import sys
import sysconfig
import threading
import venv
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from herding_env import (
    DivergenceError,
    HerdingEnv,
    HerdingVectorEnv,
    NotReadyError,
    SimulationError,
)
from herding_env.recording import storage

ACTION = np.array([0.6, -0.3], np.float32)
FORCES = ["compiled", "native"]
# LAMMPS stops with an error when an atom reaches such a wall.
WALL = "fix wall dogs wall/harmonic xhi 1000 1e-9 1 1e-3 units box"
# Beyond x = 1000, the dog's speed doubles again and again.
RUNAWAY = ["variable away atom (x>1000)*1000*abs(vx)", "fix away dogs addforce v_away 0 0"]
FAULTS = {"lammps": ([WALL], SimulationError), "divergence": (RUNAWAY, DivergenceError)}
EAST = np.array([1, 0], np.float32)


def episode(env, seed, steps=10):
    env.reset(seed=seed)
    observations = [env.step(ACTION)[0] for _ in range(steps)]
    return np.concatenate([*observations, env.state.sheep_positions.ravel()])


def step_many(env, action):
    for _ in range(5):
        env.step(action)


@pytest.mark.parametrize("forces", FORCES)
@pytest.mark.parametrize("fault", FAULTS)
def test_the_reset_after_a_fault_equals_a_fresh_envs(fault, forces, capfd):
    commands, exception = FAULTS[fault]
    arguments = {"config": {"engine.forces": forces}, "lammps_commands": commands}
    with HerdingEnv(**arguments) as env, HerdingEnv(**arguments) as fresh:
        env.reset(seed=1, options={"dogs": [990, 0]})
        with pytest.raises(exception) as raised:
            step_many(env, EAST)
        assert (type(raised.value), raised.value.flocks) == (exception, (0,))
        with pytest.raises(NotReadyError, match="reset"):
            env.step(ACTION)
        assert np.array_equal(episode(env, 2), episode(fresh, 2))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("fault", "engine", "lost"),
    [
        ("divergence", {}, [1]),
        ("divergence", {"threads": 2}, [1]),
        ("divergence", {"forces": "native"}, [1]),
        ("lammps", {"forces": "native"}, [1]),
        # An error ends a LAMMPS instance, and with it all the flocks that share it.
        ("lammps", {"threads": 2}, [0, 1]),
        ("lammps", {}, [0, 1, 2, 3]),
    ],
)
def test_a_fault_in_a_batch_corrupts_no_other_flock(fault, engine, lost):
    commands, exception = FAULTS[fault]
    arguments = {"config": {"engine": engine}, "lammps_commands": commands}
    faulty, healthy = HerdingVectorEnv(4, **arguments), HerdingVectorEnv(4, **arguments)
    actions, mask = np.tile(EAST, (4, 1)), np.isin(range(4), lost)
    dogs = np.full((4, 1, 2), 300.0)
    healthy.reset(seed=0, options={"dogs": dogs})
    dogs[1, 0, 0] = 995
    faulty.reset(seed=0, options={"dogs": dogs})
    healthy.step(actions)
    with pytest.raises(exception) as raised:
        faulty.step(actions)
    assert list(raised.value.flocks) == lost
    for envs in (faulty, healthy):
        envs.reset(seed=9, options={"reset_mask": mask})
    for _ in range(5):
        assert all(map(np.array_equal, faulty.step(actions)[:4], healthy.step(actions)[:4]))
    assert np.array_equal(faulty.state.sheep_positions, healthy.state.sheep_positions)
    faulty.close()
    healthy.close()


@pytest.mark.slow
@pytest.mark.parametrize("forces", FORCES)
def test_threads_that_open_step_and_close_envs_get_what_one_would(forces):
    def run(seed):
        with HerdingEnv(config={"engine.forces": forces}) as env:
            return episode(env, seed % 4, steps=60)

    expected = [run(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(run, range(12))), expected * 3)


def test_threads_that_share_an_env_take_turns():
    with HerdingEnv() as env, HerdingEnv() as alone, ThreadPoolExecutor(4) as pool:
        env.reset(seed=0)
        alone.reset(seed=0)
        found = pool.map(lambda _: env.step(ACTION)[0].tolist(), range(400))
        assert sorted(found) == sorted(alone.step(ACTION)[0].tolist() for _ in range(400))


def test_closing_an_env_that_another_thread_steps_stops_that_thread():
    env, stepping = HerdingEnv(), threading.Event()
    env.reset(seed=0)

    def step_for_ever():
        while True:
            env.step(ACTION)
            stepping.set()

    with ThreadPoolExecutor(1) as pool:
        stepper = pool.submit(step_for_ever)
        stepping.wait(60)
        env.close()
        assert isinstance(stepper.exception(), NotReadyError)


def test_a_write_that_runs_out_of_room_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "checkpoint.npz"
    storage.save_archive(path, "test", 1, {}, {"step": 1})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"checkpoint\.npz") as raised:
            storage.save_archive(path, "test", 1, {}, {"step": np.zeros(10**5)}, compress=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert storage.load_archive(path, "test", 1)[1] == {"step": 1}
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_to_an_unwritable_folder_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "checkpoint.npz"
    storage.save_archive(path, "test", 1, {}, {"step": 1})
    user = os.geteuid()
    tmp_path.chmod(0o555)
    os.seteuid(user or 65534)  # Permissions do not bind root.
    try:
        with pytest.raises(PermissionError, match=r"/checkpoint\.npz"):
            storage.save_archive(path, "test", 1, {}, {"step": 2})
    finally:
        os.seteuid(user)
        tmp_path.chmod(0o700)
    assert storage.load_archive(path, "test", 1)[1] == {"step": 1}


QUIET_USE = """
import os, gymnasium, psutil
gymnasium.make("herding_env:Herding-v0").reset()
import torch
if psutil.cpu_count(logical=False) > 1 and len(os.sched_getaffinity(0)) == os.cpu_count():
    assert torch.get_num_threads() > 1, "opening LAMMPS first changed torch's default"
torch.set_num_threads(3)
envs = [
    gymnasium.make("herding_env:Herding-v0"),
    gymnasium.make("herding_env:Herding-v0", config={"engine.forces": "native"}),
    gymnasium.make_vec("herding_env:Herding-v0", 4, config={"engine.threads": 2}),
]
for env in envs:
    env.reset(seed=0)
    env.step(env.action_space.sample())
envs[0].close()  # The others are left to the interpreter's exit.
assert psutil.Process().net_connections() == []
assert torch.get_num_threads() == 3
"""


def run_quietly(python, script, folder):
    # Without OMP_NUM_THREADS, LAMMPS asks OpenMP for one thread.
    variables = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    variables["TMPDIR"] = str(folder)
    done = subprocess.run([python, "-c", script], cwd=folder, env=variables, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.slow
def test_envs_print_nothing_leave_nothing_and_keep_torchs_threads(tmp_path):
    run_quietly(sys.executable, QUIET_USE, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_lammps_opens_in_an_environment_layered_over_the_one_that_has_it(tmp_path):
    venv.create(tmp_path, symlinks=True)
    script = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    script += "from herding_env.engine.library import open_lammps; open_lammps().close()"
    run_quietly(tmp_path / "bin" / "python", script, tmp_path)
