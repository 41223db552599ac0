import dataclasses
import re

import numpy as np
import pytest

from herding_agents import cli
from herding_agents.tracks import Drive, Tracks, fit, forecast, search
from herding_agents.tracks.fitting import MODEL
from herding_agents.tracks.parameters import choose_parameters
from herding_agents.tracks.scenario import scenario_text
from herding_agents.tracks.uncertainty import estimates
from herding_env import InputError, load_config, scenario_names
from herding_env.config.layers import flatten
from herding_env.config.unused import reason
from herding_env.flocks import FlockModel, add, kernel, register_model, repel_sheep
from made_tracks import TRACKED, TRUTH, simulate_tracks, write_tracks
from pages import chromium, embedded_data, fits_its_window, visit


@pytest.fixture(scope="module")
def tracks():
    return simulate_tracks(load_config("real-sheep", TRUTH, TRACKED), 3, 90)


@pytest.mark.slow
def test_known_values_are_recovered_through_a_tracking_error_of_a_tenth_of_a_metre(monkeypatch):
    monkeypatch.setattr(search, "MOST_SHEEP", 1500)
    found = fit(simulate_tracks(load_config("real-sheep", TRUTH, TRACKED), 12, 260), folds=4)
    assert found.estimates.keys() == TRUTH.keys()
    errors = {key: abs(own.value / TRUTH[key] - 1) for key, own in found.estimates.items()}
    determined = [key for key, own in found.estimates.items() if own.is_determined]
    assert all(errors[key] < 0.15 for key in determined)
    assert max(errors.values()) < 0.25  # Each first guess is off by 28 % or more.
    at_the_end = {name: own[:, -1].mean() for name, own in found.scores.errors.items()}
    assert at_the_end.pop(MODEL) < 0.5 * min(at_the_end.values())


@pytest.mark.slow
def test_a_left_out_drive_reaches_neither_its_own_fit_nor_the_start_of_its_forecast(tracks):
    first, *others = tracks.drives
    doubled = dataclasses.replace(first, sheep=2 * first.sheep, dogs=2 * first.dogs)
    usual, changed = (
        fit(Tracks([drive, *others], 0.1), parameters=["flock.friction"])
        for drive in (first, doubled)
    )
    assert usual.left_out["1"].flock == changed.left_out["1"].flock
    assert usual.left_out["2"].flock != changed.left_out["2"].flock
    sheep, dogs = first.sheep, usual.tracks.drives[0].dogs
    start = sheep[5], (sheep[5] - sheep[0]) / 0.5
    path = forecast(usual.left_out["1"], *start, dogs[5:56], 0.1, noise=False)
    errors = np.linalg.norm((path - sheep[5:56]).mean(axis=1), axis=1)
    np.testing.assert_allclose(usual.scores.errors[MODEL][0], errors, atol=1e-9)


@kernel
def windy_forces(herd, flock, dogs):
    for sheep in range(len(herd.sheep_positions)):
        add(herd.sheep_forces, sheep, complex(flock.wind, 0))
    repel_sheep(herd, dogs)


@pytest.mark.slow
def test_a_users_model_is_fitted_and_a_key_without_effect_is_not_determined():
    @register_model
    class Windy(FlockModel):
        forces = staticmethod(windy_forces)
        model: str = "windy"
        wind: float = -0.2
        idle: float = 1.0

    model = {"flock.model": "windy", "flock.noise": 0}
    truth = load_config(
        "real-sheep", model, TRACKED, {"flock.wind": -0.5, "dogs.repulsion_range": 4}
    )
    made = simulate_tracks(truth, 4, 120, error=0.01)
    fewer = dataclasses.replace(made.drives[0], sheep=made.drives[0].sheep[:, :4])  # Lost tags.
    tracks, keys = Tracks([fewer, *made.drives[1:]], 0.1), ["flock.wind", "flock.idle"]
    layer = model | {"dogs.repulsion_strength": truth.dogs.repulsion_strength}
    wind, idle = fit(tracks, None, layer, parameters=keys).estimates.values()
    assert (wind.value, wind.is_determined) == (pytest.approx(-0.5, rel=0.03), True)
    assert not idle.is_determined


def test_the_spread_is_the_jackknifes():
    """Of a mean, the jackknife gives the textbook standard error."""
    sample, parameter = np.array([0.1, -0.02, 0.04, 0.0]), ("key", 1.0, 0.01, 100.0)
    folds = [{"key": np.exp(np.delete(sample, out).mean())} for out in range(4)]
    (found,) = estimates([parameter], {"key": 1.0}, folds, {"key": 0.9}, {"key": 1.05}).values()
    assert np.log1p(found.spread) == pytest.approx(3.182 * sample.std(ddof=1) / 2, rel=1e-3)
    assert (found.bias, found.verdict) == (pytest.approx(-0.1), "not determined")
    assert found.interval == pytest.approx((0.9 / (1 + found.spread), (1 + found.spread) / 0.9))


