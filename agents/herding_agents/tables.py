"""Tables as CSV, Markdown, LaTeX and HTML. In each of them, text stays text."""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from herding_env.config.fields import choose
from herding_env.recording.storage import PathLike, write_text

TableStyle = Literal["markdown", "latex", "html"]

# Plain pdflatex stops at these signs, and methods are often named with them.
_MATHS = {
    "αβγδεζηθικλμνξπρστυφχψω": "alpha beta gamma delta varepsilon zeta eta theta iota kappa "
    "lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega",
    "ΓΔΘΛΞΠΣΦΨΩϵ": "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega epsilon",
    "↑↓≤≥≈≠∞√": "uparrow downarrow leq geq approx neq infty surd",
}
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r'\texttt{"}',
        "−": "$-$",
        **{
            sign: f"$\\{name}$"
            for signs, names in _MATHS.items()
            for sign, name in zip(signs, names.split(), strict=True)
        },
    }
)
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_csv(path: PathLike, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _guard(value) for key, value in row.items()} for row in rows)
    write_text(path, text.getvalue())


def read_csv(path: PathLike) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [{key: _unguard(cell) for key, cell in row.items()} for row in csv.DictReader(file)]


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguard(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def table_text(columns: Sequence[str], rows: Sequence[Sequence[str]], style: TableStyle) -> str:
    """A table whose first column holds names, and whose others hold numbers."""
    numbers, chosen = len(columns) - 1, choose("style of table", style, get_args(TableStyle))
    if chosen == "html":
        head, *body = _html("th", columns), *(_html("td", row) for row in rows)
        return "\n".join([f"<table><thead>{head}</thead><tbody>", *body, "</tbody></table>"])
    if chosen == "markdown":
        head, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in [columns, *rows])
        return "\n".join([head, "|---|" + "--:|" * numbers, *body])
    lines = [" & ".join(map(_latex, columns))]
    for name, *cells in rows:
        # In braces, a [ or * that begins a line is no argument of the \\ before it.
        signed = (re.sub(r"(?<!e)-(?=\d)", "$-$", _latex(cell)) for cell in cells)
        lines.append(" & ".join([f"{{{_latex(name)}}}", *signed]))
    head, *body = (rf"{line} \\" for line in lines)
    top = [rf"\begin{{tabular}}{{l{'r' * numbers}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*top, *body, r"\bottomrule", r"\end{tabular}"])


def _html(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~$&]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))
