"""The style of matplotlib figures. None goes through pyplot, so none needs a display."""

import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.ticker import EngFormatter

from herding_env.arrays import as_pairs
from herding_env.drawing.field import Field
from herding_env.drawing.frames import DASHES, path_of
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import elide
from herding_env.drawing.shapes import Shape
from herding_env.recording.storage import PathLike, replacing

_LETTERS_PER_INCH = 14


class _Figure(Figure):
    """Embeds TrueType fonts, as publishers refuse matplotlib's Type 3, and shows in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def new_figure(title: str, width: float, height: float) -> Figure:
    """An empty figure, with `title` unless that is empty. `width` and `height` are in inches."""
    figure = _Figure((width, height), dpi=130, facecolor=LIGHT.paper, layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)  # type: ignore[union-attr, call-arg]
    if title:
        style = {"size": 15, "weight": "bold", "color": LIGHT.ink, "parse_math": False}
        figure.suptitle(title, x=0.12 / width, ha="left", **style)
    return figure


def _set_title(axes: Axes, title: str, colour: str = LIGHT.ink) -> None:
    axes.set_title(title, loc="left", size=11, weight="bold", color=colour, parse_math=False)


def style_chart(axes: Axes, title: str, x_label: str) -> None:
    """Gives `axes` the look of a chart: a title, a grid, and only the bottom axis."""
    _set_title(axes, title)
    axes.set_xlabel(x_label, color=LIGHT.muted, size=9, parse_math=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(LIGHT.muted)
    axes.tick_params(colors=LIGHT.muted, labelsize=9, length=0)
    axes.grid(axis="y", color=LIGHT.rule)
    axes.set_axisbelow(True)


def show_field(axes: Axes, field: Field, title: str, policy: int) -> None:
    """Fills `axes` with what has been drawn on `field`."""
    _set_title(axes, elide(title), LIGHT.policy(policy))
    (left, bottom), _, (right, top), *_ = as_pairs(field.view.border())
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.set(aspect="equal", facecolor=LIGHT.ground, anchor="N")
    axes.spines[:].set_color(LIGHT.rule)
    for lines, fill, stroke, weight, dashed, opacity in field.strokes:
        if lines.size:
            face, edge = (LIGHT[name] if name else "none" for name in (fill, stroke))
            patch = PathPatch(path_of(lines), fc=face, ec=edge, lw=0.9 * weight, alpha=opacity)
            patch.set(linestyle=(0, DASHES) if dashed else "-", joinstyle="round", snap=False)
            axes.add_artist(patch)
    backing = {"facecolor": LIGHT.ground, "alpha": 0.8, "linewidth": 0, "pad": 1.5}
    for text, place, side, colour, size in field.texts:
        style: dict[str, Any] = {
            "ha": side,
            "va": "center",
            "size": 0.8 * size,
            "color": LIGHT[colour],
        }
        axes.text(place.real, place.imag, text, bbox=backing if colour == "ink" else None, **style)


def short_number(value: float, _position: object = None) -> str:
    """The label of a tick: 0.25, 1500, 20k or 1.2M."""
    if abs(value) < 1e4:
        return f"{value:z.4g}".replace("-", "−")
    return str(EngFormatter(sep="")(value))


def shape_marks(shapes: Iterable[Shape]) -> list[Line2D]:
    """For a legend, a mark of each kind of shape that has a label."""
    marks = []
    for label, shape in {shape.label: shape for shape in shapes if shape.label}.items():
        ink = LIGHT[shape.stroke or shape.fill or "ink"]
        marks.append(Line2D([], [], color=ink, label=label, ls="--" if shape.dashed else "-"))
        if shape.fill:
            marks[-1].set(marker="o" if shape.is_disc else "s", ms=9, mfc=LIGHT[shape.fill], ls="")
    return marks


def add_legend(figure: Figure, marks: Sequence[Line2D]) -> None:
    """Below the figure, in as few rows as fit. The marks' labels stay plain text."""
    letters = [len(str(mark.get_label())) + 7 for mark in marks]
    room = figure.get_figwidth() * _LETTERS_PER_INCH
    rows = 1 if sum(letters) <= room else math.ceil(len(marks) / max(1, room // max(letters)))
    legend = figure.legend(
        marks,
        [""] * len(marks),
        loc="outside lower center",
        ncols=math.ceil(len(marks) / rows),
        frameon=False,
        fontsize=9,
    )
    for text, mark in zip(legend.get_texts(), marks, strict=True):
        text.set(text=mark.get_label(), parse_math=False, color=LIGHT.ink)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Writes `figure` to `path`, in the format that its suffix names."""
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
