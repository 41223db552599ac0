import errno
import multiprocessing
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from herding_agents.policies.learned import Actor
from herding_agents.tables import read_csv
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.trainer import resume, train


@pytest.fixture(scope="module")
def processes():
    """Starts processes that already have torch loaded."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["herding_agents.training.trainer", "torch._dynamo"])
    return context


def go_on(folder, saved):
    resume(folder, 10**7, lambda _, evaluation: evaluation and saved.set())


def go_on_with_little_room(folder, outcomes):
    try:
        resume(folder, 10**7, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2))
    except OSError as error:
        outcomes.put((error.errno, error.filename))


def test_training_killed_at_20_random_moments_resumes_every_time(tiny, processes, tmp_path):
    # Saving is most of such a run, so most kills land in it.
    run = train(tiny(steps=40, evaluation_interval=40), tmp_path / "run").run
    step = 40
    for delay in np.random.default_rng(0).uniform(0, 0.3, 20):
        saved = processes.Event()
        process = processes.Process(target=go_on, args=(run.path, saved))
        process.start()
        has_saved = saved.wait(200)
        time.sleep(delay)
        process.kill()
        process.join()
        assert has_saved
        reached = Checkpoint.load(run.checkpoint).step
        assert reached > step
        assert Actor.load(run.last).evaluation["step"] >= reached
        Actor.load(run.best)
        step = reached
    resume(run.path, step + 80)
    assert [int(row["step"]) for row in read_csv(run.evaluations)] == [*range(40, step + 81, 40)]


def test_a_run_killed_before_its_first_checkpoint_starts_over(tiny, tiny_run, tmp_path):
    run = RunFolder.create(tmp_path / "run", tiny())
    resume(run.path)
    assert Actor.load(run.last).evaluation == Actor.load(tiny_run.last).evaluation


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_exits_cleanly(number, tiny_run, tmp_path):
    command = [sys.executable, "-m", "herding_agents", "train", "--steps", "10000000"]
    command += ["--config", tiny_run.path / "config.yaml", "--out", tmp_path / "run"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        next(line for line in process.stdout if line.startswith("step"))
        process.send_signal(number)
        output, errors = process.communicate(timeout=100)
    assert (process.returncode, errors) == (0, "")
    assert f"Saved at step {Checkpoint.load(tmp_path / 'run/checkpoint.npz').step:,}." in output


def test_a_write_that_runs_out_of_room_loses_no_checkpoint(tiny, processes, tmp_path):
    run = train(tiny(buffer_size=10**5, steps=400, evaluation_interval=4000), tmp_path / "run").run
    before, outcomes = run.checkpoint.read_bytes(), processes.Queue()
    process = processes.Process(target=go_on_with_little_room, args=(run.path, outcomes))
    process.start()
    process.join()
    assert outcomes.get(timeout=10) == (errno.EFBIG, str(run.checkpoint))
    assert run.checkpoint.read_bytes() == before
    assert not list(run.path.glob("*.partial"))
    assert resume(run.path, 800).step == 800
