"""The replay in headless Chromium, against numbers worked out from the trajectory's arrays."""

import dataclasses
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy.spatial.distance import cdist

from herding_env.drawing.packing import pack
from herding_env.drawing.palette import DARK, LIGHT
from herding_env.drawing.recordings import cut_at
from herding_env.drawing.replay import MAX_FRAMES, save_replay
from pages import chromium, embedded_data, embedded_texts, fits_its_window, visit
from pictures import (
    AWKWARD_NAME,
    across_the_edge,
    episode,
    orange_columns,
    pixels_of,
    staged,
    westward,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def path(tmp_path):
    return tmp_path / "replay.html"


def time_shown(page):
    return float(page.locator("output").inner_text().removeprefix("t = "))


def readout(page, panel=0):
    cells = page.locator(".panel").nth(panel).locator("[data-value]")
    pairs = cells.evaluate_all("cells => cells.map(own => [own.dataset.value, own.textContent])")
    return {name: float(text) for name, text in pairs}


def assert_reads(page, run, frame, panel=0):
    state, shown = run.states[frame], readout(page, panel)
    sheep, centre = state.sheep_positions, state.sheep_positions.mean(axis=0)
    headings = np.exp(1j * np.arctan2(*state.sheep_velocities.T[::-1]))
    assert shown["distance"] == pytest.approx(np.hypot(*centre - state.target), abs=0.0051)
    assert shown["dispersion"] == pytest.approx(sheep.var(axis=0).sum(), abs=0.051)
    assert shown["polarisation"] == pytest.approx(abs(headings.mean()) if frame else 0, abs=6e-4)
    nearest = np.sort(cdist(sheep, sheep))[:, 1].mean()
    assert shown["nearest_neighbour"] == pytest.approx(nearest, abs=6e-4)
    assert shown["groups"] == 1


def scrub(page, frame):
    page.get_by_role("slider").fill(str(frame))


def picture(page):
    return Image.open(io.BytesIO(page.locator("canvas").first.screenshot())).convert("RGB")


def places_of(page, path, colour):
    """In the plane, the pixels of this colour."""
    view, canvas = embedded_data(path)[0]["runs"][0]["panes"][0]["view"], picture(page)
    offsets = (pixels_of(canvas, colour) - np.divide(canvas.size, 2)) * (1, -1)
    return offsets * view["width"] / canvas.width + (view["x"], view["y"])


def test_two_policies_play_and_scrub_in_step(browser, path):
    runs = [episode(), episode(policy="collect-and-drive")]
    save_replay(runs, path)
    with visit(browser, path, reduced_motion="no-preference") as page:
        expect(page.locator("output")).not_to_have_text("t = 0")
        scrub(page, 100)
        page.get_by_role("button", name="Play").click()
        expect(page.locator("output")).not_to_have_text("t = 100")
        page.keyboard.press("ArrowRight")
        assert time_shown(page) > 100
        for panel, run in enumerate(runs):
            assert_reads(page, run, int(time_shown(page)), panel)
        for frame in (0, 1, 333, 900):
            scrub(page, frame)
            assert time_shown(page) == frame
            for panel, run in enumerate(runs):
                assert_reads(page, run, frame, panel)


def test_keys_and_curves_move_the_cursor(browser, path):
    save_replay([episode()], path)
    with visit(browser, path) as page:
        for key, time in [
            ("ArrowRight", 1),
            ("Shift+ArrowRight", 11),
            ("ArrowLeft", 10),
            ("Home", 0),
            ("ArrowLeft", 0),
            ("End", 900),
        ]:
            page.keyboard.press(key)
            assert time_shown(page) == time
        chart = page.locator("[data-curve=distance]")
        line = chart.locator(".line").evaluate("line => line.getBoundingClientRect().toJSON()")
        page.mouse.click(line["x"] + line["width"] / 3, line["y"] + 20)
        assert time_shown(page) == pytest.approx(300, abs=4)
        dot = chart.locator(".point").bounding_box()
        assert dot["x"] + dot["width"] / 2 == pytest.approx(line["x"] + line["width"] / 3, abs=3)
        for key in ["+", "+", "+", "+", "-"]:
            page.keyboard.press(key)
        assert page.get_by_label("Speed").input_value() == "4"
        scrub(page, 880)
        page.keyboard.press("Space")
        expect(page.locator("output")).to_have_text("t = 900")
        expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_the_article_shows_gathering_a_straight_drive_and_an_orbit(browser, path):
    run = episode()
    save_replay([run], path)
    with visit(browser, path) as page:
        sheep, dog = {}, {}
        for frame in (0, 45, 200, 350, 800, 815, 830):
            scrub(page, frame)
            sheep[frame] = places_of(page, path, LIGHT.sheep)
            dog[frame] = places_of(page, path, LIGHT.policy(0)).mean(axis=0)
            gaps = cdist(run.states.sheep_positions[frame], sheep[frame])
            assert gaps.min(axis=1).max() < 1.5
            assert dog[frame] == pytest.approx(run.states.dog_positions[frame, 0], abs=2)
            assert page.locator(".penned").is_visible() == (frame > 400)
        assert sheep[45].var(axis=0).sum() < 0.6 * sheep[0].var(axis=0).sum()
        bearings = [np.arctan2(*sheep[frame].mean(axis=0)) for frame in (45, 200, 350)]
        assert np.ptp(bearings) < 0.1
        orbit = np.array([dog[800], dog[815], dog[830]])
        assert np.ptp(np.hypot(*orbit.T)) < 3
        assert cdist(orbit, orbit)[np.triu_indices(3, 1)].min() > 50


def test_following_keeps_the_flock_in_the_middle(browser, path):
    save_replay([episode()], path)
    with visit(browser, path) as page:
        page.keyboard.press("f")
        canvas = picture(page)
        middle = pixels_of(canvas, LIGHT.sheep).mean(axis=0)
        assert middle == pytest.approx(np.divide(canvas.size, 2), abs=4)


def test_a_phone_in_the_dark_shows_names_as_text(browser, path):
    run = dataclasses.replace(episode(horizon=20), policy=AWKWARD_NAME)
    save_replay([run, run], path)
    with visit(browser, path, width=340, color_scheme="dark") as page:
        assert page.locator(".panel h3").all_inner_texts() == [AWKWARD_NAME] * 2
        assert fits_its_window(page)
        assert len(pixels_of(picture(page), DARK.ground)) > 50_000
        page.get_by_role("button", name="light and dark").click()
        assert len(pixels_of(picture(page), LIGHT.ground)) > 50_000


def test_a_trail_does_not_streak_across_a_torus(browser, path):
    save_replay([across_the_edge()], path)
    with visit(browser, path) as page:
        scrub(page, 20)
        left, middle, right = np.array_split(orange_columns(picture(page)), 3)
        assert (left.any(), middle.any(), right.any()) == (True, False, True)


def test_unlike_runs_share_a_page(browser, path):
    runs = [episode(scenario, "random", 6) for scenario in ("obstacles", "pen", "three-dogs")]
    runs += [episode("netlogo", "idle", 9), episode("driver-evader", "constant", 3)]
    runs += [episode("waypoints", horizon=4), cut_at(episode(horizon=20), 0)]
    save_replay(runs, path)
    with visit(browser, path) as page:
        page.keyboard.press("End")
        assert time_shown(page) == 9
        assert_reads(page, runs[2], 6, panel=2)
        assert_reads(page, runs[5], 4, panel=5)
        assert_reads(page, runs[6], 0, panel=6)
        assert "distance" not in readout(page, 3)
        assert readout(page, 3)["groups"] == runs[3].order["groups"][-1] > 1
        assert len(pixels_of(picture(page), LIGHT.rock, 1)) > 1000


def test_a_long_run_is_thinned_and_keeps_its_end(browser, path):
    times = np.arange(2 * MAX_FRAMES + 2)
    sheep = np.column_stack([times, 0 * times])[:, None]
    save_replay([staged("random", sheep, sheep + 9)], path)
    with visit(browser, path) as page:
        expect(page.locator(".thinned")).to_contain_text("1,002 of 3,004 frames")
        page.keyboard.press("End")
        assert time_shown(page) == readout(page)["distance"] == 3003


def test_a_large_flock_is_thinned_and_measured_whole(browser, path):
    sheep = np.random.default_rng(0).normal(0, 300, (2, 5000, 2))
    save_replay([staged("boid-sheep", sheep, np.zeros((2, 1, 2)))], path)
    with visit(browser, path) as page:
        expect(page.locator(".thinned")).to_contain_text("2,000 of 5,000 animals")
        assert readout(page)["dispersion"] == round(sheep[0].var(axis=0).sum())


def test_the_page_unpacks_what_was_packed(browser, path):
    random = np.random.default_rng(0)
    values = random.uniform(-1, 1, (40, 9)) * 10.0 ** np.arange(-1, 8)
    values[:2, 0] = 1e300, -1e300
    save_replay([episode(horizon=20)], path)
    with visit(browser, path) as page:
        script = "async packed => [...(await unpack(packed)).values]"
        unpacked = np.reshape(page.evaluate(script, pack(values, 0.02)), values.shape)
    np.testing.assert_allclose(
        unpacked, values.clip(-0.02 * 2**29, 0.02 * 2**29), atol=0.021, rtol=0
    )


@pytest.mark.parametrize(
    ("scenario", "policy"), [("article", "heuristic"), ("boid-sheep", "random")]
)
def test_300_frames_of_31_animals_take_at_most_37_kib(path, scenario, policy):
    run = episode(scenario, policy, horizon=299)
    assert run.states.sheep_positions.shape == (300, 30, 2)
    save_replay([run], path)
    (text,) = embedded_texts(path)
    assert len(text) <= 37 * 1024
    assert "Thinned" not in path.read_text("utf-8")


def test_a_tasks_own_measures_are_read_out_and_plotted(browser, path):
    run = westward()
    save_replay([run], path)
    with visit(browser, path) as page:
        titles = page.locator(".curves h3").all_inner_texts()
        assert titles[:3] == ["Way <west>", "Any sheep in the east", "Distance to target"]
        for frame in (0, 10):
            scrub(page, frame)
            x, shown = run.states.sheep_positions[frame, :, 0], readout(page)
            assert shown["west"] == pytest.approx(-x.mean() / 1e4, rel=0.005)
            assert shown["astray"] == (x.max() > 0)
        expect(page.locator(".penned")).to_have_text("at the goal")
        expect(page.locator(".penned")).to_be_visible()
