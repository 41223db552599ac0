"""The tables and the pages that show a fit."""

import dataclasses
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.fitting import MODEL, Fit
from herding_agents.tracks.forecasting import with_counts
from herding_agents.tracks.statistics import TITLES
from herding_agents.tracks.windows import Timing, cut_windows
from herding_env import Config, State, Trajectory
from herding_env.arrays import Floats
from herding_env.drawing import scene
from herding_env.drawing.charts import chart_figure
from herding_env.drawing.figures import save_figure
from herding_env.drawing.page import TEMPLATES, Series, chart, figure_formats, save_page
from herding_env.drawing.replay import describe_animals, replay_data

MAX_REPLAYS = 50

_TEMPLATE = Path(__file__).parent / "templates" / "fit.html"
_BINS = 25
_UNITS = {"polarisation": "From 0 to 1", "speed": "Metres a second"}


class Table(NamedTuple):
    """As `print_table` takes it."""

    title: str
    columns: list[str]
    rows: list[list[str]]


def values_table(fit: Fit) -> Table:
    """Each fitted value, and how well it is determined."""
    rows = [
        [
            key,
            f"{estimate.value:.3g}",
            "{:.3g} to {:.3g}".format(*estimate.interval).replace("inf", "∞"),
            f"{100 * estimate.spread:.0f} %" if estimate.spread < 1 else "over 100 %",
            *(f"{round(100 * share):+} %" for share in (estimate.bias, estimate.shift)),
            "determined" if estimate.is_determined else "not determined",
        ]
        for key, estimate in fit.estimates.items()
    ]
    columns = ["Key", "Value", "95 % interval", "Spread", "Bias", "Shift", "Within 15 %"]
    return Table("The values, fitted to all the drives", columns, rows)


def forecast_table(fit: Fit) -> Table:
    """The mean error of the flock's centre at the horizon: in all, and for each trial."""
    scores, horizon = fit.scores, fit.timing.length * fit.timing.dt
    trials = list(dict.fromkeys(drive.trial for drive in fit.tracks.drives))
    parts = {"All": np.ones(len(scores.trials), bool)}
    parts |= {f"Trial {trial}": scores.trials == trial for trial in trials[:MAX_REPLAYS]}
    errors = scores.errors.values()
    rows = [
        [name, f"{part.sum():,}", *(f"{values[part, -1].mean():.2f}" for values in errors)]
        for name, part in parts.items()
    ]
    title = f"The error of the flock's centre after {horizon:g} s, on drives left out of the fit"
    return Table(title, ["Left out", "Forecasts", *map(str.capitalize, scores.errors)], rows)


def statistics_table(fit: Fit) -> Table:
    """The means of the tracked and the simulated flocks."""
    rows = [
        [name, *(f"{values[key].mean():.2f}" for key in TITLES)]
        for name, values in [("Tracked", fit.scores.real), ("Simulated", fit.scores.simulated)]
    ]
    title = "The flocks at the end of those forecasts, with the noise on"
    return Table(title, ["Mean", *TITLES.values()], rows)


def report_files(figures: Iterable[str]) -> list[str]:
    """The names, or patterns, of what `save_report` writes."""
    charts = itertools.product(["forecast", *TITLES], figure_formats(figures))
    return ["report.html", "replay-[0-9]*.html", *(f"chart-{name}.{end}" for name, end in charts)]


