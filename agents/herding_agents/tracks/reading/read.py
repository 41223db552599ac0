"""Reading tracks into drives, whose frames are evenly spaced and complete."""

import collections
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from herding_agents.tracks.drives import Drive, Tracks
from herding_agents.tracks.reading import cleaning
from herding_agents.tracks.reading.cleaning import LONGEST_GAP, Animal, Animals, Track, of_kind
from herding_agents.tracks.reading.exports import Export, read_fixes
from herding_agents.tracks.reading.units import check_units
from herding_env import ConfigError, InputError
from herding_env.arrays import Flags, Floats, as_complex, as_pairs
from herding_env.config.csv_files import KINDS, MAX_ROWS
from herding_env.recording.storage import PathLike

MAX_IDS = 5000

_MOST_NOTES = 20
# A longer jump drops all that lies beyond it. A shorter one that lasts only cuts the drive.
_WILD_METRES = 30.0
# Beyond this share of the rows, a fault is no tracker's slip: the table has been misread.
_MOST_FAULTY = 0.05


def read_tracks(
    path: PathLike,
    *more: PathLike,
    columns: Mapping[str, str] | None = None,
    dogs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    unit: str | float | None = None,
    frame_rate: float | None = None,
    clock_offsets: Mapping[str, float] | None = None,
) -> Tracks:
    """Reads CSV files of tracks, as GPS collars and video trackers write them.

    Lost and wild positions are dropped, ids that swap or change are mended, and the rest is
    interpolated to the sheep's usual interval. A drive is cut where an animal is missing for more
    than a second. Each of these gives a warning.

    Args:
        path: A file of at most 100 MB.
        more: Further files, such as one for each animal. In all, at most a million positions.
        columns: The heading of `time`, `date`, `id`, `x`, `y`, `kind`, `drive` or `trial`, where
            it is not a usual one.
        dogs: The dogs' ids, unless a column `kind` says sheep or dog.
        ignore: The ids of those that are neither, such as a shepherd.
        unit: Of x and y, unless their headings give it: m, cm, mm, km, ft, degrees, or a pixel's
            size in metres.
        frame_rate: Frames a second, if the time counts frames.
        clock_offsets: By id, the seconds to add to an animal's times.

    Raises:
        InputError: With the cause and, where one row is at fault, its line.
    """
    dogs, ignore = ([ids] if isinstance(ids, str) else list(ids) for ids in (dogs, ignore))
    paths = [str(each) for each in (path, *more)]
    export = Export(paths, columns or {}, dogs, ignore, unit, frame_rate, clock_offsets or {})
    try:
        fixes = _name_drives(read_fixes(export))
    except ConfigError as error:
        raise InputError(str(error)) from None
    log = _Log(fixes)
    fixes = _usable(fixes, log, export.source)
    recordings = [
        (trial, name, _mended(animals, name, log))
        for trial, name, animals in _recordings(fixes, log, export.source)
    ]
    if flocks := [animals for *_, animals in recordings]:
        check_units(flocks, fixes, export)
    dt = _usual_interval([track for animals in flocks for track in of_kind(animals, "sheep")])
    stretches, positions = collections.defaultdict(list), 0
    for trial, name, animals in recordings:
        for start, end in _stretches(animals, dt, name, log):
            frames = int((end - start) / dt + 0.01) + 1
            if (positions := positions + frames * len(animals)) > 2 * MAX_ROWS:
                raise InputError(f"{export.source}: at intervals of {dt:g}, it is over the limit")
            times = start + dt * np.arange(frames)
            stretches[trial, name].append([_resample(animals, kind, times) for kind in KINDS])
    drives = [
        Drive(name + f" (part {number})" * (len(parts) > 1), trial, *part)
        for (trial, name), parts in stretches.items()
        for number, part in enumerate(parts, start=1)
    ]
    if not drives:
        cause = "the animals are never all tracked at the same time"
        raise InputError("\n  ".join([f"{export.source}: {cause}", *log.notes()]))
    return Tracks(drives, dt, export.source).noting(*log.notes())


