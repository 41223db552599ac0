"""A sweep's heat maps, in its page and in its files, from made-up scores."""

import itertools

import numpy as np
import pytest

from herding_agents.policies.registry import POLICIES
from herding_agents.sweep import SweepResults, load_sweep
from herding_agents.sweep.reporting.heat_maps import heat_map, heat_map_of
from herding_agents.sweep.reporting.report import write_report
from herding_agents.sweep.running.jobs import Success
from pages import PHONE, chromium, fits_its_window, visit

pytestmark = pytest.mark.slow

LONG_NAMES = [f"runs/a-study-of-the-reward/with-a-long-name-and-then-{end}" for end in "ab"]
# The red, green and blue of an element's computed colour, from 0 to 1.
COLOURS = """(elements, property) => elements.map((own) => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.fillStyle = getComputedStyle(own)[property];
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3).map((value) => value / 255);
})"""


@pytest.fixture(scope="module")
def results():
    """The larger the flock, the better both scores are."""
    grid = {"flock.size": [2, 3, 4, 5, 6, 7], "dogs.count": [1, 2]}
    with pytest.MonkeyPatch.context() as patch:
        for name in LONG_NAMES:
            patch.setitem(POLICIES, name, POLICIES["idle"])
        sweep = load_sweep({"sweep": {"grid": grid, "policies": LONG_NAMES, "episodes": 5}})

    def made_up(size):
        return {"success": np.arange(5) < size - 2, "delivery_time": np.full(5, 900 - 100.0 * size)}

    scores = {job.key: Success(made_up(job.config["flock"]["size"])) for job in sweep.jobs}
    return SweepResults(sweep, scores, 0)


@pytest.fixture(scope="module")
def page(results, tmp_path_factory):
    write_report(results, folder := tmp_path_factory.mktemp("sweep"))
    with chromium() as browser, visit(browser, folder / "report.html", **PHONE) as opened:
        yield opened


def test_a_map_marks_its_best_and_worst_cells_and_says_what_the_horizon_means(results, page):
    cells = page.locator("figure", has_text="Delivery time").locator("td").all_inner_texts()
    assert {text for text in cells if not text.isdigit()} == {"★200", "▼700"}
    assert "never" not in heat_map_of(results, "delivery_time").notes
    late = Success({"success": np.zeros(5, bool), "delivery_time": np.full(5, 900.0)})
    failed = SweepResults(results.sweep, dict.fromkeys(results.outcomes, late), 0)
    assert heat_map_of(failed, "delivery_time").notes == "900 is the horizon, and means never."


def luminance(colours):
    """As WCAG 2 defines it."""
    colours = np.array(colours)[..., :3]
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_better_cell_is_the_stronger_in_each_map_and_theme(page, theme):
    page.emulate_media(color_scheme=theme)
    page.locator("html.dark" if theme == "dark" else "html:not(.dark)").wait_for()
    for figure in page.locator(".maps > figure").all():
        cells = figure.locator("tr:has(td)").first.locator("td")
        (card,), shades, inks = (
            luminance(own.evaluate_all(COLOURS, name))
            for own, name in [
                (figure, "backgroundColor"),
                (cells, "backgroundColor"),
                (cells, "color"),
            ]
        )
        assert (card < 0.05) == (theme == "dark")
        assert (np.diff(shades) * (1 if theme == "dark" else -1) > 0).all()
        assert ((np.maximum(shades, inks) + 0.05) / (np.minimum(shades, inks) + 0.05)).min() >= 4.5
    assert page.locator(".maps > figure").count() == 2


def test_the_maps_can_be_read_whole_on_a_phone(page):
    assert fits_its_window(page)
    assert page.locator(".maps h4").all_inner_texts() == [f"policy: {n}" for n in LONG_NAMES] * 2
    for part in page.locator(".maps h4, .maps .scrolls").all():
        assert part.evaluate("own => own.scrollWidth <= own.clientWidth")
    cells = page.locator(".heat tr:has(td)").first.locator("td")
    assert cells.all_inner_texts() == ["▼0", "20", "40", "60", "80", "★100"]
    assert cells.first.evaluate("own => parseFloat(getComputedStyle(own).fontSize)") >= 12
    assert "If it never is, this is the horizon." in page.locator(".definitions").inner_text()


@pytest.mark.parametrize("metric", ["success", "delivery_time"])
def test_in_the_files_darker_is_better_and_long_names_keep_apart(results, metric):
    figure = heat_map(results, metric)
    figure.draw_without_rendering()
    *panels, _ = figure.axes
    assert (np.diff(luminance(panels[0].collections[0].get_facecolors()[:6])) < 0).all()
    names = [panel.get_title("left").replace("\n", "") for panel in panels]
    assert [name[-6:] for name in names] == ["then-a", "then-b"]
    boxes = [panel._left_title.get_window_extent() for panel in panels]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert max(box.x1 for box in boxes) < figure.bbox.x1
