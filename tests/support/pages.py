"""Opening the project's pages in a real browser."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# Generous, as it only bounds a failure.
_PATIENCE_MS = 60_000
PHONE = {"width": 360, "height": 640, "has_touch": True, "is_mobile": True}


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        places = [*map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])]
        places.append(playwright.chromium.executable_path)
        found = next((place for place in places if place and Path(place).exists()), None)
        if not found:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("no browser: install chromium, or run `playwright install chromium`")
        with playwright.chromium.launch(executable_path=found, args=_QUIET) as browser:
            yield browser


@contextlib.contextmanager
def visit(browser, path, width=1280, height=800, **options):
    """Fails if the page logs anything, raises, or asks for anything but itself."""
    options = {"reduced_motion": "reduce", **options}  # So that a replay starts paused.
    complaints, requests = [], []
    expect.set_options(timeout=_PATIENCE_MS)
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator("[aria-busy]")).to_have_count(0)
        yield page
        assert complaints == []
        assert set(requests) == {path.as_uri()}


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def is_in_view(part):
    """Whether all of its height is in its window."""
    box = "own.getBoundingClientRect()"
    return part.evaluate(f"own => {box}.top >= 0 && {box}.bottom <= innerHeight")


def swipe(page, part, start, move):
    """Drags a finger by `move` pixels, from `start` in shares of the part's width and height."""
    box, session = part.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"]
    for step in range(31):
        point = {"x": x + move[0] * step / 30, "y": y + move[1] * step / 30}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    page.wait_for_timeout(150)  # A finger that rests before it lifts does not fling the page.
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def embedded_texts(path):
    """The JSON of each chart and player in a page."""
    return re.findall(r'<script type="application/json">(.*?)</script>', path.read_text("utf-8"))


def embedded_data(path):
    return [json.loads(text) for text in embedded_texts(path)]
