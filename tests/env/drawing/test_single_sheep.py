"""Pictures show which dog fetches which sheep, and which sheep differ."""

import io

import numpy as np
import pytest
from PIL import Image

from envs import make, ring
from herding_env.drawing.animation import save_gif
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.replay import save_replay
from herding_env.drawing.single_sheep import fetchers
from pages import chromium, visit
from pictures import pixels_of, staged

# Two are being fetched. The third is in the goal, and the fourth is pushed the wrong way.
SHEEP = [(15, 0), (-15, 0), (0, 4), (0, -15)]
DOGS = [(-17, 0), (17, 0), (0, 5), (0, -14)]


def test_a_sheep_is_fetched_by_the_nearest_dog_behind_it():
    run = staged("gather", [SHEEP] * 2, [[*DOGS, (16, 1)]] * 2)
    assert fetchers(run.config, run.states, np.arange(4)).tolist() == [[4, 0, -1, -1]] * 2


def frame(scenario, sheep, dogs):
    env = make(
        scenario, {"flock.size": len(sheep), "dogs.count": len(dogs)}, render_mode="rgb_array"
    )
    env.reset(seed=0, options={"sheep": sheep, "dogs": dogs})
    return env.render()


def screenshot(scenario, sheep, dogs, path):
    save_replay([staged(scenario, [sheep] * 2, [dogs] * 2)], path)
    with chromium() as browser, visit(browser, path) as page:
        return Image.open(io.BytesIO(page.locator("canvas").screenshot()))


def gif(scenario, sheep, dogs, path):
    save_gif([staged(scenario, [sheep] * 2, [dogs] * 2)], path, width=700, seconds=0.1)
    with Image.open(path) as picture:
        return picture.convert("RGB").crop((0, 40, *picture.size))  # Below the coloured title.


@pytest.fixture(params=["frame", "gif", pytest.param("replay", marks=pytest.mark.slow)])
def draw(request, tmp_path):
    if request.param == "frame":
        return frame
    if request.param == "gif":
        return lambda *scene: gif(*scene, tmp_path / "animation.gif")
    return lambda *scene: screenshot(*scene, tmp_path / "replay.html")


def test_a_fetched_sheep_has_its_dogs_colour(draw):
    picture = draw("gather", SHEEP, DOGS)
    first, second, idle = (pixels_of(picture, LIGHT.policy(dog))[:, 0] for dog in range(3))
    assert first.max() < idle.min() < idle.max() < second.min()
    assert min(np.ptp(first), np.ptp(second)) > 1.3 * np.ptp(idle)


def test_only_the_stubborn_sheep_is_marked(draw):
    sheep = [(-150, 0), *ring(9, 30, (100, 0))]
    picture = draw("stubborn", sheep, [(0, 100)])
    marked = pixels_of(picture, LIGHT.odd, 20)[:, 0]
    assert len(marked) > 10
    assert marked.max() < np.shape(picture)[1] / 3