class _Log:
    """Counts the positions that are dropped, and keeps what else the user should be told."""

    def __init__(self, fixes: pd.DataFrame) -> None:
        self._written = fixes.dropna(subset="time").groupby("time")["written"].first()
        self._total, self.events = len(fixes), list[str]()
        self.dropped = collections.Counter[str]()

    def at(self, time: float) -> str:
        """As the file has it."""
        return str(self._written.asof(time))

    def notes(self) -> list[str]:
        counts = ", ".join(f"{count:,} {why}" for why, count in self.dropped.items() if count)
        notes = [f"of {self._total:,} positions, these were dropped: {counts}"] * bool(counts)
        untold = len(self.events) - _MOST_NOTES
        return notes + self.events[:_MOST_NOTES] + [f"and {untold:,} more of these"] * (untold > 0)


def _name_drives(fixes: pd.DataFrame) -> pd.DataFrame:
    """Each file that has both sheep and dogs is a recording of its own. The others are one."""
    if len(paths := fixes["file"].unique()) > 1:
        is_whole = fixes.groupby("file")["kind"].transform("nunique") > 1
        names = {path: Path(path).stem for path in paths}
        stems = fixes["file"].map(names) if len({*names.values()}) == len(paths) else fixes["file"]
        named = (stems + "/" + fixes["drive"]).str.rstrip("/")
        fixes["drive"] = named.where(is_whole, fixes["drive"])
    fixes["drive"] = fixes["drive"].where(fixes["drive"] != "", fixes["trial"]).replace("", "1")
    fixes["trial"] = fixes["trial"].where(fixes["trial"] != "", fixes["drive"])
    if (fixes.groupby("drive")["trial"].nunique() > 1).any():  # Numbered afresh in each trial.
        fixes["drive"] = fixes["trial"] + "/" + fixes["drive"]
    return fixes


def _usable(fixes: pd.DataFrame, log: _Log, source: str) -> pd.DataFrame:
    """The rows that say where one animal was at one time, in order of time."""
    key, is_lost = ["drive", "kind", "id", "time"], fixes["x"].isna()
    log.dropped["lost"] += is_lost.sum()
    seen = fixes.groupby(["drive", "kind", "id"])["x"].count()
    log.events += [
        "in drive {}, {} {} has no position".format(*who) for who in seen.index[seen == 0]
    ]
    fixes = fixes[~is_lost].drop_duplicates([*key, "x", "y"])
    faults = {
        "without an id": fixes["id"] == "",
        "without a readable time": ~np.isfinite(fixes["time"]),
        "of an animal in two places at once": fixes.duplicated(key, keep=False),
    }
    for why, is_faulty in faults.items():
        faulty, fixes = fixes[is_faulty[fixes.index]], fixes[~is_faulty[fixes.index]]
        for fix in faulty.head(1).itertuples():
            if len(faulty) > _MOST_FAULTY * len(is_faulty):
                raise InputError(
                    f"{fix.file}, line {fix.line}: one of {len(faulty):,} positions {why}: "
                    f"{fix.kind} {fix.id} at '{fix.written:.40}'; see --columns id, time and drive"
                )
            log.dropped[f"{why} (first on line {fix.line})"] += len(faulty)
    if fixes.empty:
        raise InputError(f"{source}: every position is lost")
    return fixes.sort_values("time", kind="stable")


def _recordings(fixes: pd.DataFrame, log: _Log, source: str) -> Iterator[tuple[str, str, Animals]]:
    """Each drive's trial, name and animals, apart for each time that the tracker was running."""
    for (trial, name), drive in sorted(fixes.groupby(["trial", "drive"]), key=_natural_order):
        for kind in set(KINDS) - set(drive["kind"]):
            raise InputError(f"{source}: drive {name} has no {kind}")
        interval = drive.groupby(["kind", "id"])["time"].diff().median()
        if not interval > 0:
            raise InputError(f"{source}: in drive {name}, no animal is seen at two different times")
        pauses = drive["time"].diff() > 10 * max(LONGEST_GAP, interval)
        for _, rows in drive.groupby(pauses.cumsum()):
            groups = rows.groupby(["kind", "id"])
            if groups.ngroups > MAX_IDS:
                raise InputError(f"{source}: drive {name} is over the limit of {MAX_IDS:,} ids")
            animals = {
                Animal(*key): Track(group["time"].to_numpy(), as_complex(group[["x", "y"]]))
                for key, group in sorted(groups, key=_natural_order)
            }
            if rows["kind"].nunique() > 1:
                yield trial, name, animals
                continue
            since, until = map(log.at, rows["time"].iloc[[0, -1]])
            log.events.append(
                f"in drive {name}, from {since} to {until} is not used, as it has only "
                f"{', '.join(map(str, animals)):.100}; if clocks differ, give --clock-offsets"
            )


