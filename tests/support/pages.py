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
def visit(browser, path, width=1280, **options):
    """Fails if the page logs anything, raises, or asks for anything but itself."""
    options = {"reduced_motion": "reduce", **options}  # So that a replay starts paused.
    complaints, requests = [], []
    expect.set_options(timeout=_PATIENCE_MS)
    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator("[aria-busy]")).to_have_count(0)
        yield page
        assert complaints == []
        assert requests == [path.as_uri()]


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def embedded_texts(path):
    """The JSON of each chart and player in a page."""
    return re.findall(r'<script type="application/json">(.*?)</script>', path.read_text("utf-8"))


def embedded_data(path):
    return [json.loads(text) for text in embedded_texts(path)]
