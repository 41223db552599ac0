"""A new user's first commands. scripts/test-lowest.sh runs them on old versions."""

import contextlib
import json
import re
import subprocess
import sys
import time
import urllib.request

import pytest

from herding_agents.cli import main

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def tensorboard(folder):
    """Serves `folder` on a free port, and yields a function that asks the server for JSON."""
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", folder, "--load_fast", "false"]
    command += ["--host", "127.0.0.1", "--port", "0"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+/", said)):
                line = server.stderr.readline()
                assert line, f"TensorBoard stopped:\n{said}"
                said += line
            yield lambda path: json.load(direct.open(address[0] + path, timeout=60))
        finally:
            server.kill()


def test_simulate_train_and_open_tensorboard(tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [
        ["simulate", "--policy", "heuristic", "ddpg", "--task.horizon", "20", "--out", "episode"],
        ["draw", "episode/trajectory.npz", "--seconds", "0.2", "--out", "a.png", "a.gif"],
        ["train", "--config", str(tiny_run.path / "config.yaml"), "--out", "run"],
    ]
    assert [main(command) for command in commands] == [0, 0, 0]
    assert (tmp_path / "episode/replay.html").stat().st_size
    with tensorboard(tmp_path / "run") as ask:
        deadline = time.monotonic() + 60  # It reads the logs in the background.
        while not any(tags := ask("data/plugin/scalars/tags").values()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert any("success" in tag for run in tags for tag in run)
