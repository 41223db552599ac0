"""`herding play`, on a virtual screen, with the pointer moved by another program."""

import contextlib
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab

from herding_agents import simulate
from herding_agents.cli import main
from herding_agents.cli.play import usual_rivals
from herding_agents.policies.base import Policy, as_actions
from herding_agents.policies.rules.mouse import steer
from herding_env import Trajectory, load_config
from herding_env.arrays import as_complex
from herding_env.drawing.palette import LIGHT
from pictures import pixels_of


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def display():
    pytest.importorskip("tkinter")
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Xvfb and xdotool")
    flags = "-displayfd 1 -screen 0 800x600x24 -nolisten tcp -noreset"
    with running(["Xvfb", *flags.split()]) as screen:
        yield f":{screen.stdout.readline().strip()}"


@pytest.mark.slow
def test_the_dog_runs_to_the_pointer_and_the_scores_follow(display, tmp_path):
    settings = os.environ | {"DISPLAY": display}
    flags = f"--seed 3 --task.horizon 30 --seconds 0.3 --out {tmp_path}"

    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], env=settings, check=True)

    def until(condition):
        limit = time.monotonic() + 300  # It only bounds a failure.
        while not condition():
            assert game.poll() is None
            assert time.monotonic() < limit
            time.sleep(0.1)

    def shown(colour, box=None):
        return pixels_of(ImageGrab.grab(box, xdisplay=display), colour, 1)

    command = [sys.executable, "-m", "herding_agents", "play", *flags.split()]
    with running(command, env=settings) as game:
        until(lambda: len(shown(LIGHT.page, (300, 0, 500, 20))) > 1000)  # It asks for a click.
        target = shown(LIGHT.pen).mean(axis=0).round()
        assert (abs(target - (400, 300)) > 20).all()  # So a mirrored axis would show.
        xdotool("mousemove", *target.astype(int))
        time.sleep(0.5)
        assert not (tmp_path / "trajectory.npz").exists()
        xdotool("click", 1)
        until(lambda: len(shown(LIGHT.page, (300, 250, 500, 350))) > 10_000)  # The scores.
        while game.poll() is None:
            xdotool("click", 1, "sleep", 0.1)
        assert game.returncode == 0
        printed = game.stdout.read()
    yours, rule, learned = (
        Trajectory.load(tmp_path / f"trajectory{number}.npz") for number in ("", "-2", "-3")
    )
    assert [run.policy for run in (yours, rule, learned)] == ["you", "heuristic", "ddpg"]
    assert all(f" {name} " in f" {printed}" for name in ("you", "heuristic", "ddpg", "Success"))
    dog = yours.states.dog_positions[:, 0]
    assert np.hypot(*dog[0]) > 50
    assert dog[-1] == pytest.approx(yours.states.target[-1], abs=2)
    for rival in (rule, learned):
        assert (rival.states.sheep_positions[0] == yours.states.sheep_positions[0]).all()
    assert (tmp_path / "replay.html").exists()


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("random", {}),
        ("random", {"sensing.delay": 3}),
        ("random", {"dogs.friction": 0, "dogs.max_acceleration": 1}),
        ("gather", {"dogs.count": 1, "task.horizon": 4}),
    ],
)
def test_any_kind_of_dog_stops_at_the_pointer(scenario, settings):
    config = load_config(scenario, {"task.horizon": 90, "flock.size": 3}, settings)
    goal = config.scale.length * (0.3 - 0.4j)

    class Pointed(Policy):
        def act(self, observations):
            state = self.batch.state()
            gap, velocity = goal - as_complex(state.dog_positions), as_complex(state.dog_velocities)
            return as_actions(np.array([[steer(config, gap.item(), velocity.item())]]))

    path = as_complex(simulate(Pointed, config).states.dog_positions[:, 0])
    assert abs(path[-10:] - goal).max() < 0.01 * abs(path[0] - goal)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "rivals"),
    [("pen", ["heuristic", "ddpg-pen"]), ("wrong-side", ["heuristic", "ddpg"])],
)
def test_the_rival_network_is_the_one_for_the_scenario(scenario, rivals):
    assert usual_rivals(load_config(scenario)) == rivals


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--scenario three-dogs", 2, "try --dogs.count 1"),
        ("--against idle --seconds 0", 2, "--seconds must be from"),
        ("--against heuristik", 2, "heuristic"),
        ("--against idle", 1, "herding play needs"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="only X11 can be without a display")
def test_a_game_that_cannot_start_says_why(flags, status, cause, monkeypatch, tmp_path, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert main(["play", *flags.split(), "--out", str(tmp_path / "game")]) == status
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "game").exists()
