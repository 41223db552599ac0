"""MkDocs calls this to fill in the README and quoted code, and to list what the search can find."""

import inspect
import json
import pkgutil
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag

ROOT = Path(__file__).parents[1]

# By page: the name, the place, the address and the text of each section and each named row.
_entries: dict[str, list[list[str]]] = {}


def readme() -> str:
    text = (ROOT / "README.md").read_text("utf-8").replace("](docs/", "](")
    return re.sub(r"\[(\S+)\]\(\1\)", r"`\1`", text)  # Files that are not part of the manual.


def source(name: str) -> str:
    """The code of the function with this dotted name, as it is now."""
    return f"```python\n{textwrap.dedent(inspect.getsource(pkgutil.resolve_name(name)))}```"


PARTS: dict[str, Callable[..., str]] = {part.__name__: part for part in (readme, source)}


def on_page_markdown(markdown: str, **_: object) -> str:
    marker = r"<!-- insert (\w+) ([\w. ]*)-->"
    return re.sub(marker, lambda found: PARTS[found[1]](*found[2].split()), markdown)


def on_page_content(html: str, page: Any, **_: object) -> str:
    soup, entries = BeautifulSoup(html, "html.parser"), list[list[str]]()
    for heading in soup.select("h1, h2, h3"):
        title, parts = _text(heading).rstrip("¶"), [*_section(heading)]
        for row in (row for part in parts for row in part.select("tr")):
            if (name := row.select_one("td:first-child > code")) is not None:
                row["id"] = f"row-{len(entries)}"
                meaning, place = _text(row.select("td")[-1]), f"{page.title}: {title}"
                entries.append([_text(name), place, f"{page.url}#{row['id']}", meaning])
        address = f"{page.url}#{heading['id']}"
        entries.append([title, page.title, address, " ".join(map(_text, parts))])
    _entries[page.url] = entries
    return str(soup)


def on_post_build(config: Any, **_: object) -> None:
    """A script, since a page that is opened as a file may load no JSON."""
    pages = sorted(_entries, key=lambda url: url == "api.html")  # So that settings come first.
    entries = json.dumps([entry for page in pages for entry in _entries[page]])
    Path(config.site_dir, "assets/entries.js").write_text(f"const ENTRIES = {entries};", "utf-8")


def _section(heading: Tag) -> Iterator[Tag]:
    for part in heading.find_next_siblings():
        if part.name in ("h1", "h2", "h3"):
            return
        yield part


def _text(part: Tag) -> str:
    return " ".join(part.get_text().split())
