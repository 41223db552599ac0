"""Finished jobs on disk: a file for each, and the run folders that training made."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from herding_agents.sweep.running.jobs import Failure, Job, JobResult, Success
from herding_agents.sweep.running.workers import run_jobs
from herding_env import FormatError, identity
from herding_env.formats import FORMAT_VERSION
from herding_env.recording.storage import load_archive, save_archive, temporary_beside

Outcomes = dict[str, JobResult]
"""By job key."""


@dataclasses.dataclass(frozen=True)
class JobStore:
    folder: Path

    def load(self, jobs: Iterable[Job], needed: Iterable[str] = ()) -> Outcomes:
        """Those that have finished, with every `needed` metric and the data files of today."""
        outcomes: Outcomes = {}
        for job in jobs:
            with contextlib.suppress(FormatError):  # A damaged one runs again.
                header, scores = load_archive(self._file(job.key), "sweep-job", FORMAT_VERSION)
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

    def config_of(self, key: str) -> dict[str, dict[str, object]]:
        return dict(load_archive(self._file(key), "sweep-job", FORMAT_VERSION)[0]["config"])

    def _save(self, job: Job, success: Success) -> None:
        """The job's own file goes last, so that a job with one is complete."""
        if success.run_files:
            self._save_run(self.folder / run_path(job), success.run_files)
        header = {"herding": job.version, "policy": job.policy, "policy_settings": job.settings}
        described = {**header, "config": job.config, "plugins": success.plugins}
        self._file(job.key).parent.mkdir(exist_ok=True)
        save_archive(self._file(job.key), "sweep-job", FORMAT_VERSION, described, success.scores)

    def _save_run(self, run: Path, files: dict[str, bytes]) -> None:
        run.parent.mkdir(exist_ok=True)
        with temporary_beside(run) as draft:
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


def run_path(job: Job) -> str:
    return f"runs/{job.key}"
