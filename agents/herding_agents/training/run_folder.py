"""A run folder, which describes itself. Every file in it is replaced whole or not at all."""

import contextlib
import dataclasses
import itertools
import json
import platform
import shlex
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import yaml

from herding_agents.training.config import Experiment
from herding_agents.training.provenance import WRAPPER
from herding_env import FormatError, InputError
from herding_env.config.layers import flatten, read_layer
from herding_env.plugins import Plugin, require
from herding_env.recording.storage import (
    PathLike,
    check_format,
    exclusive,
    format_header,
    reading,
    write_text,
)

RUN_VERSION = 2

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
    def claim(cls, parent: Path, name: str) -> Self:
        """Makes the first free folder `parent/name-N`. No two callers get the same one."""
        parent.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                (path := parent / f"{name}-{number}").mkdir()
                break
        return cls(path)

    @classmethod
    def create(cls, path: PathLike, experiment: Experiment, plugins: Sequence[Plugin] = ()) -> Self:
        run = cls(Path(path))
        run.path.mkdir(parents=True, exist_ok=True)
        run._check_unused()  # Before the lock too, so as to leave nothing in someone's folder.
        with run.locked():
            run._check_unused()
            run.record(experiment, plugins)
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
            parts = {key: description[key] for key in ("config", "launches")}
            return parts | {"plugins": description.get("plugins", [])}

    def experiment(self) -> Experiment:
        description = self.description()
        with reading(self.path / "run.json"):
            named = [record for record in description["plugins"] if record["kind"] != WRAPPER]
        require(named, self.path)
        with reading(self.path / "run.json"):
            return Experiment.from_dict(description["config"])

    def check_config_file(self) -> None:
        """Refuses to go on if config.yaml was edited, since run.json is what a run follows."""
        path, folder = self.path / "config.yaml", shlex.quote(str(self.path))
        if not path.exists():
            return
        stored, edited = flatten(self.description()["config"]), read_layer(path).values
        if changed := [key for key in stored | edited if stored.get(key) != edited.get(key)]:
            raise InputError(
                f"{path} has been edited, in {', '.join(changed[:5])}, but a resumed run keeps its "
                "settings. Undo the edit or delete that file; --steps gives a new total. To start "
                f"from this run with new settings: herding train --init {folder} --config "
                f"{shlex.quote(str(path))}"
            )

    def record(self, experiment: Experiment, plugins: Sequence[Plugin] = ()) -> None:
        """Notes this launch, with the users' code in it. From then on the run can be resumed."""
        is_new = not (self.path / "run.json").exists()
        earlier = {"launches": [], "plugins": []} if is_new else self.description()
        records = [record for record in earlier["plugins"] if record not in plugins] + [*plugins]
        launch = {
            "command": [Path(sys.argv[0]).name, *sys.argv[1:]],
            "versions": {"python": platform.python_version()}
            | {name: metadata.version(name) for name in _PACKAGES},
        }
        launches = [*earlier["launches"], launch]
        description = {"config": experiment.as_dict(), "plugins": records, "launches": launches}
        text = json.dumps(format_header("run", RUN_VERSION) | description, indent=2)
        (self.path / "config.yaml").unlink(missing_ok=True)  # Or a kill would look like an edit.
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
