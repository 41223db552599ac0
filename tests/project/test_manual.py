"""The reference pages, and the built manual in a real browser, opened as a file."""

import dataclasses
import importlib
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from herding_agents.cli import COMMANDS
from herding_agents.training.algorithms import ALGORITHMS
from herding_env import Config
from herding_env.config.schema.fields import Section
from herding_env.config.schema.flock import MODELS
from herding_env.config.task import TASKS
from pages import chromium

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_the_reference_pages_are_those_of_the_code():
    """If not, run scripts/reference.py."""
    for path, text in runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text


def public_names():
    sections = [(name, type(own)) for name, own in Config() if isinstance(own, Section)]
    for name, kinds in {"flock": MODELS, "task": TASKS, "training": ALGORITHMS}.items():
        sections += [(name, kind) for kind in kinds.values()]
    for name, kind in sections:
        yield from (f"{name}.{field.alias or key}" for key, field in kind.model_fields.items())
    for name in COMMANDS:
        yield f"herding {name}"
        options = importlib.import_module(f"herding_agents.cli.{name}").Options
        for field in dataclasses.fields(options):
            if not any(mark in str(field.type) for mark in ("Positional", "Suppress")):
                yield f"--{field.name.replace('_', '-')}"
    for package in "env", "env.flocks", "agents", "agents.sweep", "agents.tracks":
        yield from importlib.import_module(f"herding_{package}").__all__


def test_the_search_finds_every_setting_flag_and_public_name(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    names = sorted({*public_names(), "--import", "Trajectory.states", "reward.effort"})
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 700})
        page.goto((tmp_path / "suite.html").as_uri())
        assert (
            page.evaluate("names => names.map(name => findEntries(name)[0]?.[0])", names) == names
        )
        for query, key in [("learning_rate", "training"), ("max_acceleration", "dogs")]:
            page.get_by_label("Search the manual").fill(query)
            page.keyboard.press("Enter")
            found = page.locator("tr:target code").first
            expect(found).to_have_text(f"{key}.{query}")
            expect(found).to_be_in_viewport()
        broken = "all => all.filter(code => code.getClientRects().length > 1).length"
        assert page.locator("td:first-child > code:first-child").evaluate_all(broken) == 0
        assert page.locator("#training ~ h3").first.inner_text().startswith("algorithm: ddpg")
