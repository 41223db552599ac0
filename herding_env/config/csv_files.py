"""Tables as people and spreadsheets save them: any separator, letter case and decimal sign."""

import csv
import dataclasses
import io
import os
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from herding_env.arrays import MAX_COORDINATE, Floats
from herding_env.config.files.yaml_files import read_text
from herding_env.errors import ConfigError, suggest

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 100_000_000
MAX_ROWS = 1_000_000
# A run stores its start in its config.yaml, which must stay within that format's limits.
MAX_START_ROWS = 10_000
KINDS = ("sheep", "dog")

_TITLE_LINES = 50
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")
_MISSING = ("", "-", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "#value!", "#div/0!")


def name_of(heading: str) -> str:
    """In lower case and without its unit: `Location-Long (°)` is `location long`."""
    return " ".join(re.findall(r"(?:[^\W_]|\*)+", _UNIT.sub("", heading).lower()))


def unit_of(heading: str) -> str:
    """`cm` of `X (cm)`, or else nothing."""
    return unit[1].strip().lower() if (unit := _UNIT.search(heading)) else ""


@dataclasses.dataclass(frozen=True)
class Table:
    """The cells as text, under their headings. A row's index is its line in the file."""

    source: str
    cells: "pd.DataFrame"
    above: list[list[str]]
    """The rows above the header."""
    decimal: str

    def error(self, line: int, cause: str) -> ConfigError:
        return ConfigError(f"{self.source}, line {line}: {cause}")

    def find(self, *names: str) -> str | None:
        """The heading of the first of `names` that the table has."""
        for name in names:
            found = [heading for heading in self.cells if name_of(heading) == name]
            if len(found) > 1:
                raise ConfigError(f"{self.source} has two columns '{name}'")
            if found:
                return str(found[0])
        return None

    def words(self, heading: str) -> "pd.Series":
        return self.cells[heading].str.normalize("NFKC").str.strip().str.lower()

    def numbers(self, heading: str) -> Floats:
        """A cell that is empty or says NA is NaN. Any other word is refused."""
        import pandas as pd

        cells = self.words(heading)
        written = cells.str.replace("−", "-")
        if self.decimal == ",":  # Then a point, which may part thousands, is no longer a number's.
            written = written.str.translate(str.maketrans(",.", ".,"))
        written = written.str.replace(r"[, ](?=\d{3}([, ]\d{3})*\.\d)", "", regex=True)  # 1,234.5
        values = pd.to_numeric(written, errors="coerce").to_numpy(float)
        for line, cell in cells[np.isnan(values) & ~cells.isin(_MISSING)].items():
            is_grouped = re.fullmatch(r"\W?[\d,. ]+", cell)
            hint = "; use one decimal sign, and no thousands separator" if is_grouped else ""
            raise self.error(line, f"{heading} must be a number, got '{cell:.40}'{hint}")
        return np.asarray(values)


def read_table(
    path: str | os.PathLike[str], names: Collection[str], max_rows: int = MAX_ROWS
) -> Table:
    """A CSV file, without its empty rows, comments and repeated headers.

    pandas cannot find a header under a title, so that is the line that has the most of `names`.
    """
    import pandas as pd  # Slow to import.

    text = io.StringIO(read_text(path, MAX_BYTES, "CSV"), newline=None).read()
    lines = text.split("\n", _TITLE_LINES)[:_TITLE_LINES]

    def likeness(line: str) -> tuple[int, bool]:
        separator, cells = _split(line)
        return len({*map(name_of, cells)} & {*names}), separator != " "

    try:
        header = lines.index(max(lines, key=likeness))
        separator, headings = _split(lines[header])
        cells = pd.read_csv(
            io.StringIO("\n" * header + text.split("\n", header)[-1]),
            sep=r"\s+" if separator == " " else separator,
            names=range(len(headings) + 1),  # A row may end in a separator.
            skiprows=header,
            nrows=2 * max_rows + 3,  # Some programs leave an empty line after each row.
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise ConfigError(f"{path} is not a CSV table: {str(error).strip()}") from None
    cells.index += header + 1
    is_comment = cells[0].str.match(r"#(\s|$)") | cells[0].str.startswith("#") & (cells[1] == "")
    rows = cells[~((cells == "").all(axis=1) | (cells == cells.head(1).to_numpy()).all(axis=1))]
    rows = rows[~is_comment[rows.index]]
    if len(rows) > max_rows or len(cells) > 2 * max_rows + 2:
        raise ConfigError(f"{path} is over the limit of {max_rows:,} rows")
    if rows.empty:
        raise ConfigError(f"{path} has no rows under a header")
    above = [next(csv.reader([line], delimiter=separator), []) for line in lines[:header]]
    table = Table(
        str(path), rows.iloc[:, :-1].set_axis(headings, axis=1), above, _decimal(rows, separator)
    )
    for line in rows.index[rows.iloc[:, -1] != ""]:
        raise table.error(line, "more cells than headings; with a decimal comma, part them by ;")
    return table


def _split(line: str) -> tuple[str, list[str]]:
    """A line's separator and cells."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;,| ")
    separator = sniffer.sniff(line.replace('"', "").replace("'", "") + " ", "\t;,| ").delimiter
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    return separator, [cell.strip() for cell in cells] or [""]


def _decimal(rows: "pd.DataFrame", separator: str) -> str:
    """The commoner sign. `1,250` may be a whole number, so alone it counts only between `;`."""
    cells = rows.head(1000).stack().str.strip()
    commas, points = (
        cells[cells.str.fullmatch(rf"\W?\d*([^\w{sign}]\d{{3}})*[{sign}]\d+(?i:e\S+)?")]
        for sign in ",."
    )
    is_clear = separator == ";" or not commas.str.fullmatch(r"\W?[1-9]\d{0,2},\d{3}").all()
    return "," if is_clear and len(commas) > len(points) else "."


def read_positions(path: str | os.PathLike[str], kind: str) -> list[list[float]]:
    """The columns `x` and `y`. If there is a column `kind`, only the rows of this `kind` count."""
    table, axes = read_table(path, ("x", "y", "kind"), MAX_START_ROWS), []
    for name in "xy":
        if (heading := table.find(name)) is None:
            raise ConfigError(f"{path} has no column '{name}'; it needs a header with x, y")
        if unit_of(heading) not in ("", "m"):
            raise ConfigError(f"{path}: '{heading}' must be in the scenario's own unit of length")
        axes.append(table.numbers(heading))
    points = np.column_stack(axes)
    for line in table.cells.index[np.isnan(points).any(axis=1)]:
        raise table.error(line, "x or y is missing")
    for line in table.cells.index[(abs(points) > MAX_COORDINATE).any(axis=1)]:
        raise table.error(line, f"coordinates must be within ±{MAX_COORDINATE:g}")
    if heading := table.find("kind"):
        kinds = table.words(heading)
        for line, word in kinds[~kinds.isin(KINDS)].items():
            raise table.error(line, f"unknown kind '{word:.40}'; {suggest(word, KINDS)}")
        points = points[kinds == kind]
    return [[x, y] for x, y in points.tolist()]
