"""Running the jobs that a sweep's folder still lacks, and writing up all of them."""

import contextlib
import functools
from collections.abc import Callable, Iterable

from herding_agents.sweep.cluster import run_on_cluster
from herding_agents.sweep.folder import SweepFolder
from herding_agents.sweep.grid import Sweep
from herding_agents.sweep.jobs import Job, JobResult, Success
from herding_agents.sweep.least_team import searches
from herding_agents.sweep.pool import run_in_pool
from herding_agents.sweep.results import SweepResults
from herding_agents.tables import write_csv
from herding_env import InputError
from herding_env.cores import core_count
from herding_env.drawing.page import figure_formats
from herding_env.recording.storage import PathLike

MAX_WORKERS = 256


def run_sweep(
    sweep: Sweep,
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
    figures: Iterable[str] = (),
) -> SweepResults:
    """Runs on `workers` processes, one per core by default, or on the Dask `scheduler`.

    Each job is saved as it ends, so calling this again resumes, and tries failed jobs again.
    `progress` is told how many more jobs have ended, first of those that had before. The heat maps
    are written as PNG, and in the formats of `figures`: pdf or svg.
    """
    formats = figure_formats(figures)
    if workers is not None and scheduler is not None:
        raise InputError("a scheduler has its own workers; give either workers or a scheduler")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, got {workers}")
    tell = progress or (lambda _: None)
    with SweepFolder.claim(out, sweep) as folder:
        outcomes: dict[str, JobResult] = {
            job.key: Success(scores)
            for job in sweep.jobs
            if (scores := folder.scores(job, sweep.metrics))
        }
        tell(reused := len(outcomes))
        take_due = functools.partial(_take_due, sweep, outcomes, set(outcomes))
        more = take_due if sweep.config.least_team else tuple
        while pending := take_due():
            if scheduler is not None:
                ending = run_on_cluster(pending, scheduler)
            else:
                ending = run_in_pool(pending, workers or core_count(), more)
            with contextlib.closing(ending):
                for job, result in ending:
                    if isinstance(result, Success):
                        folder.save(job, result)
                        result = Success(result.scores)  # Run folders would add up to gigabytes.
                    outcomes[job.key] = result
                    tell(1)
        if left_out := len(sweep.jobs) - len(outcomes):
            tell(left_out)
        results = SweepResults(sweep, outcomes, reused)
        _write_up(results, folder, formats)
    return results


def _take_due(sweep: Sweep, outcomes: dict[str, JobResult], started: set[str]) -> list[Job]:
    """The jobs that can start now and are not among the keys `started`, which they then join."""
    jobs = sweep.jobs
    if sweep.config.least_team:
        jobs = [search.next_job for search in searches(sweep, outcomes) if search.next_job]
    due = [job for job in jobs if job.key not in started]
    started.update(job.key for job in due)
    return due


def _write_up(results: SweepResults, folder: SweepFolder, figures: list[str]) -> None:
    from herding_agents.sweep.report import write_report  # Workers need no matplotlib.

    write_csv(folder.path / "results.csv", results.rows())
    if results.failures:
        write_csv(folder.path / "failures.csv", results.failures)
    else:
        (folder.path / "failures.csv").unlink(missing_ok=True)
    write_report(results, folder.path, folder.earlier_metrics, figures)
