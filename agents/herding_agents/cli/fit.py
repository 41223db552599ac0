"""`herding fit`"""

import dataclasses
from pathlib import Path

import tyro

from herding_agents.cli.options import EnvOptions
from herding_agents.cli.output import output_folder
from herding_agents.terminal import print_table, progress_bar
from herding_agents.tracks import fit, read_tracks, report
from herding_env.drawing.page import figure_formats


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Fit a flock model to tracks, and write a scenario file and a report for the browser."""

    tracks: tyro.conf.Positional[Path]
    """A CSV file with the columns drive, time, id, kind, x and y, in seconds and metres."""
    scenario: str | None = None
    """Gives the model, the first guesses and the task. By default they are made from the tracks."""
    parameters: tuple[str, ...] = ()
    """The keys to fit, such as flock.friction. By default all the model's numbers but zeros."""
    horizon: float = 5.0
    """How many seconds ahead a forecast reaches."""
    folds: int = 6
    """The most groups of drives, each of which is left out in turn. A trial is never split."""
    figures: tuple[str, ...] = ()
    """Also write each chart of the report as a file, in these formats: pdf, svg, png."""
    out: Path = Path("out/fit")
    """The folder to write to."""


def run(options: Options) -> None:
    figure_formats(options.figures)
    tracks = read_tracks(options.tracks)
    with output_folder(options.out, "fit") as clear:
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
        clear()
        found.save_scenario(options.out / "scenario.yaml")
        for table in (report.values_table, report.forecast_table, report.statistics_table):
            print_table(*table(found))
        print(f"Wrote {options.out / 'scenario.yaml'}")
        report.save_report(found, options.out, options.figures)
        print(f"Wrote {options.out / 'report.html'}")
