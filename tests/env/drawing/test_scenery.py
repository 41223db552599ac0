"""Every kind of picture shows the scenery of a task, be it shipped or a user's."""

import functools
import io

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from envs import make, ring
from herding_env import Disc, Line, Marks, PluginError, Task, register_task
from herding_env.drawing.animation import save_gif
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.poster import poster
from herding_env.drawing.replay import save_replay
from herding_env.drawing.scene import Scene
from pages import chromium, visit
from pictures import pixels_of, staged

# Two are being fetched. The third is in the goal, and the fourth is pushed the wrong way.
SHEEP = [(15, 0), (-15, 0), (0, 4), (0, -15)]
DOGS = [(-17, 0), (17, 0), (0, 5), (0, -14)]


def test_a_sheep_is_fetched_by_the_nearest_dog_behind_it():
    run = staged("gather", [SHEEP] * 2, [[*DOGS, (16, 1)]] * 2)
    assert Scene(run.frames).ties.tolist() == [[4, 0, -1, -1]] * 2


def frame(scenario, sheep, dogs, **sections):
    sizes = {"flock.size": len(sheep), "dogs.count": len(dogs)}
    env = make(scenario, sizes | sections, render_mode="rgb_array")
    env.reset(seed=0, options={"sheep": sheep, "dogs": dogs})
    return env.render()


def screenshot(scenario, sheep, dogs, path, **sections):
    save_replay([staged(scenario, [sheep] * 2, [dogs] * 2, **sections)], path)
    with chromium() as browser, visit(browser, path) as page:
        return Image.open(io.BytesIO(page.locator("canvas").screenshot()))


def gif(scenario, sheep, dogs, path, **sections):
    save_gif([staged(scenario, [sheep] * 2, [dogs] * 2, **sections)], path, width=700, seconds=0.1)
    with Image.open(path) as picture:
        return picture.convert("RGB").crop((0, 40, *picture.size))  # Below the coloured title.


def still(scenario, sheep, dogs, **sections):
    figure = poster([staged(scenario, [sheep] * 2, [dogs] * 2, **sections)])
    for label in figure.axes[0].texts:
        label.set_visible(False)
    figure.savefig(file := io.BytesIO(), format="png")
    left, bottom, right, top = figure.axes[0].bbox.extents
    picture = Image.open(file)
    return picture.crop((left, picture.height - top, right, picture.height - bottom))


@pytest.fixture(params=["frame", "gif", "poster", pytest.param("replay", marks=pytest.mark.slow)])
def draw(request, tmp_path):
    return {
        "frame": frame,
        "poster": still,
        "gif": functools.partial(gif, path=tmp_path / "animation.gif"),
        "replay": functools.partial(screenshot, path=tmp_path / "replay.html"),
    }[request.param]


def test_a_fetched_sheep_has_its_dogs_colour(draw):
    picture = draw("gather", SHEEP, DOGS)
    first, second, idle = (pixels_of(picture, LIGHT.policy(dog))[:, 0] for dog in range(3))
    assert first.max() < idle.min() < idle.max() < second.min()
    assert min(np.ptp(first), np.ptp(second)) > 1.3 * np.ptp(idle)


def test_only_the_stubborn_sheep_is_marked(draw):
    sheep = [(-150, 0), *ring(9, 30, (100, 0))]
    picture = draw("stubborn", sheep, [(0, 100)])
    marked = pixels_of(picture, LIGHT.marked, 20)[:, 0]
    assert len(marked) > 10
    assert marked.max() < np.shape(picture)[1] / 3


class Shelter(Task):
    """Scenery of every plain kind, some of which follows the animals."""

    kind: str = "shelter"

    def at_goal(self, step):
        return step.state.time < 0

    def scenery(self, step):
        return [
            Disc((-100, 0), 40, "shelter"),
            Disc(step.state.dog_positions[:, 0], 20, "bite", "keep_out"),
            Line([(-100, -90), (100, -90)], "brook", "keep_out"),
            Marks(step.state.sheep_positions[..., 0] > 150, "strays", "guide"),
        ]


def test_a_users_scenery_is_drawn_where_it_is(draw):
    register_task(Shelter)
    picture = draw("random", [(0, 30), (200, 50)], [(100, 0)], task={"kind": "shelter"})
    shelter, bite, stray = (
        (pixels.min(axis=0) + pixels.max(axis=0)) / 2
        for colour, tolerance in [(LIGHT.pen, 0), (LIGHT.danger_zone, 0), (LIGHT.marked, 20)]
        for pixels in [solid(pixels_of(picture, colour, tolerance), tolerance == 0)]
    )
    scale = (bite - shelter)[0] / 200
    assert (stray - shelter) * (1, -1) / scale == pytest.approx([300, 50], abs=4)
    brook = pixels_of(picture, LIGHT.danger, 70)[:, 1].max()
    assert (brook - shelter[1]) / scale == pytest.approx(90, abs=3)


def solid(pixels, is_area):
    """Without the stray pixels in which the edges of other colours blend to this one."""
    counts = KDTree(pixels).query_ball_point(pixels, 2, return_length=True)
    return pixels[counts > 8 * is_area]


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (Disc((0, np.nan), 1), "NaN"),
        (Disc((0, 0, 0), 1), "shape"),
        (Marks([True]), "shape"),
        (Line([(0, 0), (1, 1)], style="gaol"), "did you mean 'goal'"),
        ("disc", "is a Disc"),
    ],
)
def test_faulty_scenery_is_named(item, reason, monkeypatch):
    monkeypatch.setattr(register_task(Shelter), "scenery", lambda *_: [item])
    with pytest.raises(PluginError, match=reason):
        frame("random", [(0, 30), (200, 50)], [(100, 0)], task={"kind": "shelter"})
