"""`herding benchmark`'s report, against the CSV that the same command wrote."""

import contextlib
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from early_task import run_config
from herding_agents import register_metric, run_benchmark
from herding_agents.cli import main
from herding_agents.evaluation.comparison import Benchmark
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.report import report_files, save_report
from herding_agents.evaluation.results import load_results
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.summary import Method
from herding_agents.policies.registry import POLICIES
from herding_agents.policies.rules.heuristics import Idle
from herding_env import load_config
from herding_env.drawing.charts import chart_figure
from herding_env.drawing.palette import LIGHT
from pages import chromium, embedded_data, fits_its_window, visit
from pictures import pixels_of

pytestmark = pytest.mark.slow

NAMES = ["heuristic", "</script><b>", "=1+1"]
HORIZON = 420


class Watcher(Idle):
    sees_every_sheep = True


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    settings = ["--episodes", "5", "--task.horizon", str(HORIZON), "--task.hold_time", "1"]
    settings += ["--figures", "pdf", "SVG"]
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as said:
        patch.setitem(POLICIES, NAMES[1], POLICIES["collect-and-drive"])
        patch.setitem(POLICIES, NAMES[2], Watcher)
        assert main(["benchmark", "--policies", *NAMES, *settings, "--out", str(folder)]) == 0
    assert all(f"Wrote {path}" in said.getvalue() for path in folder.glob("[!.]*"))
    return folder


@pytest.fixture(scope="module")
def page(folder):
    with chromium() as browser, visit(browser, folder / "report.html") as opened:
        yield opened


def column(folder, policy, name):
    return np.array([row[name] for row in load_results(folder)[0] if row["policy"] == policy])


def test_the_table_has_names_as_text_and_scores_with_intervals(folder, page):
    assert page.locator("#metrics .named").all_inner_texts() == NAMES
    assert page.locator("#minus_heuristic .named").all_inner_texts() == NAMES[1:]
    assert "\n'=1+1," in (folder / "results.csv").read_text()
    for name, row in zip(NAMES, page.locator("#metrics tbody tr").all(), strict=True):
        assert ("sees every sheep" in row.inner_text()) == (name == "=1+1")
        delivery = row.locator("td").nth(1).inner_text().split()
        times = column(folder, name, "delivery_time")
        assert float(delivery[0]) == np.median(times)
        assert delivery[1:] == ["0", "to", str(HORIZON)]  # Five starts cannot place a median.


def test_the_charts_agree_with_the_results(folder):
    delivered, distance, effort = embedded_data(folder / "report.html")[:3]
    assert 0 < column(folder, "heuristic", "success").mean() < 1
    for index, name in enumerate(NAMES):
        times, line = column(folder, name, "delivery_time"), delivered["series"][index]
        successes = column(folder, name, "success")
        shares = [100 * (successes & (times <= time)).mean() for time in line["x"]]
        assert line["y"] == pytest.approx(shares)
        point = effort["series"][len(NAMES) + index]
        expected = [column(folder, name, "effort").mean(), np.median(times)]
        assert point["x"] + point["y"] == pytest.approx(expected, rel=1e-4)
        (low, high), median = distance["series"][index]["yRange"], distance["series"][index]["y"]
        assert (np.diff([low, median, high], axis=0) >= 0).all()
        assert 90 < low[0] < high[0] < 260


def test_a_chart_tells_its_values_under_the_pointer(page):
    chart = page.locator("[data-chart]").first
    chart.hover(position={"x": chart.bounding_box()["width"] - 2, "y": 100})
    lines = page.locator(".tip").inner_text().splitlines()
    assert [lines[0], *lines[2:]] == [f"Time {HORIZON}", "</script><b>: 100 %", "=1+1: 0 %"]


def test_the_replays_are_the_median_and_the_worst_episode(folder, page):
    for name, player in zip(NAMES, page.locator(".player").all(), strict=True):
        names = ("delivery_time", "hold_error", "seed")
        ranked = sorted(zip(*(column(folder, name, own) for own in names), strict=True))
        for (_, error, seed), panel in zip(
            ranked[2::2], player.locator(".panel").all(), strict=True
        ):
            assert f"seed {seed}" in panel.locator("figcaption").inner_text()
            # The hold is one step long, so its error is the last distance.
            last_distance = panel.locator("[data-value=distance]").inner_text()
            assert float(last_distance) == pytest.approx(error, abs=0.0051)


def test_keys_go_to_the_player_with_the_focus(page):
    page.get_by_role("slider").nth(1).press("Home")
    assert page.locator("output").all_inner_texts() == ["t = 420", "t = 0", "t = 420"]
    page.keyboard.press("End")


def test_the_report_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    assert fits_its_window(page)
    hint = page.locator(".scrolls").first.get_by_text("Scroll sideways")
    expect(hint).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(hint).to_be_hidden()


def test_space_plays_the_replay_in_view_and_otherwise_scrolls(page):
    player = page.locator(".player").last
    page.get_by_text("Config", exact=True).dblclick()
    player.evaluate("own => own.scrollIntoView({block: 'center'})")
    top = page.evaluate("scrollY")
    for label in ("Pause", "Play"):
        page.keyboard.press("k")
        expect(player.locator("[name=play]")).to_have_attribute("aria-label", label)
    assert page.evaluate("scrollY") == top
    assert page.locator("details[open]").count() == 0
    player.get_by_role("slider").press("End")
    page.locator("#theme").dblclick()
    page.keyboard.press("Space")
    expect(page.locator("h1")).not_to_be_in_viewport()
    assert page.get_by_role("button", name="Pause").count() == 0


