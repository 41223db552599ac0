"""Web pages of one file each, from Jinja templates that extend `templates/page.html`."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from herding_env.config.schema.fields import choose
from herding_env.drawing.palette import DARK, LIGHT
from herding_env.recording.storage import PathLike, write_text

TEMPLATES = Path(__file__).parent / "templates"

FIGURE_FORMATS = ("pdf", "svg", "png")


@dataclasses.dataclass(frozen=True)
class Series:
    """A chart's marks for one policy. `policy` is an index into the palette."""

    name: str
    policy: int
    x: ArrayLike
    y: ArrayLike
    mark: Literal["line", "point", "speck"] = "line"
    y_range: tuple[ArrayLike, ArrayLike] | None = None
    """Lows and highs: a band round a line, or bars through points."""
    x_range: tuple[ArrayLike, ArrayLike] | None = None


def chart(
    title: str, x_label: str, series: Sequence[Series], y_unit: str = "", y_top: float = 0
) -> dict[str, Any]:
    """What the template macro `chart` takes. Its axes are linear, and reach 0 and `y_top`."""
    axes = {"xLabel": x_label, "yUnit": y_unit, "yTop": y_top}
    return {"title": title, **axes, "series": [*map(_plain, series)]}


def _plain(series: Series) -> dict[str, Any]:
    numbers = {"x": series.x, "y": series.y, "xRange": series.x_range, "yRange": series.y_range}
    shorten = np.vectorize(lambda value: float(f"{value:.5g}"), otypes=[float])
    return {"name": series.name, "policy": series.policy, "mark": series.mark} | {
        key: shorten(values).tolist() for key, values in numbers.items() if values is not None
    }


def figure_formats(words: Iterable[str]) -> list[str]:
    """The formats that `words` name, each once. A word that names none is refused."""
    given = [words] if isinstance(words, str) else words
    return list(dict.fromkeys(choose("figure format", word, FIGURE_FORMATS) for word in given))


def save_page(template: Path, path: PathLike, **values: Any) -> None:
    """Writes the page of `render_page` to `path`."""
    write_text(path, render_page(template, **values))


def render_page(template: Path, **values: Any) -> str:
    """Every value is escaped, so names stay text. The page can load nothing from outside itself."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.globals.update(light=LIGHT, dark=DARK)
    text = pages.get_template(template.name).render(values)
    return text.encode(errors="backslashreplace").decode()  # A path need not be valid UTF-8.
