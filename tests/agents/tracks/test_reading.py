import contextlib
import random
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from herding_agents.tracks import read_tracks
from herding_env import InputError

HEADER = "drive,time,id,kind,x,y"
ANIMALS = [(1, "sheep"), (2, "sheep"), (10, "sheep"), (1, "dog")]
TIMES = np.arange(41) / 10


def place(drive, time, animal):
    """Straight lines, which interpolation gives exactly."""
    return drive + animal + 0.5 * time, -animal * time - 1


def lines(times=TIMES, drives=(2, 10), where=place):
    return [
        "{},{:.12g},{},{},{:.12g},{:.12g}".format(drive, time, *who, *where(drive, time, animal))
        for drive in drives
        for time in times
        for animal, who in enumerate(ANIMALS)
    ]


@pytest.fixture
def read(tmp_path):
    def read(rows, header=HEADER, change=str, **options):
        (tmp_path / "tracks.csv").write_text(change("\n".join([header, *rows])), "utf-8")
        return read_tracks(tmp_path / "tracks.csv", **options)

    return read


def assert_holds(drive, number, times, shift=0.0):
    expected = [[place(number, time, animal) for animal in range(4)] for time in times]
    np.testing.assert_allclose(np.hstack([drive.sheep, drive.dogs]) - shift, expected, atol=1e-5)


def without(rows, *starts):
    return [row for row in rows if not row.startswith(starts)]


@pytest.mark.parametrize(
    ("rows", "change"),
    [
        (lines(), str),
        (lines(), lambda text: text.replace(",", ";").replace(".", ",")),
        (lines(), lambda text: text.replace(",", "\t").upper()),
        (lines(), lambda text: "Drives, June\n\n" + text.replace("\n", "\n\n,,,,,\n")),
        (random.Random(0).sample(lines(), len(lines())), str),
        (lines() + lines()[::3], str),
        ([*lines(drives=[2]), HEADER, *lines(drives=[10])], str),
        (without(lines(), *(f"2,1.{tenth},2," for tenth in range(1, 10))), str),
        ([row.replace(",", ".0,", 1) if n % 3 else row for n, row in enumerate(lines())], str),
    ],
    ids=["clean", "comma", "case", "title", "order", "repeats", "joined", "gap", "1.0"],
)
def test_untidy_tables_give_the_same_drives(read, rows, change):
    tracks = read(rows, change=change)
    assert (tracks.dt, [drive.name for drive in tracks.drives]) == (0.1, ["2", "10"])
    for drive in tracks.drives:
        assert_holds(drive, int(drive.name), TIMES)


def test_uneven_times_are_made_even(read):
    times = np.append(0, TIMES[1:] + np.random.default_rng(0).uniform(-0.02, 0.02, 40))
    tracks = read(lines(times))
    assert tracks.dt == pytest.approx(0.1, abs=0.002)
    frames = len(tracks.drives[0].sheep)
    assert frames in (40, 41)
    assert_holds(tracks.drives[0], 2, (tracks.dt * np.arange(frames)).clip(0, times[-1]))


def test_map_coordinates_and_clock_times_lose_nothing(read):
    start, corner = 1.7e9, np.array([5e5, 5.4e6])

    def where(drive, time, animal):
        return corner + place(drive, round(time - start, 3), animal)

    assert_holds(read(lines(start + TIMES, where=where)).drives[1], 10, TIMES, corner)


def test_a_long_gap_cuts_the_drive_with_a_warning(read):
    with pytest.warns(UserWarning, match="drive 2 is cut where sheep 10 is missing, from 0.9 to 2"):
        tracks = read(without(lines(), *(f"2,{time:g},10," for time in TIMES[10:20])))
    first, second, _ = tracks.drives
    assert (first.name, second.name, first.trial) == ("2 (part 1)", "2 (part 2)", second.trial)
    assert_holds(first, 2, TIMES[:10])
    assert_holds(second, 2, TIMES[20:])