def test_each_score_has_its_better_way_and_its_definition(page):
    headings = [
        " ".join(own.split()) for own in page.locator("#metrics thead th").all_inner_texts()
    ]
    assert headings[1:3] == [
        "Success share ↑ higher is better",
        "Delivery time median ↓ lower is better",
    ]
    defined = dict(own.split(". ", 1) for own in page.locator(".definitions li").all_inner_texts())
    assert len(defined) == len(headings) - 1
    assert "first comes within" in defined["Arrival time"]
    assert "mean distance" in defined["Hold error"]


def test_only_a_clear_difference_is_bold(page, tmp_path):
    assert "median of the differences" in page.locator("#minus_heuristic thead").inner_text()
    idle = page.locator("#minus_heuristic tbody tr").last.locator("td")
    assert idle.nth(6).locator("b, .verdict").all_inner_texts()[1] == "better"  # Its effort.
    assert idle.nth(3).locator("b, .verdict").all_inner_texts()[1] == "worse"  # Its hold error.
    assert idle.first.inner_text().split()[1] == "points"
    save_report(run_benchmark(["heuristic", "idle"], {"task.horizon": 3}, 2), tmp_path)
    with visit(page.context.browser, tmp_path / "report.html") as other:
        success = other.locator("#minus_heuristic td").first
        assert " ".join(success.inner_text().split()) == "0 points −84.2 to 84.2"
        assert success.locator("b").count() == 0


def test_every_chart_is_also_a_pdf_and_an_svg_with_the_same_numbers(folder):
    names = ["chart-distance", "chart-success", "chart-trade-off", "paths"]
    for name in names:
        pdf = (folder / f"{name}.pdf").read_bytes()
        assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)
    assert sorted(path.stem for path in folder.glob("*.svg")) == names
    drawn = {path.name for path in folder.glob("[!.]*")} - {"results.csv", "summary.json"}
    assert drawn == set(report_files(load_config(), ["pdf", "svg"]))
    figure = chart_figure(embedded_data(folder / "report.html")[0])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == NAMES
    ends = [line.get_ydata()[-1] for line in figure.axes[0].lines]
    assert ends == pytest.approx([100 * column(folder, name, "success").mean() for name in NAMES])


def test_sample_paths_show_every_policy(folder, page):
    assert page.locator(".map path[style*='stroke: var(--policy']").count() == 5 * len(NAMES)
    paths = Image.open(folder / "paths.png")
    for index in range(len(NAMES)):
        panels = pixels_of(paths, LIGHT.policy(index))[:, 0] // (paths.width / len(NAMES))
        assert set(panels) == {index}


def test_a_method_of_several_seeds_is_ranked_over_all_of_them(tmp_path):
    config = load_config("article", {"task": {"horizon": 30}})
    rollouts = [roll_out(name, config, [0]) for name in ("heuristic", "idle", "heuristic:gain=5")]
    save_report(Benchmark(config, [Method(rollouts, "three")]), tmp_path)
    runs = embedded_data(tmp_path / "report.html")[-1]["runs"]
    assert [run["name"] for run in runs] == ["heuristic", "idle"]


def test_a_flock_that_is_penned_too_late_is_not_shown_as_delivered(tmp_path):
    benchmark = run_benchmark(["ddpg"], {"task.horizon": 100, "task.hold_time": 95}, 2)
    assert benchmark.methods[0].rollouts[0].penned[:, -1].all()
    save_report(benchmark, tmp_path)
    data = embedded_data(tmp_path / "report.html")
    assert not any(data[0]["series"][0]["y"])
    assert all(run["outcome"]["text"].startswith("Failed: too late") for run in data[-1]["runs"])


def test_the_report_of_another_task_shows_its_own_metrics_and_the_users(tmp_path):
    @register_metric(label="<b>Clock")
    def clock(step):
        """The mean `time`.

        This is not shown.
        """
        return step.state.time

    benchmark = run_benchmark(["constant:x=1", "constant:x=0.5"], run_config(horizon=12), 3)
    save_report(benchmark, tmp_path)
    charts, text = (
        embedded_data(tmp_path / "report.html")[:3],
        (tmp_path / "report.html").read_text(),
    )
    titles = ["Goals reached", "Dog's path", "Delivery time against dog's path"]
    assert [chart["title"] for chart in charts] == titles
    for method, line in zip(benchmark.methods, charts[0]["series"], strict=True):
        assert line["y"][-1] == pytest.approx(100 * method.scores["success"].mean(), abs=0.01)
    assert "&lt;b&gt;Clock.</b> The mean time.</li>" in text
    assert "The first dog must reach x = length" in text
    assert "path.</b> How far it ran.</li>" in text
    assert benchmark.metrics["path"].better == "lower"
    assert "Hold error" not in text


def test_each_task_is_compared_with_its_own_heuristic():
    config = {"scenario": "gather", "task.horizon": 0.2}
    summary = run_benchmark({"still": "idle", "rule": "farthest-first"}, config, 1).summary
    still, rule = summary["methods"]
    assert summary["heuristic"] == "rule"
    path = rule["metrics"]["path_length"]["value"]
    assert still["minus_heuristic"]["path_length"]["value"] == -path < 0


@pytest.mark.parametrize(
    ("metric", "value", "text"),
    [
        ("success", 0.995, "99.5 %"),
        ("effort", 1_234_567, "1.23e6"),
        ("effort", -456_000, "-4.56e5"),
        ("effort", 36, "36"),
        ("success", -0.0001, "0 %"),
        ("hold_error", 0.5494, "0.549"),
        ("return", -np.inf, "-∞"),
        ("delivery_time", 425.2, "425"),
    ],
)
def test_scores_are_written_to_about_three_digits(metric, value, text):
    assert format_score(metric, value) == text
