"""`herding fit`"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tyro

from herding_agents.cli.options import EnvOptions
from herding_agents.terminal import print_table, print_written, progress_bar
from herding_agents.tracks import fit, read_tracks, report
from herding_env import InputError
from herding_env.recording.output import output_folder


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Fit a flock model to tracks, and write a scenario file and a report for the browser."""

    tracks: tyro.conf.Positional[tuple[Path, ...]]
    """CSV files from collars or a video tracker: one in all, or one for each animal or drive."""
    columns: tuple[str, ...] = ()
    """Unusual headings, as in time=Fix id=Ewe. Also for date, x, y, kind, drive and trial."""
    dogs: tuple[str, ...] = ()
    """The dogs' ids, unless a column kind says sheep or dog."""
    ignore: tuple[str, ...] = ()
    """The ids of those that are neither sheep nor dog, such as a shepherd."""
    unit: str | None = None
    """Of x and y: m, cm, mm, km, ft, degrees, or a pixel's size in metres."""
    frame_rate: float | None = None
    """Frames a second, if the time counts frames."""
    clock_offsets: tuple[str, ...] = ()
    """Seconds to add to an animal's times, as in rex=-3600."""
    scenario: str | None = None
    """Gives the model, the first guesses and the task. By default they are made from the tracks."""
    parameters: tuple[str, ...] = ()
    """The keys to fit, such as flock.friction. By default all the model's numbers but zeros."""
    horizon: float = 5.0
    """How many seconds ahead a forecast reaches."""
    folds: int = 6
    """The most groups of trials, each of which is left out in turn."""
    figures: tuple[str, ...] = ()
    """Also write each chart of the report as a file, in these formats: pdf, svg, png."""
    out: Path = Path("out/fit")
    """The folder to write to."""


def run(options: Options) -> None:
    if not options.tracks:
        raise InputError("give a file of tracks, as in: herding fit drives.csv")
    names = ["scenario.yaml", *report.report_files(options.figures)]
    inputs = [*options.tracks, options.scenario, options.config]
    with output_folder(options.out, "fit", names, inputs) as output:
        tracks = read_tracks(
            *options.tracks,
            columns=_pairs("--columns", options.columns, str),
            dogs=options.dogs,
            ignore=options.ignore,
            unit=options.unit,
            frame_rate=options.frame_rate,
            clock_offsets=_pairs("--clock-offsets", options.clock_offsets, float),
        )
        with progress_bar("Fitting", 1) as advance:
            found = fit(
                tracks,
                options.scenario,
                options.config,
                options.flags,
                parameters=options.parameters,
                horizon=options.horizon,
                folds=options.folds,
                progress=advance,
            )
        found.save_scenario(output.draft / "scenario.yaml")
        output.keep_unfinished = True
        for table in (report.values_table, report.forecast_table, report.statistics_table):
            print_table(*table(found))
        report.save_report(found, output.draft, options.figures)
    print_written([path for path in output.written if not path.match("replay-*")])


def _pairs(flag: str, words: Sequence[str], parse: type) -> dict[str, Any]:
    try:
        return {key: parse(value) for key, value in (word.split("=", 1) for word in words)}
    except ValueError:
        raise InputError(f"{flag} takes NAME=VALUE, got {' '.join(words)}") from None
