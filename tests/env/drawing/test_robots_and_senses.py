"""Pictures show an episode's own walls and goals, a robot's heading, and what a dog sees."""

import dataclasses
import io

import numpy as np
import pytest
from PIL import Image

from envs import make
from herding_agents import simulate
from herding_env import load_config
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.poster import poster
from herding_env.drawing.replay import save_replay
from pages import PHONE, chromium, embedded_data, fits_its_window, visit
from pictures import lines_of, pixels_of, staged

pytestmark = pytest.mark.slow


def test_a_poster_has_the_walls_of_its_own_episode():
    for seed in (0, 1):
        run = simulate("idle", load_config("maze", {"task.horizon": 1}), seed)
        walls = run.states.walls[0]
        lines = lines_of(poster([run]).axes[0], edge=LIGHT.wall)
        drawn = {tuple(line.ravel()) for line in lines}
        assert drawn >= {tuple(wall[:4]) for wall in walls if wall[4]}


@pytest.mark.parametrize("heading", [0.5, 2.5, -1.5])
def test_a_robot_at_rest_points_along_its_heading(heading):
    with make("random", {"dogs.model": "unicycle"}, render_mode="rgb_array") as env:
        env.reset(seed=0, options={"dogs": [[-150, 0]], "dog_headings": [heading]})
        frame = env.render()
    dog = pixels_of(frame, LIGHT.policy(0)).mean(axis=0)
    offsets = (pixels_of(frame, LIGHT.sheep, 60) - dog) * (1, -1)
    x, y = offsets[np.hypot(*offsets.T) < 30].mean(axis=0)
    assert np.arctan2(y, x) == pytest.approx(heading, abs=0.15)


def test_sheep_take_the_colour_of_their_goal():
    run = staged("random", [[(100, 0), (120, 0), (140, 0)]] * 2, [[(0, 90)]] * 2)
    goals = np.broadcast_to([(0.0, 0), (-200, 50), (0, 0)], (2, 3, 2))
    run = dataclasses.replace(run, states=dataclasses.replace(run.states, goals=goals))
    rings = lines_of(poster([run]).axes[0], edge=LIGHT.marked)
    assert [ring[:-1].mean(axis=0).round().tolist() for ring in rings] == [[-200, 50], [120, 0]]


def test_a_replay_shows_what_each_dog_sees(tmp_path):
    """Both dogs head north-east. The first sees one sheep, and a fence hides the other from it."""
    sheep, dogs = [(60, 160), (160, 110)], [(0, 100), (130, 80)]
    senses = {"sight": 200, "field_of_view": 120, "occlusion": True}
    sections = {"sensing": senses, "terrain": {"fences": [(100, 60, 100, 130)]}}
    run = staged("random", [sheep] * 2, [dogs] * 2, **sections)
    walls = np.broadcast_to(run.config.terrain.walls(), (2, 1, 5))
    run = dataclasses.replace(run, states=dataclasses.replace(run.states, walls=walls))
    save_replay([run], path := tmp_path / "replay.html")
    view = embedded_data(path)[0]["runs"][0]["panes"][0]["view"]

    def look(page, whose, places):
        page.get_by_label("Senses").select_option(whose)
        canvas = Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("RGB")
        offsets = (np.array(places) - (view["x"], view["y"])) * (1, -1) / view["width"]
        pixels = offsets * canvas.width + np.divide(canvas.size, 2)
        colours = np.array([canvas.getpixel(tuple(map(int, pixel))) for pixel in pixels], int)
        return (colours.max(axis=1) < 140).tolist(), (colours[:, 0] > colours[:, 2] + 15).tolist()

    # Ahead of the first dog, behind it, and behind the fence.
    ground = [(33, 137), (-13, 87), (113, 117)]
    with chromium() as browser:
        with visit(browser, path) as page:
            assert look(page, "0", sheep)[0] == [True, False]
            assert look(page, "1", sheep)[0] == [False, True]
            assert look(page, "all", sheep)[0] == [True, True]
            assert look(page, "0", ground)[1] == [True, False, False]
            assert look(page, "none", ground)[1] == [False, False, False]
        with visit(browser, path, **PHONE) as page:
            assert fits_its_window(page)
