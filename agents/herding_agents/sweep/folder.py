"""A sweep's folder: a file for each finished job, and the run folders that training made."""

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from herding_agents.evaluation.metrics import metric_records
from herding_agents.sweep.grid import Sweep
from herding_agents.sweep.jobs import Job, Success
from herding_env import FormatError, InputError
from herding_env.arrays import Floats
from herding_env.recording.storage import (
    PathLike,
    check_format,
    exclusive,
    format_header,
    load_archive,
    reading,
    replacing,
    save_archive,
    write_text,
)

SWEEP_VERSION = 2


@dataclasses.dataclass(frozen=True)
class SweepFolder:
    path: Path
    earlier_metrics: Sequence[str] = ()
    """Those that the last sweep in it drew."""

    @classmethod
    @contextlib.contextmanager
    def claim(cls, path: PathLike, sweep: Sweep) -> Iterator[Self]:
        """A new or empty folder, or an earlier sweep's, for this process alone."""
        folder, description = Path(path), Path(path) / "sweep.json"
        folder.mkdir(parents=True, exist_ok=True)
        earlier = []
        if description.exists():
            earlier = [Path(str(own)).name for own in read_description(folder).get("metrics", [])]
        elif any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files than a sweep's; choose another folder")
        with exclusive(folder, "running a sweep"):
            header = format_header("sweep", SWEEP_VERSION) | {"settings": sweep.settings}
            header |= {"metrics": list(sweep.metrics), "plugins": sweep.plugins}
            header |= {"metric_records": metric_records(sweep.measured.values())}
            write_text(description, json.dumps(header, indent=2) + "\n")
            (folder / "jobs").mkdir(exist_ok=True)
            yield cls(folder, earlier)

    def scores(self, job: Job, needed: Iterable[str] = ()) -> dict[str, Floats] | None:
        """None for a job that has not finished, lacks a `needed` metric, or has a damaged file.

        A job of an earlier herding lacks the newer metrics, and counts unless they are needed.
        """
        try:
            _, arrays = load_archive(self._record(job), "sweep-job", SWEEP_VERSION)
        except FormatError:
            return None
        return arrays if arrays.keys() >= {"success", *needed} else None

    def save(self, job: Job, success: Success) -> None:
        """The job's own file goes last, so that a job with one is complete."""
        run = self.path / run_path(job)
        if success.run_files:
            shutil.rmtree(run, ignore_errors=True)  # What a kill left of an earlier attempt.
        for name, content in success.run_files.items():
            (run / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(run / name) as file:
                file.write(content)
        header = {
            "herding": job.version,
            "policy": job.policy,
            "policy_settings": job.settings,
            "config": job.config,
            "plugins": [record for record, _ in job.code.plugins] if job.code else [],
        }
        save_archive(self._record(job), "sweep-job", SWEEP_VERSION, header, success.scores)

    def _record(self, job: Job) -> Path:
        return self.path / "jobs" / f"{job.key}.npz"


def read_description(folder: Path) -> dict[str, Any]:
    """What a sweep's `sweep.json` holds."""
    with reading(path := folder / "sweep.json"):
        header: dict[str, Any] = json.loads(path.read_bytes())
    check_format(header, "sweep", SWEEP_VERSION, path)
    return header


def run_path(job: Job) -> str:
    return f"runs/{job.key}"
