"""Made-up drives, laid out as collars and video trackers write them."""

import shlex
import warnings

import numpy as np
import pandas as pd
import pyproj
import pytest

from herding_agents import cli
from herding_agents.tracks import read_tracks
from herding_env import InputError, load_config
from herding_env.config.layers import flatten
from made_tracks import TRACKED, TRUTH, simulate_tracks

NAMES = ["ann", "bea", "cat", "rex"]
# It passes midnight, and its day could be a month.
START = pd.Timestamp("2024-06-01 23:59:58")


def straight(times):
    return np.array([[(2 + n + time, 9 - n * time / 2) for n in range(4)] for time in times])


LINES = straight(np.arange(41) / 10)


def long_table(positions=LINES, names=NAMES):
    frames, animals = np.indices(positions.shape[:2]).reshape(2, -1)
    x, y = positions.reshape(-1, 2).T
    return pd.DataFrame({"frame": frames, "id": np.take(names, animals), "x": x, "y": y})


def dates(frames):
    return START + pd.to_timedelta(100 * frames, "ms")


def degrees(x, y, longitude=172.47, latitude=-43.65):
    """By geodesics, and so by no projection."""
    origin = np.full(len(x), longitude), np.full(len(x), latitude)
    return pyproj.Geod(ellps="WGS84").fwd(*origin, np.degrees(np.arctan2(x, y)), np.hypot(x, y))[:2]


def saved(folder, table, name="tracks.csv", **options):
    table.to_csv(folder / name, **{"index": False} | options)
    return folder / name


def assert_holds(tracks, expected=LINES, dt=0.1):
    (drive,) = tracks.drives
    found = np.hstack([drive.sheep, drive.dogs])
    assert tracks.dt == pytest.approx(dt)
    np.testing.assert_allclose(found - found[0, 0], expected - expected[0, 0], atol=1e-3)


def movebank(table, is_hidden=False):
    longitudes, latitudes = degrees(table["x"], table["y"])
    return pd.DataFrame(
        {
            "event-id": 9000 + table.index,
            "visible": np.where(is_hidden, "false", "true"),
            "timestamp": dates(table["frame"]).dt.strftime("%Y-%m-%d %H:%M:%S.%f").str[:-3],
            "location-long": longitudes.round(8),
            "location-lat": latitudes.round(8),
            "sensor-type": "gps",
            "tag-local-identifier": table["id"].factorize()[0],
            "individual-local-identifier": table["id"].str.title(),
            "study-name": "Made up, for a test",
        }
    ).sort_values("tag-local-identifier", kind="stable")


def test_a_movebank_export_is_projected_and_its_hidden_fixes_are_dropped(tmp_path):
    table = long_table()
    table.loc[50, "x"] += 0.2
    path = saved(tmp_path, movebank(table, table.index == 50))
    with pytest.warns(UserWarning, match="dropped: 1 lost"):
        assert_holds(read_tracks(path, dogs=["Rex"]))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f+02:00",
        "%Y/%m/%d %H:%M:%S.%f CEST",
        "%Y.%m.%d %H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S,%f",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%y %I:%M:%S.%f %p",
        "%d-%b-%Y %H:%M:%S.%f",
    ],
)
def test_dates_in_the_usual_spellings(tmp_path, spelling):
    table = long_table()
    table["Date Time"] = dates(table.pop("frame")).dt.strftime(spelling)
    assert_holds(read_tracks(saved(tmp_path, table), dogs="rex"))