@pytest.mark.parametrize("sizes", [[1, 1], [1, 1, 1], [1] * 6, [22, 104, 25, 62, 3, 243]])
def test_the_interval_covers_a_biased_mean_of_unequal_trials(sizes):
    random, covered = np.random.default_rng(0), []
    for trials in random.normal(0.05, 0.05, (1000, len(sizes))):  # The truth is 0.
        weights = [sizes * row for row in 1 - np.eye(len(sizes))]
        folds = [{"key": np.exp(np.average(trials, weights=each))} for each in weights]
        value = np.exp(np.average(trials, weights=sizes))
        checks = {"key": value * np.exp(0.05)}, {"key": value}
        (found,) = estimates([("key", 1, 0.01, 100)], {"key": value}, folds, *checks).values()
        covered.append(found.interval[0] <= 1 <= found.interval[1])
    assert np.mean(covered) >= 0.93


@pytest.mark.slow
def test_the_intervals_of_whole_fits_cover_the_truth():
    keys, config = ["flock.friction", "flock.noise"], load_config("real-sheep", TRUTH, TRACKED)
    known, covered = {key: TRUTH[key] for key in TRUTH.keys() - keys}, []
    for seed in range(8):
        made = simulate_tracks(config, 4, 80, seed=seed)
        found = fit(made, None, known, parameters=keys, horizon=2.5).estimates
        covered += [found[key].interval[0] <= TRUTH[key] <= found[key].interval[1] for key in keys]
    assert np.mean(covered) >= 0.93


def test_a_search_keeps_to_what_the_config_allows():
    (alignment,) = choose_parameters(load_config("real-sheep"), ["flock.alignment"])
    assert 9.5 < alignment.start * alignment.most_factor <= 10  # 1 / engine.timestep


@pytest.mark.parametrize("name", scenario_names())
def test_a_written_scenario_keeps_every_setting_that_has_an_effect(name, tmp_path):
    config = load_config(name)
    if name == "real-sheep":
        config = config.replace({"randomise.flock": {"noise": [0.1, 1]}, "reward.near": 1e-7})
    (tmp_path / "own.yaml").write_text(scenario_text(config, "A\nheading", {"flock.size": "so"}))
    read, given = (
        flatten(own.model_dump()) for own in (load_config(tmp_path / "own.yaml"), config)
    )
    changed = {key for key in read | given if read.get(key) != given.get(key)} - {"scenario"}
    assert not [key for key in changed if not reason(key, config.unused_keys())]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"parameters": ["flock.frction"]}, "did you mean 'flock.friction'"),
        ({"parameters": ["dogs.repulsion_range"]}, "it has no effect"),
        ({"horizon": 0.1}, "must span two frames"),
        ({"horizon": 20}, "no drive lasts"),
        ({"folds": 1}, "folds must be at least 2"),
        ({"scenario": "falcon"}, "tracks are planar"),
    ],
)
def test_a_fit_that_cannot_be_made_is_refused(tracks, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(tracks, **options)


def test_one_short_drive_is_refused_since_nothing_could_be_left_out(tracks):
    with pytest.raises(InputError, match=r"needs two drives, or one of 14\.2 s"):
        fit(Tracks(tracks.drives[:1], 0.1))


@pytest.mark.slow
def test_the_command_writes_a_scenario_that_runs_and_pages_that_open(tracks, tmp_path, capsys):
    corner = np.array([5e5, 5.4e6])
    on_a_map = [
        Drive(f"<i>{own.name}", "", own.sheep + corner, own.dogs + corner) for own in tracks.drives
    ]
    table, out = write_tracks(tmp_path / "mine.csv", Tracks(on_a_map, 0.1)), tmp_path / "fit"
    with table.open("a") as file:
        file.write("<i>1,0.05,2,sheep,500500,5400000\n")
    flags = ["--parameters", "flock.friction", "--task.horizon", "2", "--out", str(out)]
    assert cli.main(["fit", str(table), *flags, "--figures", "svg"]) == 0
    assert len(list(out.glob("chart-*.svg"))) == 5
    config = load_config(out / "scenario.yaml")
    assert re.search(rf"flock.friction +{config.flock.friction:g} ", capsys.readouterr().out)
    assert (config.flock.size, config.task.horizon) == (6, 2)
    assert cli.main(["simulate", "--scenario", str(out / "scenario.yaml"), "--out", str(out)]) == 0
    errors, *distributions, replay = embedded_data(out / "report.html")
    assert [len(chart["series"]) for chart in [errors, *distributions]] == [4, 2, 2, 2, 2]
    assert [run["name"] for run in replay["runs"]] == ["tracked", "simulated"]
    assert abs(replay["runs"][0]["panes"][0]["view"]["y"]) < 100
    with chromium() as browser:
        with visit(browser, out / "report.html", width=400) as page:
            assert fits_its_window(page)
            assert page.locator("#values tbody th").inner_text() == "flock.friction"
            assert page.locator("#notes").inner_text().endswith("dropped: 1 wild.")
            link = page.get_by_role("link", name="<i>3").get_attribute("href")
        with visit(browser, out / link) as page:
            assert page.locator(".field canvas").count() == 2
