"""A run folder, which describes itself. Every file in it is replaced whole or not at all."""

import contextlib
import dataclasses
import json
import platform
import sys
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import yaml

from herding_agents.training.config import Experiment, load_experiment
from herding_env import FormatError, InputError
from herding_env.recording.storage import (
    PathLike,
    check_format,
    exclusive,
    format_header,
    reading,
    write_text,
)

RUN_VERSION = 1

_PACKAGES = ("herding", "gymnasium", "lammps", "numba", "numpy", "stable-baselines3", "torch")


@dataclasses.dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def best(self) -> Path:
        return self.path / "best.npz"

    @property
    def last(self) -> Path:
        return self.path / "last.npz"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def evaluations(self) -> Path:
        return self.path / "evaluations.csv"

    @property
    def tensorboard(self) -> Path:
        return self.path / "tensorboard"

    @classmethod
    def create(cls, path: PathLike, experiment: Experiment) -> Self:
        run = cls(Path(path))
        run.path.mkdir(parents=True, exist_ok=True)
        run._check_unused()  # Before the lock too, so as to leave nothing in someone's folder.
        with run.locked():
            run._check_unused()
            run.record(experiment)
        return run

    @classmethod
    def open(cls, path: PathLike) -> Self:
        run = cls(Path(path))
        run.description()
        return run

    def description(self) -> dict[str, Any]:
        path = self.path / "run.json"
        if not path.is_file():
            raise FormatError(f"{self.path} is not a training run: it has no run.json")
        with reading(path):
            description = json.loads(path.read_text(encoding="utf-8"))
            check_format(description, "run", RUN_VERSION, path)
            return {key: description[key] for key in ("config", "launches")}

    def experiment(self) -> Experiment:
        with reading(self.path / "run.json"):
            return load_experiment(None, self.description()["config"])

    def record(self, experiment: Experiment) -> None:
        """Notes this launch. Once run.json exists, the run can be resumed."""
        earlier = self.description()["launches"] if (self.path / "run.json").exists() else []
        launch = {
            "command": [Path(sys.argv[0]).name, *sys.argv[1:]],
            "versions": {"python": platform.python_version()}
            | {name: metadata.version(name) for name in _PACKAGES},
        }
        description = {"config": experiment.as_dict(), "launches": [*earlier, launch]}
        text = json.dumps(format_header("run", RUN_VERSION) | description, indent=2)
        write_text(self.path / "run.json", text + "\n")
        text = yaml.safe_dump(experiment.as_dict(), sort_keys=False, default_flow_style=None)
        write_text(self.path / "config.yaml", text)

    def locked(self) -> contextlib.AbstractContextManager[None]:
        return exclusive(self.path, "training")

    def _check_unused(self) -> None:
        if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            raise InputError(
                f"{self.path} is not empty, and a run is never overwritten; choose another "
                "folder, or continue it with --resume"
            )