def _natural_order(group: tuple[tuple[str, ...], object]) -> list[tuple[str, str]]:
    """So that drive 2 comes before drive 10."""
    return [(re.sub(r"\d+", lambda digits: digits[0].zfill(20), word), word) for word in group[0]]


def _mended(animals: Animals, name: str, log: _Log) -> Animals:
    def drop(why: str, find: Callable[[Track], Flags]) -> None:
        for animal, track in animals.items():
            if (unwanted := find(track)).any():
                animals[animal] = track[~unwanted]
                log.dropped[why] += unwanted.sum()

    drop("stale", cleaning.stale_fixes)
    drop("wild", cleaning.wild_fixes)  # Or two animals that are lost in turn would seem to swap.
    for one, other, time in cleaning.undo_swaps(animals):
        log.events.append(f"in drive {name}, {one} and {other} swap ids at {log.at(time)}; mended")
    drop("wild", functools.partial(cleaning.wild_fixes, far=_WILD_METRES))
    for old, new, time in cleaning.join_renamed(animals):
        log.events.append(f"in drive {name}, {old} goes on as {new} at {log.at(time)}; joined")
    spans = {animal: track.interval * len(track.times) for animal, track in animals.items()}
    sheep = [animal for animal in animals if animal.kind == "sheep"]
    usual = np.median([spans[animal] for animal in sheep] or [0])
    for animal in [animal for animal in sheep if spans[animal] < usual / 2]:
        since, until = map(log.at, animals.pop(animal).times[[0, -1]])
        log.events.append(
            f"in drive {name}, {animal} is left out, as it is seen for under half of the time, "
            f"between {since} and {until}"
        )
    return animals


def _usual_interval(sheep: Sequence[Track]) -> float:
    """The mean of the intervals near the median, as times such as 1/30 s are written rounded."""
    intervals = np.concatenate([[], *(np.diff(track.times) for track in sheep)])
    if not len(intervals):
        return LONGEST_GAP
    median = np.quantile(intervals, 0.5, method="lower")
    return float(f"{intervals[abs(intervals - median) < median / 2].mean():.6g}")


def _stretches(animals: Animals, dt: float, name: str, log: _Log) -> Iterator[tuple[float, float]]:
    """The spans of time in which no animal has a long gap or a jump."""
    first = min(track.times[0] for track in animals.values())
    last = max(track.times[-1] for track in animals.values())
    breaks = []
    for animal, track in animals.items():
        times, gaps = np.concatenate([[first], track.times, [last]]), track.gaps()
        for at in [0, *np.flatnonzero(gaps | track.jumps) + 1, len(track.times)]:
            since, until = times[at : at + 2]
            breaks.append((since, until))
            is_inside = 0 < at < len(track.times)
            if is_inside or until - since > max(LONGEST_GAP, 2 * track.interval):
                what = "jumps" if is_inside and not gaps[at - 1] else "is missing"
                log.events.append(
                    f"drive {name} is cut where {animal} {what}, "
                    f"from {log.at(since)} to {log.at(until)}"
                )
    start = first
    for since, until in sorted(breaks):
        if since - start > dt / 2:
            yield start, since
        start = max(start, until)


def _resample(animals: Animals, kind: str, times: Floats) -> Floats:
    return as_pairs(np.column_stack([track.at(times) for track in of_kind(animals, kind)]))
