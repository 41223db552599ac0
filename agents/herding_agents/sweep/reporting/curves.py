"""Learning curves as numbers and as a figure: the mean over seeds, in a 95 % interval."""

from __future__ import annotations

import dataclasses
import itertools
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from herding_agents.evaluation.formatting import heading
from herding_agents.evaluation.intervals import seeds_interval
from herding_agents.sweep.reporting.table import seed_count
from herding_env.arrays import Floats
from herding_env.drawing.palette import LIGHT
from herding_env.metrics import Metric

if TYPE_CHECKING:  # Matplotlib is slow to import, and workers do not need it.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

_TEXT_WIDTH_INCHES = 6.75
# Seven markers beside six hues tell 42 methods apart, and seven of them in a grey print.
_MARKERS = "os^Dv<>"
_MARKERS_PER_CURVE = 15
_LEGEND_LETTERS = 55

History = Mapping[str, Floats]  # Each column of a run's evaluations.csv.


@dataclasses.dataclass(frozen=True, eq=False)
class MethodCurves:
    name: str
    histories: Sequence[History]
    """One for each seed."""
    reference: str | None
    """A policy to compare with."""
    reference_scores: Mapping[str, float]
    horizon: float
    episodes: int
    """Of each evaluation."""

    @property
    def label(self) -> str:
        return f"{self.name} ({seed_count(len(self.histories))})"

    @property
    def steps(self) -> Floats:
        """Those of the run with the fewest. One that was stopped and resumed may have more."""
        return min((history["step"] for history in self.histories), key=lambda s: (s[-1], len(s)))

    def band(self, metric: Metric) -> tuple[Floats, Floats, Floats]:
        """The mean at each step, and the ends of its interval, which are NaN for a single seed."""
        scores = np.transpose(
            [np.interp(self.steps, run["step"], run[metric.name]) for run in self.histories]
        )
        mean = scores.mean(axis=1)
        if len(self.histories) == 1:
            return mean, mean * np.nan, mean * np.nan
        starts = self.episodes if metric.statistic == "share" else 0
        return mean, *seeds_interval(scores, metric.bounds(self.horizon), starts)


@dataclasses.dataclass(frozen=True, eq=False)
class LearningCurves:
    """What `learning_curves` found."""

    metrics: list[Metric]
    methods: list[MethodCurves]

    def __repr__(self) -> str:
        return f"<LearningCurves of {', '.join(method.label for method in self.methods)}>"

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each point of each curve, as `pandas.DataFrame` takes them."""
        rows = []
        for method, metric in itertools.product(self.methods, self.metrics):
            names = {"method": method.name, "seeds": len(method.histories), "metric": metric.name}
            level = {"reference": method.reference_scores.get(metric.name)}
            for step, *band in np.transpose([method.steps, *method.band(metric)]).tolist():
                ends = dict(zip(("mean", "low", "high"), band, strict=True))
                rows.append(names | {"step": int(step)} | ends | level)
        return rows

    def figure(self) -> Figure:
        """A matplotlib figure as wide as a page of a paper, with a panel for each metric."""
        from matplotlib import lines, ticker

        from herding_env.drawing import figures

        columns = 2 if len(self.metrics) == 4 else min(len(self.metrics), 3)
        rows = math.ceil(len(self.metrics) / columns)
        legend_lines = sum(len(method.label) for method in self.methods) / _LEGEND_LETTERS
        height = 2.4 * rows + 0.3 + 0.2 * legend_lines
        figure = figures.new_figure("", min(4.2 * columns, _TEXT_WIDTH_INCHES), height)
        for number, metric in enumerate(self.metrics, start=1):
            axes = figure.add_subplot(rows, columns, number)
            figures.style_chart(axes, heading(metric), "Training steps")
            marks, horizons = self._draw(axes, metric), {one.horizon for one in self.methods}
            if metric.is_time:
                never = " or ".join(f"{horizon:g}" for horizon in sorted(horizons))
                axes.set_ylabel(f"Time in the episode; {never} is never", color=LIGHT.muted, size=8)
            axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
            axes.xaxis.set_major_locator(ticker.MaxNLocator(7 - columns))
            axes.margins(x=0)
            if metric.statistic == "share":
                axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, symbol=" %"))
                axes.set_ylim(0, 1.03)
            else:
                axes.yaxis.set_major_formatter(figures.short_number)
                axes.set_ylim(0 if axes.dataLim.ymin >= 0 else None)
        for name in dict.fromkeys(method.reference for method in self.methods if method.reference):
            marks.append(lines.Line2D([], [], color=LIGHT.muted, ls="--", lw=1.2, label=name))
        if any(len(method.histories) > 1 for method in self.methods):
            band = {"color": LIGHT.muted, "alpha": 0.17, "linewidth": 8, "solid_capstyle": "butt"}
            marks.append(lines.Line2D([], [], label="95 % interval", **band))  # type: ignore[arg-type]
        figures.add_legend(figure, marks)
        return figure

    def _draw(self, axes: Axes, metric: Metric) -> list[Line2D]:
        """Each method has a hue and a marker. Returns their curves."""
        curves, levels = [], []
        for index, method in enumerate(self.methods):
            steps, (mean, low, high), hue = method.steps, method.band(metric), LIGHT.policy(index)
            axes.fill_between(steps, low, high, color=hue, alpha=0.17, linewidth=0)
            label = textwrap.fill(method.label, _LEGEND_LETTERS)
            curves += axes.plot(steps, mean, color=hue, linewidth=1.5, label=label, clip_on=False)
            every = math.ceil(len(steps) / _MARKERS_PER_CURVE)
            curves[-1].set(marker=_MARKERS[index % len(_MARKERS)], markersize=3.5, markevery=every)
            if metric.name in method.reference_scores:
                levels.append((method.reference_scores[metric.name], hue))
        if len({level for level, _ in levels}) == 1:  # The methods' envs are alike in it.
            levels = [(levels[0][0], LIGHT.muted)]
        for level, hue in levels:
            axes.axhline(level, color=hue, linestyle="--", linewidth=1.2, zorder=1.5)
        return curves
