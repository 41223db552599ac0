"""Every kind of picture shows a flock in three dimensions from above and from the side."""

import io

import numpy as np
import pytest
from PIL import Image

from envs import make
from herding_env import State, Trajectory, load_config
from herding_env.drawing.animation import save_gif
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.poster import poster
from herding_env.drawing.replay import save_replay
from pages import chromium, visit
from pictures import lines_of, pixels_of

pytestmark = pytest.mark.slow

# From the flock to the falcon. Its three components differ, so that no two axes can be confused.
OFFSET = np.array([60, -90, 30])


@pytest.fixture(scope="module")
def run():
    birds = np.random.default_rng(0).uniform(-6, 6, (1, 100, 3)).repeat(2, axis=0)
    birds += [-80, 40, -10] - birds.mean(axis=1, keepdims=True)
    falcon = birds.mean(axis=1, keepdims=True) + OFFSET
    states = State(
        birds, 0 * birds, falcon, 0 * falcon, np.tile([120.0, 0, 0], (2, 1)), np.arange(2.0)
    )
    return Trajectory(load_config("falcon"), states, 0 * falcon[1:], "")


def assert_shows_both_views(picture, title_rows=0):
    """The cylinder's diameter of 160 gives the scale."""
    pixels = np.array(picture.convert("RGB"))
    line = round(0.7 * len(pixels))
    for rows, upward in [(pixels[title_rows : line - 2], 1), (pixels[line + 2 : -30], 2)]:
        columns, counts = np.unique(pixels_of(rows, LIGHT.danger_zone)[:, 0], return_counts=True)
        scale = np.ptp(columns[counts > 25]) / 160
        falcon, flock = (
            np.median(pixels_of(rows, colour, 10), axis=0)
            for colour in (LIGHT.policy(0), LIGHT.sheep)
        )
        assert (falcon - flock) * [1, -1] / scale == pytest.approx(OFFSET[[0, upward]], abs=6)


def test_a_frame(run):
    with make("falcon", render_mode="rgb_array") as env:
        state = run.states[0]
        env.reset(seed=0, options={"sheep": state.sheep_positions, "dogs": state.dog_positions})
        frame = env.render()
    assert frame.shape == (480, 480, 3)
    assert_shows_both_views(Image.fromarray(frame))


def test_frames_travel_with_a_flock_that_has_no_dog():
    with make("starlings", render_mode="rgb_array") as env:
        env.reset(seed=0)
        for _ in range(60):
            env.step(np.zeros(0))
        above, side = np.split(env.render(), [336])
    for pane in (above, side):
        middle = np.mean(pixels_of(pane, LIGHT.sheep), axis=0)  # The view follows the mean.
        assert middle == pytest.approx([240, len(pane) / 2], abs=8)


def test_a_gif(run, tmp_path):
    save_gif([run], tmp_path / "run.gif", seconds=0.1, width=800)
    with Image.open(tmp_path / "run.gif") as gif:
        assert_shows_both_views(gif, title_rows=40)


def test_a_replay(run, tmp_path):
    save_replay([run], tmp_path / "run.html")
    with chromium() as browser, visit(browser, tmp_path / "run.html") as page:
        picture = Image.open(io.BytesIO(page.locator("canvas").screenshot()))
    frame = pixels_of(picture, LIGHT.paper, 0)
    frame = frame[(frame > 5).all(axis=1) & (frame < np.subtract(picture.size, 5)).all(axis=1)]
    close_up = (*frame.min(axis=0).astype(int), *frame.max(axis=0).astype(int))
    assert np.ptp(pixels_of(picture.crop(close_up), LIGHT.sheep, 10), axis=0).min() > 60
    picture.paste(LIGHT.ground, close_up)
    assert_shows_both_views(picture)


def test_a_poster_also_has_a_close_up(run):
    maps, state = poster([run]).axes[:4], run.states[-1]
    for axes, upward in zip(maps, [1, 2, 1, 2], strict=True):
        drawn = [body[:-1].mean(axis=0) for body in lines_of(axes, face=LIGHT.sheep)[-100:]]
        np.testing.assert_allclose(drawn, state.sheep_positions[:, [0, upward]], atol=1e-9)
        assert all(axes.viewLim.contains(*place) for place in drawn)
    assert maps[2].viewLim.width < maps[0].viewLim.width / 4