@pytest.mark.parametrize("longitude", [5.0, 179.9999])
def test_a_file_for_each_collar_each_with_a_clock_of_its_own(tmp_path, longitude):
    """They take fixes at other instants. The dog's is quicker, and is on summer time."""
    paths = []
    for animal, name in enumerate([*NAMES, "shepherd"]):
        times = np.arange(0, 30) - animal / 5 if name != "rex" else np.arange(-2, 150) / 5
        longitudes, latitudes = degrees(*straight(times)[:, animal % 4].T, longitude)
        clock = dates(10 * times + 36_000 * (name == "rex"))
        table = {"Date": clock.strftime("%d/%m/%Y"), "Time": clock.strftime("%H:%M:%S.%f")}
        table |= {"Latitude": latitudes, "Longitude": longitudes}
        paths.append(saved(tmp_path, pd.DataFrame(table), f"{name}.csv"))
    options = {"dogs": ["rex"], "ignore": ["shepherd"]}
    with pytest.raises(InputError, match=r"(?s)never all tracked.*dog rex.*--clock-offsets"):
        read_tracks(*paths, **options)
    tracks = read_tracks(*paths, **options, clock_offsets={"rex": -3600})
    assert_holds(tracks, straight(range(29)), dt=1)


@pytest.mark.filterwarnings("ignore:.*1 lost")
def test_a_file_for_each_animal_from_trex(tmp_path):
    paths = []
    for animal in range(4):
        x, y = 100 * LINES[:, animal].T
        table = pd.DataFrame({"X#wcentroid (cm)": x, "Y#wcentroid (cm)": y, "missing": 0})
        table.loc[7] = [np.inf, np.inf, 1] if animal == 2 else table.loc[7]
        paths.append(saved(tmp_path, table, f"v_id{animal}.csv", index=True, index_label="frame"))
    assert_holds(read_tracks(*paths, dogs=["v_id3"], frame_rate=10))


PIXELS = {"unit": 0.02, "frame_rate": 10}


def test_a_wide_table_from_idtrackerai(tmp_path):
    headings = [f"{axis}{animal}" for animal in range(1, 5) for axis in "xy"]
    table = pd.DataFrame(50 * LINES.reshape(41, -1), columns=headings)
    assert_holds(read_tracks(saved(tmp_path, table), dogs=["4"], **PIXELS))
    table.insert(0, "time", table.index / 10)
    assert_holds(read_tracks(saved(tmp_path, table), dogs=["4"], unit=0.02))


def test_body_parts_from_sleap(tmp_path):
    rows = long_table(50 * LINES)
    table = pd.DataFrame({"track": rows["id"], "frame_idx": rows["frame"], "instance.score": 0.9})
    for part, size in [("back", 1), ("nose", 2)]:
        table[[f"{part}.x", f"{part}.y", f"{part}.score"]] = rows[["x", "y", "frame"]] * size
    path, nose = saved(tmp_path, table), {"x": "nose.x", "y": "nose.y"}
    assert_holds(read_tracks(path, dogs=["rex"], **PIXELS))
    assert_holds(read_tracks(path, dogs=["rex"], columns=nose, **PIXELS), 2 * LINES)


@pytest.mark.filterwarnings("ignore:.*1 lost")
def test_body_parts_from_deeplabcut(tmp_path):
    levels = [["net"], NAMES, ["back", "nose"], ["x", "y", "likelihood"]]
    names = ["scorer", "individuals", "bodyparts", "coords"]
    values = np.ones((41, 4, 2, 3))
    values[..., :2] = 50 * LINES[:, :, None] * [[1], [2]]
    values[9, 1] += [10, 10, -0.8]
    header = pd.MultiIndex.from_product(levels, names=names)
    path = saved(tmp_path, pd.DataFrame(values.reshape(41, -1), columns=header), index=True)
    nose = {"x": "*.nose.x", "y": "*.nose.y"}
    assert_holds(read_tracks(path, dogs=["rex"], **PIXELS))
    assert_holds(read_tracks(path, dogs=["rex"], columns=nose, **PIXELS), 2 * LINES)


def test_each_video_is_a_drive(tmp_path):
    paths = [saved(tmp_path, long_table(), f"{name}.csv") for name in ("june", "may")]
    drives = read_tracks(*paths, dogs=["rex"], unit="m", frame_rate=10).drives
    assert [(drive.name, drive.trial) for drive in drives] == [("june", "june"), ("may", "may")]


