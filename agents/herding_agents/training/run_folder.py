"""A run folder, which is enough to repeat its run. Each file is replaced whole or not at all."""

import contextlib
import dataclasses
import itertools
import json
import platform
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from herding_agents.training.experiment import Experiment
from herding_env import FormatError, InputError, identity
from herding_env.config.files.yaml_files import yaml_text
from herding_env.config.layers import flatten, read_layer
from herding_env.formats import FORMAT_VERSION
from herding_env.identity import Plugin
from herding_env.identity.reads import file_digest
from herding_env.plugins import REGISTRIES, require
from herding_env.recording import storage
from herding_env.recording.storage import PathLike, reading, write_text

_PACKAGES = ("herding-gym", "gymnasium", "lammps", "numba", "numpy", "stable-baselines3", "torch")


@dataclasses.dataclass
class RunFolder:
    path: Path

    def __post_init__(self) -> None:
        self.config = self.path / "config.yaml"
        self.best = self.path / "best.npz"
        self.last = self.path / "last.npz"
        self.checkpoint = self.path / "checkpoint.npz"
        self.evaluations = self.path / "evaluations.csv"
        self.tensorboard = self.path / "tensorboard"
        self.code = self.path / "code"
        self.initial_policy = self.path / "init.npz"

    @property
    def stopped_at(self) -> int | None:
        """The step at which it stands, if that is short of the planned ones."""
        latest, _ = storage.load_archive(self.last, "policy", FORMAT_VERSION)
        with reading(self.last):
            step = int(latest["evaluation"]["step"])
            return step if step < self.description()["config"]["training"]["steps"] else None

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
    @contextlib.contextmanager
    def create(cls, path: PathLike) -> Iterator[Self]:
        """Takes a new or empty folder, and holds its lock."""
        run = cls(Path(path))
        run.path.mkdir(parents=True, exist_ok=True)
        run._check_unused()  # Before the lock too, so as to leave nothing in someone's folder.
        with run.locked():
            run._check_unused()
            yield run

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
            storage.check_format(description, "run", FORMAT_VERSION, path)
            parts = {key: description[key] for key in ("config", "launches")}
            return parts | {"plugins": description.get("plugins", [])}

    def plugins(self, *kinds: str) -> list[Plugin]:
        """The latest record of each of its plug-ins of these kinds."""
        with reading(self.path / "run.json"):
            latest = {(r["kind"], r["name"]): r for r in self.description()["plugins"]}
        return [record for (kind, _), record in latest.items() if kind in kinds]

    def require_plugins(self) -> None:
        """Says what to import, unless the run's plug-ins are registered. It runs none."""
        require(self.plugins(*REGISTRIES), self.path)

    def experiment(self) -> Experiment:
        self.require_plugins()
        with reading(self.path / "run.json"):
            return Experiment.from_dict(self.description()["config"])

    def check_config_file(self) -> None:
        """Refuses to go on if config.yaml was edited, since run.json is what a run follows."""
        path, folder = self.config, shlex.quote(str(self.path))
        description = self.description()
        # The last launch has checked what it found, and may have ended before it could replace it.
        if file_digest(path) in (None, description["launches"][-1].get("config_found")):
            return
        if changed := self._differences(description["config"]):
            raise InputError(
                f"{path} has been edited, in {', '.join(changed[:5])}, but a resumed run keeps its "
                "settings. Undo the edit or delete that file; --steps gives a new total. To start "
                f"from this run with new settings: herding train --init {folder} --config "
                f"{shlex.quote(str(path))}"
            )

    def record_launch(self, config: Mapping[str, Any], plugins: Sequence[Plugin]) -> None:
        """From then on the run can be resumed."""
        is_new = not (self.path / "run.json").exists()
        earlier = {"launches": [], "plugins": []} if is_new else self.description()
        launch = {
            "command": [Path(sys.argv[0]).name, *sys.argv[1:]],
            "config_found": file_digest(self.config),
            "versions": {"python": platform.python_version()}
            | {name: metadata.version(name) for name in _PACKAGES},
        }
        records = identity.merged(earlier["plugins"], plugins)
        launches = [*earlier["launches"], launch]
        copies = self._copies(plugins).items()
        if any(path.exists() and path.read_bytes() != content for path, content in copies):
            self.code.rename(self.path / f"code-until-launch-{len(earlier['launches'])}")
        self._keep_copies(plugins)
        self._describe({"config": config, "plugins": records, "launches": launches})
        if not self.config.exists() or self._differences(config):
            write_text(self.config, yaml_text(config))

    def record_reads(self, plugins: Sequence[Plugin]) -> list[Plugin]:
        """The run's records, with the files that `plugins` have read only since the launch."""
        description = self.description()
        if (records := identity.merged(description["plugins"], plugins)) != description["plugins"]:
            self._keep_copies(plugins)
            self._describe(description | {"plugins": records})
        return records

    def locked(self) -> contextlib.AbstractContextManager[None]:
        return storage.exclusive(self.path, "training")

    def _differences(self, config: Mapping[str, Any]) -> list[str]:
        """The keys in which config.yaml differs from `config`."""
        stored, found = flatten(config), read_layer(self.config).values
        return [key for key in stored | found if stored.get(key) != found.get(key)]

    def _describe(self, description: Mapping[str, Any]) -> None:
        header = storage.format_header("run", FORMAT_VERSION)
        write_text(self.path / "run.json", json.dumps({**header, **description}, indent=2) + "\n")

    def _copies(self, plugins: Sequence[Plugin]) -> dict[Path, bytes]:
        """Code that reads a file by its absolute path would not find a copy, so that has none."""
        files = identity.user_files(plugins)
        copies = {self.code / name: files[name] for name in files if not Path(name).is_absolute()}
        for record in plugins:
            if record["kind"] == identity.INITIAL_POLICY and not self.initial_policy.exists():
                copies[self.initial_policy] = Path(record["source"]).read_bytes()
        return copies

    def _keep_copies(self, plugins: Sequence[Plugin]) -> None:
        for path, content in self._copies(plugins).items():
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with storage.replacing(path) as file:
                    file.write(content)

    def _check_unused(self) -> None:
        if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            raise InputError(
                f"{self.path} is not empty, and a run is never overwritten; choose another "
                "folder, or continue it with --resume"
            )
