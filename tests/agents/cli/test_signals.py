"""Real signals, sent to real processes."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import psutil
import pytest

from herding_agents import interrupts
from herding_agents.cli import main

pytestmark = pytest.mark.slow

# The first survives every exception. The second never lets Python run a handler.
DEAF = """
import time

def act(observation):
    while True:
        try:
            print("stuck", flush=True)
            time.sleep(100)
        except BaseException:
            pass
"""
NATIVE = """
import ctypes

def act(observation):
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    libc.pthread_mutex_init(mutex, None)
    libc.pthread_mutex_lock(mutex)
    print("stuck", flush=True)
    libc.pthread_mutex_lock(mutex)
"""
REWARD = """
import pathlib, time
from herding_env import register_reward

@register_reward
def stuck(step):
    if pathlib.Path("run/checkpoint.npz").exists() and pathlib.Path("hang").exists():
        print("stuck", flush=True)
        time.sleep(1000)
    return 0 * step.state.time
"""
TRAIN = "train --out run --steps 10000000 --task.horizon 2 --training.evaluation_episodes 1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tmp").mkdir()


@contextlib.contextmanager
def started(arguments, until):
    """The command, once it has printed a line that begins with `until`."""
    with subprocess.Popen(
        [sys.executable, "-m", "herding_agents", *arguments.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(Path("tmp").absolute())},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert any(line.startswith(until) for line in process.stdout), process.stderr.read()
            yield process
        finally:
            process.kill()


def press_twice(process):
    while psutil.Process(process.pid).status() != psutil.STATUS_SLEEPING:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    time.sleep(0.5)
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors) == (130, "herding: interrupted\n")


@pytest.mark.parametrize("code", [DEAF, NATIVE], ids=["deaf", "native"])
def test_the_second_ctrl_c_ends_a_policy_that_never_returns(code):
    Path("dog.py").write_text(code)
    with started("simulate --policy dog:act", "stuck") as process:
        press_twice(process)


def test_the_second_ctrl_c_ends_training_that_is_stuck_and_the_checkpoint_is_whole(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("stuck_term.py").write_text(REWARD)
    Path("hang").touch()
    with started(f"{TRAIN} --import stuck_term.py --reward.stuck 1", "stuck") as process:
        press_twice(process)
    Path("hang").unlink()
    assert main(["train", "--import", "stuck_term.py", "--resume", "run", "--steps", "64"]) == 0


def test_sigterm_saves_a_run_and_leaves_no_temporary_file():
    with started(TRAIN, "step") as process:
        process.terminate()
        output, errors = process.communicate(timeout=100)
    assert (process.returncode, errors) == (143, "")
    assert "Saved at step" in output
    assert [path for path in Path("tmp").rglob("*") if path.is_file()] == []
    assert not list(Path().rglob("*.partial"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_a_launcher_sends_twice_at_once_still_lets_a_run_save(number, monkeypatch):
    monkeypatch.setattr(interrupts.time, "monotonic", lambda: 1.0)
    with interrupts.deferred() as stop:
        signal.raise_signal(number)
        signal.raise_signal(number)
    assert stop.number == number


def test_main_leaves_the_process_as_it_found_it(monkeypatch):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return handlers, signal.set_wakeup_fd(-1), warnings.formatwarning, sys.stdout.errors

    monkeypatch.setattr(warnings, "formatwarning", lambda *_: "")
    before = state()
    assert main(["simulate", "--task.horizon", "2"]) == 0
    assert state() == before
