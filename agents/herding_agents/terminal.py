"""Progress bars and tables."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rich import box, progress
from rich.console import Console
from rich.table import Table

PrintedTable = tuple[str, Sequence[str], list[Sequence[str]]]
_listeners: list[list[PrintedTable]] = []


def _console(*, stderr: bool = False) -> Console:
    """Prints names and paths as they are, with no markup read into them."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextlib.contextmanager
def progress_bar(label: str, total: float, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. Only a terminal shows it."""
    errors = _console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=errors,
        transient=True,
        refresh_per_second=2,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total, completed=done)  # type: ignore[arg-type]
        yield lambda amount: bar.advance(task, amount)


def print_written(paths: Iterable[Path]) -> None:
    for path in paths:
        print(f"Wrote {path}")


def print_rows(title: str, rows: Sequence[Mapping[str, str]]) -> None:
    """Each row has its cells by their headings."""
    print_table(title, list(rows[0]), [list(row.values()) for row in rows])


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column holds names, and the others numbers. A wide table comes in several parts."""
    output, lines = _console(), list(rows)
    for tables in _listeners:
        tables.append((title, columns, lines))
    if not output.is_terminal:
        output.width = 200
    for number, part in enumerate(_parts(columns, lines, output.width)):
        heading = None if number else title
        table = Table(title=heading, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
        for index in part:
            table.add_column(columns[index], justify="right" if index else "left", overflow="fold")
        for line in lines:
            table.add_row(*(line[index] for index in part))
        output.print(table)


@contextlib.contextmanager
def printed_tables() -> Iterator[list[PrintedTable]]:
    """Yields a list that gains the title, columns and rows of each table that is printed."""
    _listeners.append([])
    try:
        yield _listeners[-1]
    finally:
        _listeners.pop()


def _parts(columns: Sequence[str], rows: Sequence[Sequence[str]], room: int) -> list[list[int]]:
    """The columns of each part, with the names in all. Rich would break numbers to make one fit."""

    def width(index: int) -> int:
        cells = (line for row in rows for line in row[index].splitlines())
        return 3 + max(map(len, ["", *columns[index].split(), *cells]))

    parts, left = [[0]], (free := room - min(width(0), room // 2))
    for index in range(1, len(columns)):
        if width(index) > left and len(parts[-1]) > 1:
            parts.append([0])
            left = free
        parts[-1].append(index)
        left -= width(index)
    return parts
