"""`render()`: frames, Gymnasium's video recorder, and the window."""

import os
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from envs import make, make_vec, ring
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.window import DisplayError
from pictures import pixels_of

STILL = np.zeros(2, np.float32)
SHOW_A_WINDOW = """
import tkinter
import gymnasium, numpy as np
from PIL import ImageGrab

shown, twin = (
    gymnasium.make("herding_env:Herding-v0", render_mode=mode) for mode in ("human", "rgb_array")
)
for env in (shown, twin):
    env.reset(seed=0)
    for _ in range(5):
        env.render()
        env.step(np.ones(2, np.float32))
root = tkinter._default_root
root.update()
x, y = root.winfo_rootx(), root.winfo_rooty()
assert (np.asarray(ImageGrab.grab((x, y, x + 480, y + 480))) == twin.render()).all()
root.tk.call(root.protocol("WM_DELETE_WINDOW"))
shown.step(np.ones(2, np.float32))
assert tkinter._default_root is None
shown.close()
"""


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)


def middle_of(frame, colour):
    return pixels_of(frame, colour, 2).mean(axis=0)


def test_a_frame_is_a_true_map_with_y_upwards():
    with make(render_mode="rgb_array") as env:
        env.reset(options={"sheep": ring(30, 40, (150, 100)), "dogs": [[-90, 180]]})
        frame = env.render()
    assert (frame.shape, frame.dtype) == ((480, 480, 3), np.uint8)
    target = middle_of(frame, LIGHT.pen)
    flock, dog = (
        (middle_of(frame, own) - target) * (1, -1) for own in (LIGHT.sheep, LIGHT.policy(0))
    )
    scale = flock[0] / 150
    assert np.array([flock, dog]) / scale == pytest.approx(
        np.array([[150, 100], [-90, 180]]), abs=3
    )


def test_a_moved_target_is_drawn_where_it_is():
    with make("article", render_mode="rgb_array") as env:
        env.reset()
        env.step(STILL)
        before = middle_of(env.render(), LIGHT.pen)
        env.unwrapped.set_target([0, 60])
        right, down = middle_of(env.render(), LIGHT.pen) - before
        assert abs(right) < 1 < 40 < -down
        env.unwrapped.set_target([900, 0])
        assert middle_of(env.render(), LIGHT.pen)[0] > 360


@pytest.mark.parametrize(("scenario", "colour"), [("obstacles", LIGHT.rock), ("pen", LIGHT.wall)])
def test_terrain_is_drawn(scenario, colour):
    counts = []
    for name in (scenario, "random"):
        with make(name, render_mode="rgb_array") as env:
            env.reset(seed=0)
            counts.append(len(pixels_of(env.render(), colour, 1)))
    assert counts[0] > 300 + counts[1]


def test_each_flock_of_a_batch_looks_as_it_does_alone():
    envs = make_vec(2, render_mode="rgb_array")
    envs.reset(seed=[4, 5])
    for seed, frame in zip([4, 5], envs.render(), strict=True):
        with make(render_mode="rgb_array") as env:
            env.reset(seed=seed)
            assert (env.render() == frame).all()
    envs.close()


@pytest.mark.slow
def test_record_video_writes_the_episode(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    plain = make("article", {"task": {"horizon": 12}}, render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(plain, str(tmp_path / "videos"), lambda _: True) as env:
        env.reset()
        frames = [plain.render()]
        for _ in range(12):
            env.step(np.ones(2, np.float32))
            frames.append(plain.render())
    (path,) = (tmp_path / "videos").glob("*.mp4")
    with moviepy.VideoFileClip(path) as video:
        middle = video.get_frame(6 / 30).astype(int)
        assert video.duration == pytest.approx(13 / 30, abs=0.04)
    assert np.argmin([np.square(middle - frame).sum() for frame in frames]) == 6


@pytest.mark.skipif(sys.platform != "linux", reason="only X11 can be without a display")
def test_the_human_mode_says_that_it_needs_a_display(caplog):
    with make(render_mode="human", disable_env_checker=True) as env:
        env.reset()
        assert "render_mode='human' needs" in caplog.text
        with pytest.raises(DisplayError, match="rgb_array"):
            env.step(STILL)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="no xvfb-run, to give a window a screen")
def test_the_window_shows_the_frame_and_can_be_closed(tmp_path):
    pytest.importorskip("tkinter")
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 800x600x24 -nolisten tcp"]
    command = [*screen, sys.executable, "-c", SHOW_A_WINDOW]
    subprocess.run(command, check=True, env={**os.environ, "TMPDIR": str(tmp_path)})
