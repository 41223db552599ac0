"""Reading a table of tracks into drives, whose frames are evenly spaced and complete."""

import collections
import dataclasses
import re
import warnings
from collections.abc import Iterator, Mapping

import numpy as np

from herding_env import ConfigError, InputError
from herding_env.arrays import Floats
from herding_env.config.csv_files import MAX_ROWS, Table, read_table
from herding_env.recording.storage import PathLike

COLUMNS = ("drive", "time", "id", "kind", "x", "y")
# In seconds. A gap is also bridged if it is only one missing frame.
LONGEST_GAP = 1.0
# No dog works within a centimetre of its sheep, and none from a hundredth of a degree, or 1 km.
_DEGREES_APART = 0.01

Animals = Mapping[tuple[str, str], Floats]
"""For each kind and id, rows of time, x and y, in order of time."""


@dataclasses.dataclass(frozen=True, eq=False)
class Drive:
    """An unbroken stretch of time in which every animal's position is known."""

    name: str
    trial: str
    """Drives of one trial are left out of a fit together."""
    sheep: Floats
    """(frames, sheep, 2)"""
    dogs: Floats
    """(frames, dogs, 2)"""


@dataclasses.dataclass(frozen=True, eq=False)
class Tracks:
    """Drives whose frames are `dt` apart."""

    drives: list[Drive]
    dt: float
    source: str = "the tracks"
    """What messages and reports call them."""


def read_tracks(path: PathLike) -> Tracks:
    """Reads a CSV file with the columns `drive`, `time`, `id`, `kind`, `x` and `y`.

    `kind` is sheep or dog, and the units are seconds and metres. An optional column `trial` groups
    the drives. Positions are interpolated to the usual interval between rows. A drive is cut, with
    a warning, where an animal is missing for more than a second.

    Args:
        path: The file, of at most a million rows and 100 MB.

    Raises:
        InputError: With the cause and, where one row is at fault, its line.
    """
    try:
        recorded = _group_rows(read_table(path, COLUMNS, ["trial"]))
    except ConfigError as error:
        raise InputError(str(error)) from None
    dt = _usual_interval([rows for own in recorded.values() for rows in own.values()], path)
    drives, positions = [], 0
    for (trial, name), animals in recorded.items():
        if absent := {"sheep", "dog"} - {kind for kind, _ in animals}:
            raise InputError(f"{path}: drive {name} has no {absent.pop()}")
        stretches = list(_stretches(animals, dt, f"{path}: drive {name}"))
        for part, (start, end) in enumerate(stretches, start=1):
            frames = int((end - start) / dt + 0.01) + 1
            if (positions := positions + frames * len(animals)) > 2 * MAX_ROWS:
                raise InputError(f"{path}: at even intervals of {dt:g}, it is over the size limit")
            times, label = start + dt * np.arange(frames), f" (part {part})" * (len(stretches) > 1)
            sheep, dogs = (_resample(animals, kind, times) for kind in ("sheep", "dog"))
            drives.append(Drive(name + label, trial, sheep, dogs))
    if not drives:
        raise InputError(f"{path}: in no drive are all the animals tracked at the same time")
    _refuse_degrees(drives, path)
    return Tracks(drives, dt, str(path))


