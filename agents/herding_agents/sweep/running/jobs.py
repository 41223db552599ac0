"""One job: a policy, or a training run, on some starts. It carries all that it needs."""

import contextlib
import dataclasses
import functools
import tempfile
import threading
import traceback
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from herding_agents.evaluation.metrics import score
from herding_agents.evaluation.rollout import CurveRecorder
from herding_agents.policies.loading import find_policy, wrapped
from herding_agents.policies.loading.stable_baselines import PREFIX
from herding_agents.policies.wrappers import Wrapper
from herding_agents.sweep.running.user_code import UserCode
from herding_agents.training.experiment import Experiment, parse_training
from herding_env import Config, HerdingError, identity
from herding_env.arrays import Floats
from herding_env.identity import Plugin
from herding_env.plugins import load_entry_points

TRAIN = "train"

# Stable-Baselines3 seeds global generators, so the threads of one worker must train in turn.
_training = threading.Lock()


@functools.cache
def herding_version() -> str:
    return metadata.version("herding-gym")


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    config: dict[str, Any]
    """Every setting, with the `training` section if the job trains."""
    policy: str
    settings: dict[str, Any]
    """The policy's."""
    seeds: list[int]
    key: str = ""
    metrics: Sequence[str] = ()
    method: str = ""
    """What tables call it: its policy, or the algorithm that trains it."""
    remark: str = ""
    """What the policy knows, where that is not simply the env's observation."""
    files: Mapping[str, bytes] = dataclasses.field(default_factory=dict, repr=False)
    """The policy's own under the key "", and others under the settings that name them."""
    code: UserCode = dataclasses.field(default_factory=UserCode)
    plugins: Sequence[Plugin] = ()
    """The records of its code, and of the network that its training starts from."""
    version: str = dataclasses.field(default_factory=herding_version)
    difficulties: Sequence[float] = ()
    """One for each seed, if the config has levels and they are not to be drawn."""

    @property
    def env_config(self) -> Config:
        return Config.parse({key: part for key, part in self.config.items() if key != "training"})

    def edits_since(self, records: Sequence[Plugin]) -> list[Path]:
        """Those files of the records of one of its results that are different now."""
        now = {(record["kind"], record["name"]): record for record in self.plugins}
        pairs = [(old, new) for old in records if (new := now.get((old["kind"], old["name"])))]
        return [
            identity.folder_of(new["source"]) / name
            for old, new in pairs
            for name in identity.changes(old, new)
        ]


@dataclasses.dataclass(frozen=True, eq=False)
class Success:
    scores: dict[str, Floats]
    plugins: Sequence[Plugin] = ()
    """The job's records, with the data files that it has read."""
    run_files: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)


@dataclasses.dataclass(frozen=True)
class Failure:
    cause: str
    traceback: str = ""


JobResult = Success | Failure


def run_job(job: Job) -> JobResult:
    """Runs on a worker. A failure comes back as text, since not every exception can be pickled."""
    if job.version != (ours := herding_version()):
        return Failure(f"the worker has herding-gym {ours}, and the job {job.version}")
    with contextlib.ExitStack() as undo:
        try:
            load_entry_points()
            wrappers = undo.enter_context(job.code.in_force())
            scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="herding-job-"))
            return (_train if job.policy == TRAIN else _benchmark)(job, Path(scratch), wrappers)
        except HerdingError as error:
            cause = " ".join([str(error), *getattr(error, "__notes__", [])])
            return Failure(cause, traceback.format_exc() if error.__cause__ else "")
        except (Exception, SystemExit) as error:
            return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _benchmark(job: Job, scratch: Path, wrappers: list[Wrapper]) -> Success:
    paths = {setting: str(scratch / (setting or "policy")) for setting in job.files}
    for setting, content in job.files.items():
        Path(paths[setting]).write_bytes(content)
    name = job.policy
    if "" in paths:
        name = PREFIX * name.startswith(PREFIX) + paths.pop("")
    return _score(job, name, job.settings | paths, wrappers)


def _train(job: Job, scratch: Path, wrappers: list[Wrapper]) -> JobResult:
    from herding_agents.training.trainer import train  # Torch is slow to load.

    experiment = Experiment(job.env_config, parse_training(job.config["training"]))
    with _training:
        training = train(experiment, scratch, wrapper=next(iter(wrappers), None))
    if training.interrupted:
        return Failure(f"its worker was told to stop at step {training.step:,}")
    files = {
        path.relative_to(scratch).as_posix(): path.read_bytes()
        for path in scratch.rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    scored = _score(job, str(scratch), {}, wrappers)
    initial = training.run.plugins(identity.INITIAL_POLICY)
    return Success(scored.scores, [*scored.plugins, *initial], files)


def _score(job: Job, policy: str, settings: dict[str, Any], wrappers: list[Wrapper]) -> Success:
    maker = dataclasses.replace(find_policy(policy, **settings, wrapper="none"), name=job.policy)
    maker = functools.reduce(wrapped, reversed(wrappers), maker)
    recorder = CurveRecorder(maker, job.env_config, job.seeds, difficulties=job.difficulties)
    scores = score(recorder.record(job.metrics, keeps_actions=False))
    records = [*map(identity.updated, job.code.records)]
    return Success({name: scores[name] for name in job.metrics}, records)
