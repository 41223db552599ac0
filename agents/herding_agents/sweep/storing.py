"""What a sweep keeps on disk: its description, a file for each finished job, and training runs."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from herding_agents.evaluation.metrics import metric_records
from herding_agents.sweep.grid import Sweep
from herding_agents.sweep.running.jobs import Failure, Job, JobResult, Success
from herding_agents.sweep.running.workers import run_jobs
from herding_agents.tables import read_csv
from herding_env import FormatError, InputError, identity
from herding_env.formats import FORMAT_VERSION
from herding_env.recording import storage

DESCRIPTION = "sweep.json"

Outcomes = dict[str, JobResult]
"""By job key."""


def write_description(folder: Path, sweep: Sweep) -> None:
    """It marks a sweep's folder, and says how to show the results without their users' code."""
    description = {
        "settings": sweep.settings,
        "metrics": list(sweep.metrics),
        "plugins": sweep.plugins,
        "metric_records": metric_records(sweep.measured.values()),
        "jobs": job_notes(sweep),
    }
    storage.save_json(folder / DESCRIPTION, "sweep", description)


def job_notes(sweep: Sweep) -> dict[str, dict[str, Any]]:
    """What a table needs to know of each job, by its key."""
    return {
        job.key: {
            "method": job.method,
            "remark": job.remark,
            "horizon": job.config["task"]["horizon"],
        }
        for job in sweep.jobs
    }


def read_sweep(folder: Path) -> tuple[dict[str, Any], list[dict[str, str]], list[str]]:
    """A finished sweep's description, the rows of its `results.csv`, and its axes."""
    description, results = storage.load_json(folder / DESCRIPTION, "sweep"), folder / "results.csv"
    with storage.reading(results):
        if results.exists() and (rows := read_csv(results)):
            return description, rows, list(rows[0])[: list(rows[0]).index("policy")]
    raise InputError(f"the sweep in {folder} has no results yet; run it again to resume")


@dataclasses.dataclass(frozen=True)
class JobStore:
    folder: Path

    def load(self, jobs: Iterable[Job], needed: Iterable[str] = ()) -> Outcomes:
        """Those that have finished, with every `needed` metric and the data files of today."""
        outcomes: Outcomes = {}
        for job in jobs:
            with contextlib.suppress(FormatError):  # A damaged one runs again.
                header, scores = self.read(job.key)
                records = header.get("plugins", [])
                # Before version 3, a job did not say which version of a data file it had read.
                files = (file for record in job.plugins for file in identity.file_parts(record))
                is_unknown = header["format_version"] < 3 and any(f[-3:] != ".py" for f in files)
                is_stale = is_unknown or job.edits_since(records)
                if scores.keys() >= {"success", *needed} and not is_stale:
                    outcomes[job.key] = Success(scores, records)
        return outcomes

    def complete(
        self,
        outcomes: Outcomes,
        due: Callable[[], Sequence[Job]],
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int], object] = lambda _: None,
    ) -> None:
        """Runs the jobs that are `due` and not in `outcomes`. Each joins those, and is saved."""
        started = set(outcomes)

        def take_due() -> list[Job]:
            new = [job for job in due() if job.key not in started]
            started.update(job.key for job in new)
            return new

        with contextlib.closing(run_jobs(take_due, workers, scheduler)) as ending:
            for job, result in ending:
                if isinstance(result, Success):
                    self._save(job, result)
                    result = Success(result.scores, result.plugins)  # Runs add up to gigabytes.
                outcomes[job.key] = result
                progress(1)

    def read(self, key: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A job's header and scores."""
        return storage.load_archive(self._file(key), "sweep-job", FORMAT_VERSION)

    def _save(self, job: Job, success: Success) -> None:
        """The job's own file goes last, so that a job with one is complete."""
        if success.run_files:
            self._save_run(self.folder / "runs" / job.key, success.run_files)
        names = {"herding": job.version, "policy": job.policy, "policy_settings": job.settings}
        header = {**names, "config": job.config, "plugins": success.plugins}
        file = self._file(job.key)
        file.parent.mkdir(exist_ok=True)
        storage.save_archive(file, "sweep-job", FORMAT_VERSION, header, success.scores)

    def _save_run(self, run: Path, files: dict[str, bytes]) -> None:
        run.parent.mkdir(exist_ok=True)
        with storage.temporary_beside(run) as draft:
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            if run.exists():  # It was trained on other data, or someone has gone on with it.
                run.replace(tempfile.mkdtemp(prefix=f"{run.name}-earlier-", dir=run.parent))
            draft.replace(run)

    def _file(self, key: str) -> Path:
        return self.folder / "jobs" / f"{key}.npz"


def fail_edited(jobs: Iterable[Job], outcomes: Outcomes) -> None:
    """A job that read another version of a file than the one here is no part of the results."""
    for job in jobs:
        if isinstance(result := outcomes.get(job.key), Success):
            for file in filter(Path.exists, job.edits_since(result.plugins)):
                outcomes[job.key] = Failure(f"{file} has changed since this job read it")
