"""One job of a sweep. It carries all that it needs, and its result all that it made."""

import contextlib
import dataclasses
import functools
import hashlib
import tempfile
import threading
import traceback
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from herding_agents.evaluation.metrics import score
from herding_agents.evaluation.rollout import CurveRecorder
from herding_agents.policies.loading import find_policy
from herding_agents.policies.stable_baselines import PREFIX
from herding_agents.sweep.config import TRAIN
from herding_agents.sweep.user_code import UserCode
from herding_agents.training.config import Experiment, parse_training
from herding_env import Config, HerdingError
from herding_env.arrays import Floats
from herding_env.plugins import load_entry_points

# Stable-Baselines3 seeds global generators, so the threads of one worker must train in turn.
_training = threading.Lock()


@functools.cache
def herding_version() -> str:
    return metadata.version("herding-gym")


@dataclasses.dataclass(frozen=True, eq=False)
class Attachment:
    """A file behind a policy's name: a network, a plan, or a model's statistics."""

    setting: str
    """The policy's setting that names it, or "" for the policy's own file."""
    content: bytes = dataclasses.field(repr=False)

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
    key: str = ""
    """See `herding_agents.sweep.keys`."""
    metrics: Sequence[str] = ()
    attachments: Sequence[Attachment] = ()
    code: UserCode | None = None
    version: str = dataclasses.field(default_factory=herding_version)

    @property
    def env_config(self) -> Config:
        return Config.parse({key: own for key, own in self.config.items() if key != "training"})


@dataclasses.dataclass(frozen=True, eq=False)
class Success:
    scores: dict[str, Floats]
    run_files: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)


@dataclasses.dataclass(frozen=True)
class Failure:
    cause: str
    traceback: str = ""


JobResult = Success | Failure


def run_job(job: Job) -> JobResult:
    """Runs on a worker. A failure comes back as text, since not every exception can be pickled."""
    if job.version != herding_version():
        return Failure(f"the worker has herding {herding_version()}, and the sweep {job.version}")
    with contextlib.ExitStack() as undo:
        try:
            load_entry_points()
            undo.enter_context(job.code.in_force() if job.code else contextlib.nullcontext())
            scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="herding-job-"))
            return (_train if job.policy == TRAIN else _benchmark)(job, Path(scratch))
        except HerdingError as error:
            cause = " ".join([str(error), *getattr(error, "__notes__", [])])
            return Failure(cause, traceback.format_exc() if error.__cause__ else "")
        except (Exception, SystemExit) as error:
            return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _benchmark(job: Job, scratch: Path) -> Success:
    name, settings = job.policy, dict(job.settings)
    for attachment in job.attachments:
        path = scratch / (attachment.setting or "policy")
        path.write_bytes(attachment.content)
        if attachment.setting:
            settings[attachment.setting] = str(path)
        else:
            name = PREFIX * name.startswith(PREFIX) + str(path)
    return Success(_scores(job, name, settings))


def _train(job: Job, scratch: Path) -> JobResult:
    from herding_agents.training.trainer import train  # Torch is slow to load.

    with _training:
        training = train(
            Experiment(job.env_config, parse_training(job.config["training"])), scratch
        )
    if training.interrupted:
        return Failure(f"its worker was told to stop at step {training.step:,}")
    files = {
        path.relative_to(scratch).as_posix(): path.read_bytes()
        for path in scratch.rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    return Success(_scores(job, str(scratch), {}), files)


def _scores(job: Job, policy: str, settings: dict[str, Any]) -> dict[str, Floats]:
    maker = dataclasses.replace(find_policy(policy, **settings), name=job.policy)
    recorder = CurveRecorder(maker, job.env_config, job.seeds)
    scores = score(recorder.record(job.metrics, keeps_actions=False))
    return {name: scores[name] for name in job.metrics}
