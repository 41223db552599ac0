"""Running the jobs that a sweep's folder still lacks, and writing up all of them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from herding_agents.sweep.grid import Sweep
from herding_agents.sweep.least_team import LEAST_TEAM, searches
from herding_agents.sweep.reporting.results import SweepResults
from herding_agents.sweep.running.jobs import Job
from herding_agents.sweep.running.workers import check_workers
from herding_agents.sweep.storing import DESCRIPTION, JobStore, fail_edited, write_description
from herding_env import InputError
from herding_env.drawing.page import figure_formats
from herding_env.recording.output import output_folder
from herding_env.recording.storage import PathLike, load_json


def run_sweep(
    sweep: Sweep,
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
    figures: Iterable[str] = (),
) -> SweepResults:
    """Runs on `workers` processes, one per usable core by default, or on the Dask `scheduler`.

    Each job is saved as it ends, so calling this again resumes, and tries failed jobs again.
    `progress` is told how many more jobs have ended, first of those that had before. The heat maps
    are written as PNG, and in the formats of `figures`: pdf or svg.
    """
    from herding_agents.sweep.reporting.report import write_report  # Workers need no matplotlib.

    def due() -> list[Job]:
        if not sweep.config.least_team:
            return sweep.jobs
        return [search.next_job for search in searches(sweep, outcomes) if search.next_job]

    check_workers(workers, scheduler)
    folder, formats, tell = Path(out), figure_formats(figures), progress or (lambda _: None)
    charts = [LEAST_TEAM] if sweep.config.least_team else sweep.metrics
    pictures = [f"{name}.{suffix}" for name in charts for suffix in ("png", *formats)]
    if (folder / DESCRIPTION).exists():
        load_json(folder / DESCRIPTION, "sweep")
    elif any(not entry.name.startswith(".") for entry in folder.glob("*")):
        raise InputError(f"{folder} holds other files than a sweep's; choose another folder")
    names = ["results.csv", "failures.csv", "report.html", *pictures]
    with output_folder(folder, "sweep", names) as output:
        if not (folder / DESCRIPTION).exists():  # An earlier one goes with the earlier results.
            write_description(folder, sweep)
        store = JobStore(folder)
        outcomes = store.load(sweep.jobs, sweep.metrics)
        tell(reused := len(outcomes))
        store.complete(outcomes, due, workers, scheduler, tell)
        if left_out := len(sweep.jobs) - len(outcomes):
            tell(left_out)
        fail_edited(sweep.jobs, outcomes)
        results = SweepResults(sweep, outcomes, reused)
        write_report(results, output.draft, formats)
        write_description(folder, sweep)
    return results
