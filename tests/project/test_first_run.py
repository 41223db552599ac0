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
from herding_agents.training.algorithms import ALGORITHMS, register_algorithm

pytestmark = pytest.mark.slow

EVOLUTION = (
    "--training.algorithm strong --training.envs 2 --steps 2 --training.episode_time 2 "
    "--training.evaluation_episodes 1 --task.horizon 2"
)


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
    @register_algorithm
    class Strong(ALGORITHMS["es"]):
        algorithm: str = "strong"
        strength: int = 1

    monkeypatch.chdir(tmp_path)
    commands = [
        ["simulate", "--policy", "heuristic", "ddpg", "--task.horizon", "20", "--out", "episode"],
        ["draw", "episode/trajectory.npz", "--seconds", "0.2", "--out", "a.png", "a.gif"],
        ["train", "--config", str(tiny_run.path / "config.yaml"), "--out", "runs/ddpg"],
        ["train", "--out", "runs/es", *EVOLUTION.split()],
    ]
    assert [main(command) for command in commands] == [0, 0, 0, 0]
    assert (tmp_path / "episode/replay.html").stat().st_size
    with tensorboard(tmp_path / "runs") as ask:
        deadline = time.monotonic() + 60  # It reads the logs in the background.
        while sum("eval/path" in tags for tags in ask("data/plugin/images/tags").values()) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        tags = ask("data/plugin/scalars/tags")
        experiment = ask("data/plugin/hparams/experiment?request=%7B%7D")
        (category,) = ask("data/plugin/custom_scalars/layout")["category"]
    assert all("eval/success_rate" in run for run in tags.values())
    assert "hold_error" in [chart["title"] for chart in category["chart"]]
    # Each algorithm has a key that the other lacks.
    assert {"tau", "strength"} <= {column["name"] for column in experiment["hparamInfos"]}
