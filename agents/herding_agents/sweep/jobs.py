"""One unit of a sweep. It carries all that it needs, and its outcome all that it made."""

import dataclasses
import functools
import hashlib
import json
import tempfile
import threading
import traceback
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from herding_agents.evaluation.metrics import score
from herding_agents.evaluation.rollout import Rollout, roll_out
from herding_agents.policies.loading import load_policy
from herding_agents.sweep.config import TRAIN
from herding_agents.training.config import load_experiment
from herding_env import HerdingError, load_config
from herding_env.arrays import Floats

# Stable-Baselines3 seeds global generators, so the threads of one worker must train in turn.
_training = threading.Lock()


# Keys that the config has gained, with the values that mean what their absence did.
_LATER_KEYS: dict[str, dict[str, Any]] = {
    "task": {"kind": "drive"},
    "sensing": {"sight": None, "noise": 0.0, "delay": 0},
    "scale": {"length": 100.0, "dog_speed": 20.0, "sheep_speed": 2.0},
}


def _as_first_released(config: dict[str, Any]) -> dict[str, Any]:
    """Without the later keys that change nothing, so that stored jobs keep their keys."""
    kept = {**config, "version": 1}
    for section, defaults in _LATER_KEYS.items():
        values = kept.pop(section, {}).items()
        if own := {key: value for key, value in values if (key, value) not in defaults.items()}:
            kept[section] = own
    return kept


@functools.cache
def herding_version() -> str:
    return metadata.version("herding")


@dataclasses.dataclass(frozen=True, eq=False)
class Attachment:
    """The file behind a policy's name: a network, a plan, or the user's own module."""

    name: str
    content: bytes = dataclasses.field(repr=False)

    @property
    def is_module(self) -> bool:
        return self.name.endswith(".py")

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    config: dict[str, Any]
    """Every setting, with the `training` section if the job trains."""
    policy: str
    settings: dict[str, Any]
    """The policy's."""
    seeds: list[int]
    attachment: Attachment | None = None
    version: str = dataclasses.field(default_factory=herding_version)

    @functools.cached_property
    def key(self) -> str:
        """Depends on the work alone, so an edited or extended sweep finds its finished jobs."""
        attached = self.attachment and self.attachment.digest
        work = [_as_first_released(self.config), self.policy, self.settings, self.seeds, attached]
        return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()[:16]


@dataclasses.dataclass(frozen=True, eq=False)
class Success:
    scores: dict[str, Floats]
    run_files: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)


@dataclasses.dataclass(frozen=True)
class Failure:
    cause: str
    traceback: str = ""


Outcome = Success | Failure


def run_job(job: Job) -> Outcome:
    """Runs on a worker. A failure comes back as text, since not every exception can be pickled."""
    if job.version != herding_version():
        return Failure(f"the worker has herding {herding_version()}, and the sweep {job.version}")
    try:
        with tempfile.TemporaryDirectory(prefix="herding-job-") as scratch:
            return (_train if job.policy == TRAIN else _benchmark)(job, Path(scratch))
    except (HerdingError, OSError) as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _benchmark(job: Job, scratch: Path) -> Success:
    name: str | Path = job.policy
    if job.attachment and not job.attachment.is_module:
        name = scratch / job.attachment.name
        name.write_bytes(job.attachment.content)
    return Success(_scores(job, name))


def _train(job: Job, scratch: Path) -> Outcome:
    from herding_agents.training.trainer import train  # Torch is slow to load.

    with _training:
        outcome = train(load_experiment(None, job.config), scratch)
    if outcome.interrupted:
        return Failure(f"its worker was told to stop at step {outcome.step:,}")
    files = {
        path.relative_to(scratch).as_posix(): path.read_bytes()
        for path in scratch.rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    return Success(_scores(job, scratch), files)


def _scores(job: Job, policy: str | Path) -> dict[str, Floats]:
    make = functools.partial(load_policy, policy, **job.settings)
    rollout = roll_out(make, load_config(None, job.config), job.seeds)
    return {**score(rollout), "split": _split(rollout)}


def _split(rollout: Rollout) -> Floats:
    """1 where a flock that had been together later had a sheep beyond the pen's radius."""
    together = rollout.farthest <= rollout.config.pen_radius
    return np.asarray((np.logical_or.accumulate(together, axis=1) & ~together).any(axis=1), float)
