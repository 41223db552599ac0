"""Tables as CSV, Markdown, LaTeX and HTML. In each of them, text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from herding_env.config.files.yaml_files import read_text
from herding_env.config.schema.fields import choose
from herding_env.recording.storage import PathLike, write_text

TableStyle = Literal["markdown", "latex", "html"]

_MAX_BYTES = 2_000_000_000
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_RESPELT_NUMBER = re.compile(r"\d{1,3}(_\d{3}){5,}|-?\d+,\d+(E[+-]\d+)?")
# pylatexenc leaves these, which LaTeX's default font prints as other signs.
_LIGATURES = {"|": r"\textbar{}", "`": r"\textasciigrave{}", "--": "-{}-"}


def write_csv(path: PathLike, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _guard(value) for key, value in row.items()} for row in rows)
    write_text(path, text.getvalue())


def read_csv(path: PathLike) -> list[dict[str, str]]:
    """The rows that `write_csv` wrote, even if a spreadsheet has since saved them its own way."""
    text = read_text(path, _MAX_BYTES, "CSV")
    separator = max(",;\t", key=text.partition("\n")[0].count)
    rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=separator, restval="")
    filled = (row for row in rows if any(row.values()))
    return [{key: _unguard(cell) for key, cell in row.items()} for row in filled]


def _guard(value: Any) -> Any:
    if isinstance(value, int) and value >= 10**15:  # A seed, which a spreadsheet would round.
        return f"{value:_}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguard(cell: str) -> str:
    if _RESPELT_NUMBER.fullmatch(cell):
        return cell.replace("_", "").replace(",", ".")
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def table_text(columns: Sequence[str], rows: Sequence[Sequence[str]], style: TableStyle) -> str:
    """A table whose first column holds names, and whose others hold numbers."""
    from tabulate import tabulate  # Slow to import.

    form, escape = {
        "markdown": ("pipe", _markdown),
        "latex": ("latex_raw", _latex),  # Its booktabs form would escape the cells again.
        "html": ("html", lambda text: text),
    }[choose("style of table", style, get_args(TableStyle))]
    head, *body = ([escape(" ".join(cell.split())) for cell in row] for row in [columns, *rows])
    sides = ["left", *["right"] * (len(head) - 1)]
    text = str(tabulate(body, head, form, colalign=sides, disable_numparse=True))
    for rule in (r"\toprule", r"\midrule", r"\bottomrule") if form == "latex_raw" else ():
        text = text.replace(r"\hline", rule, 1)
    return text


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~$&]", r"\\\g<0>", text)


def _latex(text: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    signed = re.sub(r"(?<![\w-])-(?=\d)", "−", text)
    escaped = unicode_to_latex(signed, unknown_char_warning=False)
    escaped = re.sub(r"[|`]|--", lambda sign: _LIGATURES[sign[0]], escaped)
    # After {}, a [ or * that begins a line is no argument of the \\ before it.
    return re.sub(r"^(?=[\[*])", "{}", escaped)
