"""The tables that collars and video trackers write, as fixes in seconds and metres."""

import dataclasses
import math
import re
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyproj

from herding_env import InputError
from herding_env.arrays import MAX_COORDINATE
from herding_env.config.csv_files import KINDS, MAX_ROWS, Table, name_of, read_table, unit_of
from herding_env.errors import suggest

_FRAMES = ("frame", "frame idx", "frame index", "frame number", "frames", "coords")
_LONGITUDES = ("location long", "longitude", "lon", "long", "lng")
# The usual headings of each column, best first. A * stands for an animal or a part of its body.
HEADINGS = {
    "time": ("time", "timestamp", "datetime", "date time", "utc time", "seconds", "t", *_FRAMES),
    "date": ("date", "utc date"),
    "id": (
        *("id", "individual local identifier", "individual", "animal", "animal id", "track fixed"),
        *("track", "track id", "tag local identifier", "tag id", "collar id", "device id"),
    ),
    "x": ("x", "x wcentroid", *_LONGITUDES, "easting", "* x", "x*"),
    "y": ("y", "y wcentroid", "location lat", "latitude", "lat", "northing", "* y", "y*"),
    "kind": ("kind",),
    "drive": ("drive",),
    "trial": ("trial",),
}
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048}
_SECONDS = {"ms": 0.001, "min": 60.0, "h": 3600.0}
# The columns by which Movebank, TRex and trackR disown a position, and the words that do so.
_YES, _NO = ("true", "1", "1.0"), ("false", "0")
_LOST = {"visible": _NO, "manually marked outlier": _YES, "missing": _YES, "ignore": _YES}
_LEAST_LIKELIHOOD = 0.6
_DOG = re.compile(r"dog(\b|\d|_)")


@dataclasses.dataclass(frozen=True)
class Export:
    """Some files and how to read them, as `read_tracks` takes it."""

    paths: Sequence[str]
    columns: Mapping[str, str]
    dogs: Sequence[str]
    ignore: Sequence[str]
    unit: str | float | None
    frame_rate: float | None
    clock_offsets: Mapping[str, float]

    @property
    def source(self) -> str:
        return self.paths[0] + f" and {len(self.paths) - 1} more" * (len(self.paths) > 1)

    def refusal(self, cause: str, **needed: Any) -> InputError:
        """An error that ends with the command to type, which has the `needed` flags too."""
        words = ["herding", "fit", *self.paths]
        for name, value in (vars(self) | needed).items():
            if isinstance(value, Mapping):
                value = [f"{key}={item}" for key, item in value.items()]
            if value and name != "paths":
                values = value if isinstance(value, list | tuple) else [value]
                words += [f"--{name.replace('_', '-')}", *map(str, values)]
        return InputError(f"{self.source}: {cause}. Type:\n  {shlex.join(words)}")


def read_fixes(export: Export) -> pd.DataFrame:
    """A row for each animal at each time. A lost position, or an unreadable time, is NaN.

    The columns are `trial`, `drive`, `kind`, `id`, `time`, `x` and `y`; for messages, `file`,
    `line` and the time as `written`; and `is_date`.
    """
    for role in export.columns.keys() - HEADINGS.keys():
        raise InputError(f"--columns cannot map '{role}'; {suggest(role, HEADINGS)}")
    if export.frame_rate is not None and not 0 < export.frame_rate < math.inf:
        raise InputError(f"--frame-rate must be a positive number, got {export.frame_rate}")
    parts: list[pd.DataFrame] = []
    for path in export.paths:
        parts += _read_file(path, export)
        if sum(map(len, parts)) > MAX_ROWS:
            raise InputError(f"{export.source} is over the limit of {MAX_ROWS:,} positions")
    fixes = _name_animals(pd.concat(parts, ignore_index=True), export)
    if (dates := fixes["is_date"]).any():
        fixes.loc[dates, "time"] = _seconds(fixes["written"][dates])
    for animal, offset in export.clock_offsets.items():
        fixes.loc[fixes["id"] == _label(animal), "time"] += offset
    if (degrees := fixes.pop("in_degrees")).any():
        fixes.loc[degrees, ["x", "y"]] = _project(fixes[degrees], export)
    fixes.loc[~(fixes[["x", "y"]].abs() <= MAX_COORDINATE).all(axis=1), ["x", "y"]] = np.nan
    return fixes


