"""The replay's controls and legend, with a real mouse, keyboard and finger."""

import pytest
from playwright.sync_api import expect

from herding_env.drawing.recordings import cut_at
from herding_env.drawing.replay import save_replay
from pages import PHONE, chromium, is_in_view, swipe, visit
from pictures import across_the_edge, episode

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "replay.html"
    save_replay([episode()], path)
    return path


def time_shown(page):
    return float(page.locator("output").inner_text().removeprefix("t = "))


def is_playing(page):
    return page.locator("[name=play]").get_attribute("aria-label") == "Pause"


def test_a_vertical_swipe_on_a_curve_only_scrolls_and_a_sideways_one_seeks(browser, path):
    with visit(browser, path, **PHONE) as page:
        chart = page.locator("[data-curve=dispersion]")
        page.get_by_label("Speed").select_option("0.1")
        page.get_by_role("button", name="Play").tap()
        chart.scroll_into_view_if_needed()
        top = page.evaluate("scrollY")
        swipe(page, chart, (0.8, 0.9), (3, -90))
        assert page.evaluate("scrollY") > top + 30
        assert is_playing(page)
        assert time_shown(page) < 300
        chart.scroll_into_view_if_needed()
        swipe(page, chart, (0.5, 0.5), (170, 4))
        assert (is_playing(page), time_shown(page)) == (False, 900)
        chart.tap(position={"x": 20, "y": 40})
        assert time_shown(page) == 0


def test_a_phone_has_a_long_scrub_bar_and_no_keys(browser, path):
    with visit(browser, path, **PHONE) as page:
        for width in (320, 390, 701, 900):
            page.set_viewport_size({"width": width, "height": 640})
            assert page.get_by_role("slider").bounding_box()["width"] >= 220
            assert page.locator("kbd:visible").count() == 0
            boxes = [one.bounding_box() for one in page.locator("button, select, input").all()]
            assert min(min(box["width"], box["height"]) for box in boxes) >= 44


@pytest.mark.parametrize("count", [1, 2, 12])
def test_the_controls_are_in_view_in_a_low_window(browser, tmp_path, count):
    save_replay([episode(horizon=20)] * count, tmp_path / "replay.html")
    with visit(browser, tmp_path / "replay.html", 1366, 650) as page:
        controls, first = page.locator(".controls"), page.locator(".panel").first.bounding_box()
        assert is_in_view(controls)
        assert first["y"] + first["height"] <= controls.bounding_box()["y"]
        for size in [(1366, 650), (360, 640)]:
            page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
            for part in (page.locator(".panel").first, page.locator(".curves .card").last):
                part.scroll_into_view_if_needed()
                assert is_in_view(controls)


def test_space_plays_and_pauses_after_a_click_and_presses_a_button_after_tab(browser, path):
    with visit(browser, path) as page:
        follow, speed = page.get_by_role("button", name="Follow"), page.get_by_label("Speed")
        for control in (follow, page.locator("#theme"), page.locator("[name=play]"), speed):
            control.click()
            if control is speed:
                page.keyboard.press("Escape")
            was_playing = is_playing(page)
            page.keyboard.press("Space")
            assert is_playing(page) != was_playing
        expect(follow).to_have_attribute("aria-pressed", "true")
        assert page.evaluate("document.documentElement.className") == "dark"
        assert not speed.evaluate("select => select.matches(':open')")
        was_playing = is_playing(page)
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        expect(follow).to_have_attribute("aria-pressed", "false")
        assert is_playing(page) == was_playing


def test_the_legend_explains_the_terrain_and_shows_only_keys_that_work(browser, path, tmp_path):
    save_replay([episode(own, "idle", 2) for own in ("pen", "obstacles")], tmp_path / "a.html")
    save_replay([cut_at(across_the_edge(), 3)], tmp_path / "torus.html")
    shown = {}
    for file in (path, tmp_path / "a.html", tmp_path / "torus.html"):
        with visit(browser, file) as page:
            parts = page.locator(".key > span, kbd:visible").all_inner_texts()
            page.keyboard.press("Shift+F")
            follows = page.locator("[name=follow]").get_attribute("aria-pressed") == "true"
            assert follows == ("F" in parts)
            shown[file.stem] = {text.strip() for text in parts}
    terrain = {"pen", "fence", "obstacle"}
    assert terrain <= shown["a"]
    assert not terrain & shown["replay"]
    assert {"F", "target", "pen radius"} <= shown["replay"]
    assert {"F", "wraps round"} & shown["torus"] == {"wraps round"}


def test_the_chosen_theme_outlasts_a_reload(browser, path):
    with visit(browser, path, color_scheme="light") as page:
        for theme in ("dark", ""):
            page.locator("#theme").click()
            page.reload()
            assert page.evaluate("document.documentElement.className") == theme
        page.emulate_media(color_scheme="dark")  # It is back to following the system.
        expect(page.locator("html")).to_have_class("dark")