def test_drives_that_are_numbered_afresh_in_each_trial_stay_apart(read):
    rows = [f"{trial},{row}" for trial in "ab" for row in lines(drives=[1])]
    drives = read(rows, f"trial,{HEADER}").drives
    assert [(drive.trial, drive.name) for drive in drives] == [("a", "a/1"), ("b", "b/1")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row.replace(",2,sheep", ",1,sheep") for row in lines()], "line 2: .* two places at once"),
        ([*lines(), "2,0,3,handler,9,9"], "line 330: unknown kind 'handler'"),
        ([*lines(), "2,12:00:01,1,dog,9,9"], "line 330: time must be a number"),
        ([re.sub(",.*?,", ",,", row, count=1) for row in lines()], "line 2: .* a readable time"),
        ([*lines(), ",9,1,dog,9,9"], "line 330: drive is missing"),
        (lines(where=lambda *at: 100 * np.array(place(*at))), "x and y are not metres"),
        ([row for row in lines() if "dog" not in row], "drive 2 has no dog"),
        (lines([0]), "two different times"),
        (lines(where=lambda *at: 1e-5 * np.array(place(*at)) + (4.8, 43.6)), "look like degrees"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(read, rows, cause):
    with pytest.raises(InputError, match=f"tracks.csv.*{cause}"):
        read(rows)


def moved(animal, since, until, to):
    def where(drive, time, own):
        is_moved = (drive, own) == (2, animal) and since <= round(time, 3) < until
        return to(time) if is_moved else place(drive, time, own)

    return lines(where=where)


@pytest.mark.parametrize(
    ("rows", "dropped"),
    [
        (moved(1, 1, 1.1, lambda time: (500, 0)), "1 wild"),
        (moved(3, 1, 1.1, lambda time: (5.5, -2)), "1 wild"),
        (moved(1, 1, 1.8, lambda time: (500 + time, 0)), "8 wild"),
        (moved(2, 1, 1.5, lambda time: (0, 0)), "4 stale, 1 wild"),
        (moved(2, 1, 1.1, lambda time: (-1, -1)), "1 wild"),
        (moved(2, 1, 1.1, lambda time: (-9999, -9999)), "1 wild"),
        (moved(2, 1, 1.5, lambda time: place(2, 0.9, 2)), "5 stale"),
        (moved(2, 1, 1.2, lambda time: (np.inf, np.inf)), "2 lost"),
        (moved(2, 1, 1.2, lambda time: (3.4e38, 1)), "2 lost"),
        ([*without(lines(), "2,1,2,", "2,2,2,"), "2,1,2,sheep,,", "2,2,2,sheep,NA,NaN"], "2 lost"),
        ([*lines(), "2,1,1,dog,9,9"], r"2 of an animal in two places at once \(first on line 45\)"),
        ([*lines(), "2,,1,dog,9,9"], "1 without a readable time"),
    ],
)
def test_lost_and_wild_positions_are_dropped_and_counted(read, rows, dropped):
    with pytest.warns(UserWarning, match=f"dropped: {dropped}"):
        first, second = read(rows).drives
    assert_holds(first, 2, TIMES)
    assert_holds(second, 10, TIMES)


def test_two_animals_that_are_lost_in_turn_do_not_swap(read):
    rows = [*without(lines(), "2,1,2,", "2,1.1,10,"), "2,1,2,sheep,-1,-1", "2,1.1,10,sheep,-1,-1"]
    with pytest.warns(UserWarning, match="dropped: 2 wild"):
        assert_holds(read(rows).drives[0], 2, TIMES)


def test_a_collar_that_writes_zeros_until_its_first_fix_is_missing_until_then(read):
    with pytest.warns(UserWarning, match="dropped|cut where dog 1 is missing, from 0 to 2.5"):
        assert_holds(read(moved(3, 0, 2.5, lambda time: (0, 0))).drives[0], 2, TIMES[25:])


@pytest.mark.parametrize(
    ("ids", "note"),
    [
        ({"2,sheep": "7,sheep"}, "sheep 2 goes on as sheep 7 at 2"),
        ({"1,dog": "7,dog"}, "dog 1 goes on as dog 7 at 2"),
        ({"2,sheep": "1,sheep", "1,sheep": "2,sheep"}, "sheep 1 and sheep 2 swap ids at 2"),
        ({"2,sheep": "1,dog", "1,dog": "2,sheep"}, "dog 1 and sheep 2 swap ids at 2"),
    ],
)
def test_ids_that_change_or_swap_are_mended_and_named(read, ids, note):
    later = [
        re.sub(r"\d+,(sheep|dog)", lambda who: ids.get(who[0], who[0]), row)
        for row in lines(TIMES[20:], [2])
    ]
    with pytest.warns(UserWarning, match=f"in drive 2, {note}"):
        (drive,) = read(lines(TIMES[:20], [2]) + later).drives
    assert_holds(drive, 2, TIMES)


def test_a_lasting_jump_is_never_fitted(read):
    with pytest.warns(UserWarning, match="drive 2 is cut where sheep 2 jumps, from 1.9 to 2"):
        first, second, _ = read(moved(1, 2, 9, lambda time: (9 + time, 0))).drives
    assert (len(first.sheep), len(second.sheep)) == (20, 21)


@pytest.mark.filterwarnings("ignore:.*dropped")
@pytest.mark.parametrize("rows", [["2,0,7,sheep,,"], ["2,1,7,sheep,5,5", "2,1.1,7,sheep,5,5"]])
def test_a_sheep_that_is_hardly_seen_costs_no_drive(read, rows):
    with pytest.warns(UserWarning, match="sheep 7 (has no position|is left out)"):
        assert_holds(read(lines() + rows).drives[0], 2, TIMES)


def test_without_a_column_drive_there_is_one_which_is_cut_at_its_gaps(read):
    rows = [row.split(",", 1)[1] for row in lines(TIMES, [2]) + lines(TIMES + 60, [2])]
    first, second = read(rows, "time,id,kind,x,y").drives
    assert (first.name, second.name) == ("1 (part 1)", "1 (part 2)")
    assert_holds(second, 2, TIMES + 60)


def test_times_that_count_frames_are_refused_until_their_rate_is_given(read):
    rows = lines(np.arange(41), where=lambda drive, frame, own: place(drive, frame / 10, own))
    with pytest.raises(InputError, match=r"count frames.*\n.*--frame-rate FRAMES_A_SECOND"):
        read(rows)
    assert_holds(read(rows, frame_rate=10).drives[0], 2, TIMES)


def test_the_converter_parts_a_trials_drives_and_drops_the_handler(tmp_path, monkeypatch):
    two, ten = np.random.default_rng(0).uniform(0, 50, (2, 16, 2, 1)) + 0.1 * np.arange(9)
    arrays = {"pos_ev_10": ten, "pos_ev_2": two, "vel_ev_2": 0 * two}
    savemat(tmp_path / "drives.mat", {**arrays, "dt": 0.1, "len_drvs": [3 - 1e-13, 4, 8]})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["convert", "drives.mat", "tracks.csv"])
    script = Path(__file__).parents[3] / "scripts" / "convert_sheep_drives.py"
    runpy.run_path(str(script), run_name="__main__")
    drives = read_tracks("tracks.csv").drives
    assert [drive.trial for drive in drives] == ["2", "2", "10"]
    for drive, frames in zip(drives, [two[..., :4], two[..., 4:], ten], strict=True):
        found = np.hstack([drive.sheep, drive.dogs]).transpose(1, 2, 0)
        np.testing.assert_allclose(found, frames[:15])


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 10**6), share=st.sampled_from([0.02, 0.3, 1]))
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_garbling_gives_finite_drives_or_a_refusal(tmp_path_factory, seed, share):
    chance, rows = random.Random(seed), [HEADER]
    for row in lines(drives=[2]):
        cells = row.split(",")
        if chance.random() < share:
            cells[4:] = chance.choice([["", ""], ["0", "0"], chance.choice(lines()).split(",")[4:]])
        rows.append(",".join(cells))
    path = tmp_path_factory.mktemp("garbled") / "tracks.csv"
    path.write_text("\n".join(rows))
    with contextlib.suppress(InputError):
        for drive in read_tracks(path).drives:
            assert np.isfinite(np.hstack([drive.sheep, drive.dogs])).all()