def save_report(fit: Fit, folder: Path, figures: Iterable[str] = ()) -> None:
    """Writes report.html, and a replay-N.html for each of up to 50 drives.

    Args:
        fit: From the function `fit`.
        folder: Where to write.
        figures: Formats in which to write each chart as a file too: pdf, svg or png.
    """
    formats = figure_formats(figures)
    folder.mkdir(parents=True, exist_ok=True)
    drives, shown, links = fit.tracks.drives, None, {}
    longest = max(drives[:MAX_REPLAYS], key=lambda drive: len(drive.sheep))
    for number, drive in enumerate(drives[:MAX_REPLAYS], start=1):
        pair = _replay_drive(fit.left_out[drive.trial], drive, fit.timing)
        labels = [
            {"name": "tracked", "policy": 1, "caption": f"drive {drive.name}"},
            {"name": "simulated", "policy": 0, "caption": "fitted without this drive"},
        ]
        replay, links[drive.name] = replay_data(pair, labels, judged=False), f"replay-{number}.html"
        save_page(
            TEMPLATES / "replay.html",
            folder / links[drive.name],
            replay=replay,
            title=f"Drive {drive.name}",
            subtitle=f"{describe_animals(pair[0].config)}. The target is where the drive ended",
        )
        shown = replay if drive is longest else shown
    charts = {"forecast": _error_chart(fit)} | {key: _distribution(fit, key) for key in TITLES}
    for (name, spec), suffix in itertools.product(charts.items(), formats):
        save_figure(chart_figure(spec), folder / f"chart-{name}.{suffix}")
    errors = {name: values[:, -1].mean() for name, values in fit.scores.errors.items()}
    save_page(
        _TEMPLATE,
        folder / "report.html",
        title=f"A fit to {Path(fit.tracks.source).name}",
        subtitle=f"{describe_animals(fit.config)}, from {len(drives)} drives",
        forecasts=forecast_table(fit),
        better=[name for name, error in errors.items() if error < errors[MODEL]],
        error_chart=charts["forecast"],
        statistics=statistics_table(fit),
        distributions=[charts[key] for key in TITLES],
        fitted=values_table(fit),
        replay=shown,
        links=links,
        notes=fit.tracks.notes,
    )


def _replay_drive(config: Config, drive: Drive, timing: Timing) -> tuple[Trajectory, Trajectory]:
    """The tracked flock, and one that starts as it does and is never corrected, with noise.

    Both have the tracked dogs. The target is where the tracked flock ends, and on open ground
    that becomes the origin, since map coordinates are too large to draw.
    """
    to_the_end = dataclasses.replace(timing, length=len(drive.sheep) - timing.lag - 1)
    (whole,) = cut_windows([drive], to_the_end)
    simulated = whole.flocks(config, noisy=True).run_once()[0]
    sheep, dogs, dt = whole.sheep[0], whole.dogs[0], timing.dt
    config, target = with_counts(config, sheep.shape[1], dogs.shape[1]), sheep[-1].mean(axis=0)
    origin = np.zeros(2) if config.terrain.has_walls else target

    def trajectory(name: str, positions: Floats) -> Trajectory:
        states = State(
            positions - origin,
            np.gradient(positions, dt, axis=0),
            dogs - origin,
            np.gradient(dogs, dt, axis=0),
            np.tile(target - origin, (len(dogs), 1)),
            dt * np.arange(len(dogs), dtype=float),
        )
        return Trajectory(config, states, np.zeros(dogs[1:].shape), name)

    return trajectory("tracked", sheep), trajectory("simulated", simulated)


def _error_chart(fit: Fit) -> dict[str, Any]:
    frames = scene.evenly(fit.timing.length + 1, 101)
    # Colour 1 is that of the tracked flock, in the other charts.
    series = [
        Series(name, index + (index > 0), frames * fit.timing.dt, values[:, frames].mean(axis=0))
        for index, (name, values) in enumerate(fit.scores.errors.items())
    ]
    return chart("Mean error of the flock's centre", "Seconds ahead", series, " m")


def _distribution(fit: Fit, key: str) -> dict[str, Any]:
    real, simulated = fit.scores.real[key], fit.scores.simulated[key]
    top = 1.0 if key == "polarisation" else np.quantile(np.append(real, simulated), 0.995) or 1.0
    edges = np.linspace(0, top * (1 + 1e-9), _BINS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    series = [
        Series(name, colour, middles, 100 * np.histogram(values, edges)[0] / len(values))
        for name, colour, values in [("tracked", 1, real), ("simulated", 0, simulated)]
    ]
    return chart(TITLES[key], _UNITS.get(key, "Metres"), series, " %")