def _read_file(path: str, export: Export) -> Iterator[pd.DataFrame]:
    """The fixes under each pair of columns x and y. A wide table has a pair for each animal."""
    table, found, pairs = _open(path, export)
    fixes = pd.DataFrame({"file": path, "line": table.cells.index}, table.cells.index)
    for role, default in {"id": Path(path).stem, "drive": "", "trial": "", "kind": ""}.items():
        fixes[role] = _label(default)
        if heading := found[role]:
            words = table.words(heading)
            fixes[role] = words.map({word: _label(word) for word in words.unique()})
            for line in fixes.index[(words == "") & (role in ("drive", "trial"))]:
                raise table.error(line, f"{role} is missing")
    fixes = fixes.assign(**_times(table, found["time"], found["date"], export))
    counts_frames = name_of(found["time"] or "frame") in _FRAMES
    for animal, (x, y) in pairs.items():
        unit = export.unit or ("degrees" if name_of(x) in _LONGITUDES else unit_of(x))
        lacks_rate = counts_frames and not export.frame_rate
        if lacks_rate or (not unit and (counts_frames or len(pairs) > 1)):
            raise export.refusal(
                "a video's frames need their rate, and its pixels their size in metres",
                frame_rate="FRAMES_A_SECOND" if lacks_rate else export.frame_rate,
                unit=unit or "METRES_A_PIXEL",
            )
        scale = 1.0 if unit == "degrees" else _metres(unit or "m", export)
        yield fixes.assign(
            id=_label(animal) if len(pairs) > 1 else fixes["id"],
            x=np.where(_is_disowned(table, x), np.nan, scale * table.numbers(x)),
            y=scale * table.numbers(y),
            in_degrees=unit == "degrees",
        )


def _open(path: str, export: Export) -> tuple[Table, dict[str, Any], dict[str, tuple[str, str]]]:
    """The table, the heading of each column if it has one, and those of x and y by animal."""
    names = HEADINGS | {role: (name_of(heading),) for role, heading in export.columns.items()}
    if export.frame_rate and "time" not in export.columns:
        names["time"] = (*_FRAMES, *names["time"])
    table = read_table(path, {name for choices in names.values() for name in choices} | {"x1"})
    if table.find("coords"):
        table = _from_deeplabcut(table, export)
    found: dict[str, Any] = {role: table.find(*names[role]) for role in names}
    found["time"] = found["time"] or found["date"]
    xs, ys = (_matching(table, names[axis]) for axis in "xy")
    pairs = {animal: (xs[animal], ys[animal]) for animal in xs if animal in ys}
    if found["id"]:  # Then several pairs are parts of one body.
        pairs = dict(list(pairs.items())[:1])
    found["x"] = found["y"] = bool(pairs)
    needed = {*export.columns, "x", "y"} | ({"time"} if len(pairs) < 2 else set())
    if absent := {role: "COLUMN" for role in names if role in needed and not found[role]}:
        cause = f"found no column for {', '.join(absent)} among {', '.join(table.cells):.400}"
        raise export.refusal(cause, columns={**export.columns, **absent})
    if found["time"]:  # A row with neither a time nor a position holds units, or a remark.
        is_fix = (table.cells[[found["time"], *xs.values()]] != "").any(axis=1)
        table = dataclasses.replace(table, cells=table.cells[is_fix])
    return table, found, pairs


def _is_disowned(table: Table, x: str) -> Any:
    """Whether the tracker itself marks each position under the heading `x` as bad."""
    marks = [table.words(h).isin(words) for name, words in _LOST.items() if (h := table.find(name))]
    if likelihood := table.find(name_of(x).removesuffix("x") + "likelihood"):
        marks.append(table.numbers(likelihood) < _LEAST_LIKELIHOOD)
    return np.any(marks, axis=0)


def _from_deeplabcut(table: Table, export: Export) -> Table:
    """Joins its header's rows. Of several parts of a body, it keeps the first unless told."""
    rows = {name_of(row[0]): row[1:] for row in table.above if row}
    first, *coords = table.cells
    parts = rows.get("bodyparts", [""] * len(coords))
    if "individuals" not in rows:
        headings = list(map(" ".join, zip(parts, coords, strict=False)))
    elif "x" in export.columns:
        headings = list(map(" ".join, zip(rows["individuals"], parts, coords, strict=False)))
    else:
        triples = zip(rows["individuals"], parts, coords, strict=False)
        headings = [f"{who} {coord}" if part == parts[0] else "" for who, part, coord in triples]
    cells = table.cells.iloc[:, : len(headings) + 1].set_axis([first, *headings], axis=1)
    return dataclasses.replace(table, cells=cells)


