"""The style of matplotlib figures. None goes through pyplot, so none needs a display."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from herding_env.arrays import as_pairs
from herding_env.drawing.palette import LIGHT
from herding_env.drawing.scene import Shape, Viewport, elide, round_length
from herding_env.recording.storage import PathLike, replacing


def new_figure(title: str, width: float, height: float) -> Figure:
    """An empty figure with a title. `width` and `height` are in inches."""
    figure = Figure((width, height), dpi=130, facecolor=LIGHT.paper, layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)  # type: ignore[union-attr, call-arg]
    figure.suptitle(
        title, x=0.12 / width, ha="left", size=15, weight="bold", color=LIGHT.ink, parse_math=False
    )
    return figure


def _set_title(axes: Axes, title: str, colour: str = LIGHT.ink) -> None:
    axes.set_title(title, loc="left", size=11, weight="bold", color=colour, parse_math=False)


def style_chart(axes: Axes, title: str, x_label: str) -> None:
    """Gives `axes` the look of a chart: a title, a grid, and only the bottom axis."""
    _set_title(axes, title)
    axes.set_xlabel(x_label, color=LIGHT.muted, size=9)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(LIGHT.muted)
    axes.tick_params(colors=LIGHT.muted, labelsize=9, length=0)
    axes.grid(axis="y", color=LIGHT.rule)
    axes.set_axisbelow(True)


def style_map(axes: Axes, title: str, colour: str, view: Viewport, shapes: Sequence[Shape]) -> None:
    """The plane within `view`, with its `shapes` and a scale bar."""
    _set_title(axes, elide(title), colour)
    (left, bottom), _, (right, top), *_ = as_pairs(view.border())
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.set(aspect="equal", facecolor=LIGHT.ground, anchor="N")
    axes.spines[:].set_color(LIGHT.rule)
    for shape in shapes:
        x, y = as_pairs(shape.outline()).T
        if shape.fill:
            axes.fill(x, y, color=getattr(LIGHT, shape.fill), linewidth=0, zorder=0)
        if shape.stroke:
            ink, width = getattr(LIGHT, shape.stroke), 0.9 * shape.weight
            axes.plot(x, y, line_style(shape), color=ink, linewidth=width, zorder=0)
    length, corner = round_length(view.width / 6), axes.transAxes
    ends = [0.98 - length / view.width, 0.98]
    axes.plot(ends, [0.025] * 2, transform=corner, color=LIGHT.muted, linewidth=1)
    axes.text(0.98, 0.038, f"{length:g}", transform=corner, ha="right", size=8, color=LIGHT.muted)


def line_style(shape: Shape) -> Literal["--", "-"]:
    """matplotlib's name for the line of `shape`."""
    return "--" if shape.dashed else "-"


def add_legend(figure: Figure, marks: Sequence[Line2D]) -> None:
    """One row below the figure, from the marks' labels, which stay plain text."""
    legend = figure.legend(
        marks,
        [""] * len(marks),
        loc="outside lower center",
        ncols=min(len(marks), 6),
        frameon=False,
        fontsize=9,
    )
    for text, mark in zip(legend.get_texts(), marks, strict=True):
        text.set(text=mark.get_label(), parse_math=False, color=LIGHT.ink)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Writes `figure` to `path`, in the format that its suffix names."""
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
