"""Tables as people and spreadsheets save them: any separator, letter case and decimal sign."""

import csv
import dataclasses
import io
import itertools
import math
import os
import re
from collections.abc import Sequence

import numpy as np

from herding_env.arrays import MAX_COORDINATE, Floats
from herding_env.config.yaml_files import read_text
from herding_env.errors import ConfigError, suggest

MAX_BYTES = 100_000_000
MAX_ROWS = 1_000_000
# A run stores its start in its config.yaml, which must stay within that format's limits.
MAX_START_ROWS = 10_000
KINDS = ("sheep", "dog")

_SEPARATORS = ",;\t| "
_TITLE_LINES = 50
_UNIT = re.compile(r"\s*[(\[][ms][)\]]$")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


@dataclasses.dataclass(frozen=True)
class Table:
    """The cells of some columns, in lower case, and each row's line in the file."""

    source: str
    separator: str
    lines: list[int]
    columns: dict[str, list[str]]

    def error(self, row: int, cause: str) -> ConfigError:
        """An error that names the file and the line of `row`."""
        return ConfigError(f"{self.source}, line {self.lines[row]}: {cause}")

    def numbers(self, *names: str) -> Floats:
        """The columns `names` as (rows, columns). A cell that is empty, or says NA, is NaN."""
        cells = [cell for name in names for cell in self.columns[name]]
        has_points = any("." in cell for cell in cells)
        if self.separator == ",":  # There "1,250" is as likely a whole number, and is refused.
            has_points |= all(_THOUSANDS.fullmatch(cell) for cell in cells if "," in cell)
        values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            try:
                written = cell if has_points else cell.replace(",", ".")
                values[index] = math.nan if cell in _MISSING else float(written.replace("−", "-"))
            except ValueError:
                column, row = divmod(index, len(self.lines))
                hint = "; use one decimal sign, and no thousands separator" * ("," in cell)
                cause = f"{names[column]} must be a number, got '{cell:.40}'{hint}"
                raise self.error(row, cause) from None
        return values.reshape(len(names), -1).T

    def check_coordinates(self, points: Floats) -> None:
        """Refuses the first of `points`, one for each row, that is too far from the origin."""
        for row in np.flatnonzero((abs(points) > MAX_COORDINATE).any(axis=1))[:1]:
            raise self.error(row, f"coordinates must be within ±{MAX_COORDINATE:g}")

    def check_kinds(self) -> None:
        """Refuses the first row whose `kind` is not in `KINDS`."""
        for row, kind in enumerate(self.columns["kind"]):
            if kind not in KINDS:
                raise self.error(row, f"unknown kind '{kind:.40}'; {suggest(kind, KINDS)}")


def read_table(
    path: str | os.PathLike[str],
    required: Sequence[str],
    optional: Sequence[str] = (),
    max_rows: int = MAX_ROWS,
) -> Table:
    """The `required` columns of a CSV file, and those of the `optional` ones that it has.

    Lines above the header, empty rows, comments and other columns are passed over. A file with
    more than `max_rows` rows is refused.
    """
    text = io.StringIO(read_text(path, MAX_BYTES, "CSV"), newline=None)
    try:
        header_line, separator, names = _find_header(text, str(path), required)
        places = {name: names.index(name) for name in (*required, *optional) if name in names}
        if twice := [name for name in places if names.count(name) > 1]:
            raise ConfigError(f"{path}, line {header_line}: there are two columns '{twice[0]}'")
        table = Table(str(path), separator, [], {name: [] for name in places})
        needed = max(places.values()) + 1
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        for row in reader:
            cells = [cell.strip().lower() for cell in row]
            if not any(cells) or cells == names or (cells[0][:1] == "#" and len(cells) < needed):
                continue
            table.lines.append(header_line + reader.line_num)
            if len(table.lines) > max_rows:
                raise ConfigError(f"{path} is over the limit of {max_rows:,} rows")
            if len(cells) < needed or any(cells[len(names) :]):
                hint = "; with a decimal comma, part the columns by ;" * (len(cells) > needed)
                raise table.error(-1, f"{len(cells)} cells under {len(names)} headings{hint}")
            for name, place in places.items():
                table.columns[name].append(cells[place])
    except csv.Error as error:
        raise ConfigError(f"{path} is not a CSV table: {error}") from None
    if not table.lines:
        raise ConfigError(f"{path} has no rows under its header")
    return table


def read_positions(path: str | os.PathLike[str], kind: str) -> list[list[float]]:
    """The columns `x` and `y`. If there is a column `kind`, only the rows of this `kind` count."""
    table = read_table(path, ("x", "y"), ("kind",), MAX_START_ROWS)
    points = table.numbers("x", "y")
    for row in np.flatnonzero(np.isnan(points).any(axis=1))[:1]:
        raise table.error(row, "x or y is missing")
    table.check_coordinates(points)
    if "kind" in table.columns:
        table.check_kinds()
        points = points[np.array(table.columns["kind"]) == kind]
    return [[x, y] for x, y in points.tolist()]


def _find_header(
    text: io.StringIO, source: str, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The number, separator and names of the first line that has the `required` columns."""
    missing = list(required)
    for number, line in enumerate(itertools.islice(text, _TITLE_LINES), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [_UNIT.sub("", cell.strip().lower()) for cell in cells]
            missing = min(missing, [name for name in required if name not in names], key=len)
            if not missing:
                return number, separator, names
    raise ConfigError(
        f"{source} has no column '{missing[0]}'; it needs a header with {', '.join(required)}"
    )