def _group_rows(table: Table) -> dict[tuple[str, str], Animals]:
    """The animals of each trial and drive, in an order that does not depend on that of the rows."""
    table.check_kinds()
    numbers, columns = table.numbers("time", "x", "y"), table.columns
    table.check_coordinates(numbers[:, 1:])
    for row in np.flatnonzero(~np.isfinite(numbers[:, 0]))[:1]:
        raise table.error(row, "time is missing, or not finite")
    for name, cells in columns.items():
        if name in ("trial", "drive", "id") and "" in cells:
            raise table.error(cells.index(""), f"{name} is missing")
    trials, rows_of = columns.get("trial", columns["drive"]), collections.defaultdict(list)
    for row, key in enumerate(
        zip(trials, columns["drive"], columns["kind"], columns["id"], strict=True)
    ):
        rows_of[key].append(row)
    # Drives may be numbered afresh in each trial.
    is_ambiguous = len({key[:2] for key in rows_of}) > len({key[1] for key in rows_of})
    recorded: dict[tuple[str, str], dict[tuple[str, str], Floats]] = {}
    for key in sorted(rows_of, key=lambda key: [(_padded(word), word) for word in key]):
        trial, drive, kind, animal = key
        rows = np.array(rows_of[key])
        rows = rows[~np.isnan(numbers[rows]).any(axis=1)]
        if not len(rows):
            raise table.error(rows_of[key][0], f"{kind} {animal} has no position in drive {drive}")
        rows = rows[np.argsort(numbers[rows, 0], kind="stable")]
        changes = np.diff(numbers[rows], axis=0)
        for at in np.flatnonzero((changes[:, 0] == 0) & changes.any(axis=1))[:1]:
            raise table.error(
                rows[at + 1],
                f"{kind} {animal} is somewhere else at the same time, {numbers[rows[at], 0]:g}, "
                f"on line {table.lines[rows[at]]}",
            )
        animals = recorded.setdefault((trial, f"{trial}/{drive}" if is_ambiguous else drive), {})
        animals[kind, animal] = numbers[rows[np.append(True, changes[:, 0] > 0)]]
    return dict(recorded)


def _padded(word: str) -> str:
    """So that drive 2 comes before drive 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), word)


def _usual_interval(tracks: list[Floats], path: PathLike) -> float:
    """The mean of the intervals near the median, as times such as 1/30 s are written rounded."""
    intervals = np.concatenate([np.diff(rows[:, 0]) for rows in tracks])
    if not len(intervals):
        raise InputError(f"{path}: no animal has a position at two different times")
    median = np.quantile(intervals, 0.5, method="lower")
    return float(f"{intervals[abs(intervals - median) < median / 2].mean():.6g}")


def _stretches(animals: Animals, dt: float, where: str) -> Iterator[tuple[float, float]]:
    """The spans of time in which no animal has a long gap."""
    longest = max(LONGEST_GAP, 2 * dt) + dt / 2
    first = min(rows[0, 0] for rows in animals.values())
    last = max(rows[-1, 0] for rows in animals.values())
    gaps = []
    for (kind, animal), rows in animals.items():
        times = np.concatenate([[first], rows[:, 0], [last]])
        long = np.flatnonzero(np.diff(times) > longest)
        gaps += [(times[at], times[at + 1], f"{kind} {animal}") for at in long]
    if gaps:
        since, until, who = max(gaps, key=lambda gap: gap[1] - gap[0])
        warnings.warn(
            f"{where} is cut where an animal is missing for over {LONGEST_GAP:g} s; the longest "
            f"gap is that of {who}, from time {since:.12g} to {until:.12g}",
            stacklevel=3,
        )
    start = max(rows[0, 0] for rows in animals.values())
    end = min(rows[-1, 0] for rows in animals.values())
    for since, until, _ in [*sorted(gaps), (end, end, "")]:
        if min(since, end) - start > dt / 2:
            yield start, min(since, end)
        start = max(start, until)


def _resample(animals: Animals, kind: str, times: Floats) -> Floats:
    tracks = [rows for (own, _), rows in animals.items() if own == kind]
    series = [[np.interp(times, rows[:, 0], rows[:, axis]) for axis in (1, 2)] for rows in tracks]
    return np.ascontiguousarray(np.transpose(series, (2, 0, 1)))


def _refuse_degrees(drives: list[Drive], path: PathLike) -> None:
    for drive in drives:
        apart = np.median(np.linalg.norm(drive.sheep - drive.dogs[:, :1], axis=-1))
        if apart < _DEGREES_APART and abs(drive.sheep).max() <= 360:
            raise InputError(
                f"{path}: x and y look like degrees, as the dog of drive {drive.name} is only "
                f"{apart:.2g} from the sheep; project them to metres, such as in UTM"
            )
