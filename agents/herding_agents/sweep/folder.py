"""A sweep's folder: a file for each finished job, and the run folders that training made."""

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from herding_agents.sweep.config import SWEEP_METRICS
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

SWEEP_VERSION = 1


@dataclasses.dataclass(frozen=True)
class SweepFolder:
    path: Path

    @classmethod
    @contextlib.contextmanager
    def claim(cls, path: PathLike, sweep: Sweep) -> Iterator[Self]:
        """A new or empty folder, or an earlier sweep's, for this process alone."""
        folder, description = Path(path), Path(path) / "sweep.json"
        folder.mkdir(parents=True, exist_ok=True)
        if description.exists():
            with reading(description):
                header = json.loads(description.read_bytes())
            check_format(header, "sweep", SWEEP_VERSION, description)
        elif any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files than a sweep's; choose another folder")
        with exclusive(folder, "running a sweep"):
            header = format_header("sweep", SWEEP_VERSION) | {"settings": sweep.settings}
            write_text(description, json.dumps(header, indent=2) + "\n")
            (folder / "jobs").mkdir(exist_ok=True)
            yield cls(folder)

    def scores(self, job: Job) -> dict[str, Floats] | None:
        """None for a job that has not finished, or whose file has been damaged since."""
        try:
            _, arrays = load_archive(self._record(job), "sweep-job", SWEEP_VERSION)
            return {metric: arrays[metric] for metric in SWEEP_METRICS}
        except (FormatError, KeyError):
            return None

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
        }
        save_archive(self._record(job), "sweep-job", SWEEP_VERSION, header, success.scores)

    def _record(self, job: Job) -> Path:
        return self.path / "jobs" / f"{job.key}.npz"


def run_path(job: Job) -> str:
    return f"runs/{job.key}"
