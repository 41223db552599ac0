"""Each kind of page works in Firefox. The other tests of pages use Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from herding_agents import run_suite
from herding_agents.cli import main
from herding_agents.sweep import load_sweep, run_sweep

INKS = """
const canvas = document.querySelector("canvas");
const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
return new Set(new Uint32Array(pixels.buffer)).size;
"""


class Page:
    def __init__(self, driver):
        self.driver, self.wait = driver, WebDriverWait(driver, 30).until

    def open(self, path):
        self.driver.get(path.as_uri())
        self.wait(lambda _: not self.all("[aria-busy]"))
        assert self.run("return document.documentElement.scrollWidth <= innerWidth")

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def press(self, key):
        webdriver.ActionChains(self.driver).send_keys(key).perform()

    def run(self, script):
        return self.driver.execute_script(script)


@pytest.fixture(scope="module")
def page():
    firefox, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (firefox and driver):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("-headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        yield Page(opened)


def test_a_replay_plays_to_its_outcome(page, tmp_path):
    short = ["--task.horizon", "120", "--task.hold_time", "20"]
    assert not main(["simulate", *short, "--policy", "ddpg", "idle", "--out", str(tmp_path)])
    page.open(tmp_path / "replay.html")
    page.all("#theme")[0].click()
    page.press(" ")
    page.wait(lambda _: page.all("output")[0].text == "t = 120")
    assert [tag.text[:6] for tag in page.all(".outcome")] == ["Succee", "Failed"]
    assert page.run("return document.documentElement.className") == "dark"
    assert page.run(INKS) > 20
    assert page.all(".chart .line")


def test_space_turns_a_reports_page_after_a_click(page, tmp_path):
    short = ["--task.horizon", "20", "--episodes", "6"]
    assert not main(["benchmark", *short, "--out", str(tmp_path)])
    page.open(tmp_path / "report.html")
    assert page.all(".chart .band")
    page.all("#theme")[0].click()
    page.press(" ")
    page.wait(lambda _: page.run("return scrollY") > 200)


def test_a_sweeps_cells_are_coloured_and_the_suites_replays_drawn(page, tmp_path):
    sweep = {"task.horizon": 9, "sweep": {"grid": {"flock.size": [5, 9]}, "episodes": 2}}
    sweep["sweep"]["metrics"] = ["effort"]
    run_sweep(load_sweep(sweep), tmp_path / "sweep", workers=1)
    page.open(tmp_path / "sweep/report.html")
    assert (
        len({cell.value_of_css_property("background-color") for cell in page.all(".heat td")}) > 1
    )
    run_suite(
        ["reflex"], tmp_path / "suite", families=["search"], levels=4, validation=True, workers=1
    )
    page.open(tmp_path / "suite/report.html")
    page.all("details:has(.player) summary")[0].click()
    page.wait(lambda _: page.run(INKS) > 20)


def test_the_manuals_search_works_from_a_file(page, tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True)
    page.open(tmp_path / "index.html")
    page.all("[type=search]")[0].send_keys("max_acceleration", Keys.ENTER)
    [name, *_] = page.wait(lambda _: page.all("tr:target code"))
    assert name.text == "dogs.max_acceleration"
