"""Plug-ins on their way to a worker, which runs the very code that the job's key stands for.

Modules travel as source, and never through the worker's disk or its earlier imports. What has no
module to import, such as a function of a script or a notebook, travels pickled by value.
"""

import contextlib
import dataclasses
import hashlib
import importlib.machinery
import importlib.util
import inspect
import io
import pickle
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import cloudpickle  # type: ignore[import-untyped]

from herding_agents.sweep.sources import Source, sources_behind
from herding_env import PluginError
from herding_env.flocks import FlockModel, kernel
from herding_env.plugins import REGISTRIES, Plugin

# Registers and modules belong to the whole process, so the threads of one worker take turns.
_turn = threading.Lock()
# The last job's modules and plug-ins, so that a flock model is not compiled for every job.
_kept: dict[object, tuple[dict[str, ModuleType], list[object]]] = {}


@dataclasses.dataclass(frozen=True, eq=False)
class UserCode:
    sources: tuple[Source, ...] = dataclasses.field(repr=False)
    plugins: list[tuple[Plugin, bytes]] = dataclasses.field(repr=False)
    """Each record, and what is registered under it, pickled."""
    identity: list[str]
    """All that a job's key must hold of it, beside the sources."""

    @classmethod
    def pack(cls, things: Sequence[tuple[Plugin, object]]) -> Self:
        sources = sources_behind(record["source"] for record, _ in things)
        digests = {key: own.digest[:16] for own in sources for key in (own.name, str(own.path))}
        plugins, identity = [], []
        for record, thing in things:
            what, digest = f"{record['kind']} '{record['name']}'", digests.get(record["source"])
            try:
                pickled = _dumps(thing)
            except Exception as error:
                raise PluginError(
                    f"the {what} cannot be sent to a worker ({error}); define it in a module"
                ) from None
            sent = record.copy()
            sent["digest"] = digest or record["digest"]
            plugins.append((sent, pickled))
            if not digest:
                identity.append(f"{what} {record['digest']}")
            # A function may hold values that are in no file. A class never pickles twice alike.
            if not isinstance(thing, type):
                identity.append(hashlib.sha256(pickled).hexdigest())
        return cls(tuple(sources), plugins, identity)

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        """Registers the plug-ins, and afterwards leaves the process as it was."""
        names = {source.name for source in self.sources}
        # A policy may have a memory, which must not pass from one job to the next.
        is_fresh = any(record["kind"] == "policy" for record, _ in self.plugins)
        content = self.sources, tuple(pickled for _, pickled in self.plugins)
        with _turn, _restoring_registers():
            modules, things = _kept.get(content, ({}, []))
            _kept.clear()
            for record, _ in self.plugins:  # Another version of it is no clash to be warned of.
                REGISTRIES[record["kind"]].pop(record["name"], None)
            earlier, finder = _take_modules(names), _SourceFinder(self.sources)
            sys.modules.update(modules)
            sys.meta_path.insert(0, finder)
            try:
                things = things or [_loads(pickled) for _, pickled in self.plugins]
                for (record, _), thing in zip(self.plugins, things, strict=True):
                    registry = REGISTRIES[record["kind"]]
                    registry[record["name"]], registry.records[record["name"]] = thing, record
                yield
            finally:
                sys.meta_path.remove(finder)
                modules = _take_modules(names)
                sys.modules.update(earlier)
                _kept.update({} if is_fresh else {content: (modules, things)})


def _dumps(thing: object) -> bytes:
    """A copied kernel is a plain function, so a flock model is followed by a list of its copies."""
    copies = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            reduced = super().reducer_override(part)
            if reduced is not NotImplemented and inspect.isfunction(part):
                copies.append(part)
            return reduced

    pickler = Pickler(file := io.BytesIO())
    pickler.dump(thing)
    pickler.dump(copies if isinstance(thing, type) and issubclass(thing, FlockModel) else [])
    return file.getvalue()


def _loads(pickled: bytes) -> object:
    unpickler = pickle.Unpickler(io.BytesIO(pickled))
    thing = unpickler.load()
    for function in unpickler.load():
        kernel(function)
    return thing


def _take_modules(names: set[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in names if name in sys.modules}


@contextlib.contextmanager
def _restoring_registers() -> Iterator[None]:
    before = [(own, dict(own), dict(own.records)) for own in REGISTRIES.values()]
    try:
        yield
    finally:
        for registry, things, records in before:
            for name in registry.records.keys() - things.keys():
                registry.pop(name, None)
            registry.update(things)
            registry.records = records


class _SourceFinder:
    """A finder and loader for `sys.meta_path`. A module keeps its path, to find its data files."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = {source.name: source for source in sources}

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if not (source := self._sources.get(name)):
            return None
        loader: Any = self
        folders = [str(Path(source.path).parent)] if source.is_package else None
        return importlib.util.spec_from_file_location(
            name, source.path, loader=loader, submodule_search_locations=folders
        )

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources[module.__name__]
        exec(compile(source.content, source.path, "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        """For tracebacks, on a worker that does not have the file."""
        return importlib.util.decode_source(self._sources[name].content)