def _matching(table: Table, names: Sequence[str]) -> dict[str, str]:
    """The headings that fit the first name that any fits, each under what its * stands for."""
    for name in names:
        pattern = re.escape(name).replace(r"\*", "(.+)")
        matches = filter(None, (re.fullmatch(pattern, name_of(heading)) for heading in table.cells))
        if found := {"".join(hit.groups()).strip(): str(table.find(hit[0])) for hit in matches}:
            return found
    return {}


def _label(word: object) -> str:
    """A spreadsheet may write drive 1 as 1.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", str(word).strip().lower())


def _times(table: Table, time: str | None, date: str | None, export: Export) -> dict[str, Any]:
    """Dates are left as written, since only those of all the files show whether days come first."""
    rows = np.arange(len(table.cells))  # Without a time, each row is a frame.
    written: Any = table.cells[time].str.strip() if time else rows.astype(str)
    if time and written.head(1000).str.contains(":").mean() > 0.5:
        if export.frame_rate:
            raise InputError(f"{table.source}: '{time}' holds times, so omit --frame-rate")
        if date:
            written = written.mask(written.str.match(r"\d+:"), table.cells[date] + " " + written)
        return {"time": np.nan, "written": written, "is_date": True}
    values = table.numbers(time) if time else rows
    scale = 1 / export.frame_rate if export.frame_rate else _SECONDS.get(unit_of(time or ""), 1.0)
    return {"time": values * scale, "written": written, "is_date": False}


def _seconds(written: pd.Series) -> pd.Series:
    """Of the two readings of dates such as 01/02/2024, the one that spans less time."""
    # A zone's name, such as CEST, gives no offset that pandas knows.
    written = written[written.str.contains(":")].str.replace(r"\s+[A-Z]{3,4}$", "", regex=True)
    codes, distinct = written.factorize()
    with warnings.catch_warnings(action="ignore"):  # Of 13/02 when months come first.
        readings = [
            pd.to_datetime(distinct, format="mixed", dayfirst=dayfirst, utc=True, errors="coerce")
            for dayfirst in (False, True)
        ]
    seconds = [(dates - dates.min()).total_seconds() for dates in readings]
    return pd.Series(min(seconds, key=lambda values: values.max())[codes], written.index)


def _metres(unit: str | float, export: Export) -> float:
    metres = _METRES.get(str(unit).lower()) or pd.to_numeric(unit, errors="coerce")
    if not 0 < metres < math.inf:
        cause = f"the unit must be {', '.join(_METRES)}, degrees or a size in metres, not '{unit}'"
        raise export.refusal(cause, unit="METRES_A_PIXEL")
    return float(metres)


def _project(fixes: pd.DataFrame, export: Export) -> Any:
    """Metres east and north of the middle of the tracks. A collar without a fix may write 0, 0."""
    points = fixes[["x", "y"]]
    points = points.where((fixes["x"].abs() <= 360) & (fixes["y"].abs() <= 90) & points.any(axis=1))
    if points.dropna().empty:
        raise InputError(f"{export.source}: no position is a longitude and a latitude")
    longitude, latitude = points.dropna().quantile(0.5, interpolation="nearest")
    projection = pyproj.Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    return np.column_stack(projection(*points.to_numpy().T))


def _name_animals(fixes: pd.DataFrame, export: Export) -> pd.DataFrame:
    """Gives each row its kind, and drops those of animals that are ignored."""
    ids = [str(animal) for animal in fixes["id"].unique() if animal]
    for animal in [*export.dogs, *export.ignore, *export.clock_offsets]:
        if _label(animal) not in ids:
            cause = f"no animal is called '{animal}'; {suggest(animal, ids):.400}"
            raise InputError(f"{export.source}: {cause}")
    fixes = fixes[~fixes["id"].isin(map(_label, export.ignore))].copy()
    if export.dogs or (fixes["kind"] == "").all():
        dogs = [*map(_label, export.dogs)] or list(filter(_DOG.match, ids))
        if not dogs:
            cause = f"nothing says which of these are dogs: {', '.join(ids):.400}"
            raise export.refusal(cause, dogs="ID")
        fixes["kind"] = np.where(fixes["id"].isin(dogs), "dog", "sheep")
    for fix in fixes[~fixes["kind"].isin(KINDS)].itertuples():
        cause = f"unknown kind '{fix.kind:.40}'; {suggest(fix.kind, KINDS)} (or see --ignore)"
        raise InputError(f"{fix.file}, line {fix.line}: {cause}")
    return fixes