def test_each_refusal_shows_the_command_to_type(tmp_path, capsys):
    path = saved(tmp_path, long_table().rename(columns={"x": "east", "y": "north"}), "my file.csv")
    answers = {"x=COLUMN": "x=east", "y=COLUMN": "y=north", "ID": "rex"}
    answers |= {"FRAMES_A_SECOND": "10", "METRES_A_PIXEL": "1"}
    words = ["fit", str(path)]
    for _ in range(3):
        assert cli.main([*words, "--out", str(tmp_path / "out")]) == 2
        shown = shlex.split(capsys.readouterr().err.splitlines()[-1])
        words = [answers.pop(word, word) for word in shown[1:]]
    assert not answers
    assert cli.main([*words, "--out", str(tmp_path / "out")]) == 2
    assert "no drive lasts" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dogs": ["rax"]}, "no animal is called 'rax'; did you mean 'rex'"),
        ({"columns": {"tiem": "frame"}}, "did you mean 'time'"),
        ({"columns": {"drive": "day"}}, "no column for drive among frame, id, x, y"),
        ({"unit": "yards"}, "the unit must be m, cm"),
        ({"unit": "km"}, "x and y are not metres"),
        ({"frame_rate": -1}, "must be a positive number"),
    ],
)
def test_an_option_that_cannot_be_used_is_refused(tmp_path, options, cause):
    usable = {"dogs": ["rex"], "unit": "m", "frame_rate": 10}
    with pytest.raises(InputError, match=cause):
        read_tracks(saved(tmp_path, long_table()), **usable | options)


def spoiled(table, seed, lost):
    """One position in 100 is `lost`, and one in 300 is from 5 to 500 m off."""
    random, table = np.random.default_rng(seed), table.copy()
    chance, rows = random.random(len(table)), len(table)
    table["y"] += (chance < 1 / 300) * random.choice([-1, 1], rows) * 5 * 100 ** random.random(rows)
    table.loc[chance > 0.99, ["x", "y"]] = lost
    return table


def fits_of_one_drive(folder, seed):
    """The values that are fitted to its clean file, and to each of three exports."""
    config = load_config("real-sheep", TRUTH, TRACKED)
    (drive,) = simulate_tracks(config, 1, 600, error=0.01, seed=seed).drives
    table = long_table(np.hstack([drive.sheep, drive.dogs]), [*"abcdef", "rex"])

    def tidy(rows):
        kinds = np.where(rows["id"] == "rex", "dog", "sheep")
        return rows.assign(drive=1, time=rows["frame"] / 10, kind=kinds).drop(columns="frame")

    video = spoiled(table, 2, -0.01).rename(columns={"id": "track"})
    video[["X (cm)", "Y (cm)"]] = 100 * pd.concat([video.pop("x"), video.pop("y")], axis=1)
    european = {"sep": ";", "decimal": ",", "na_rep": "#N/A", "encoding": "cp1252"}
    commands = {
        "clean": [saved(folder, tidy(table).round(3), "clean.csv")],
        "movebank": [saved(folder, movebank(spoiled(table, 1, np.nan)), "gps.csv"), "--dogs=Rex"],
        "video": [saved(folder, video.round(1), "video.csv"), "--dogs=rex", "--frame-rate=10"],
        "european": [saved(folder, tidy(spoiled(table, 3, np.nan)).round(3), **european)],
    }
    fits = {}
    for name, words in commands.items():
        with warnings.catch_warnings(action="ignore"):
            assert cli.main(["fit", *map(str, words), "--folds=2", f"--out={folder / name}"]) == 0
        values = flatten(load_config(folder / name / "scenario.yaml").model_dump())
        fits[name] = {key: values[key] for key in [*TRUTH, "scale.sheep_speed"]}
    return fits


@pytest.mark.slow
def test_one_drive_fits_to_the_same_values_however_it_was_saved(tmp_path):
    fits = fits_of_one_drive(tmp_path, seed=0)
    clean = fits.pop("clean")
    assert fits == dict.fromkeys(fits, pytest.approx(clean, rel=0.05))
