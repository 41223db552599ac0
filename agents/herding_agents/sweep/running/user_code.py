"""Plug-ins on their way to a worker, which runs the very code that the job's key stands for.

Modules travel as source, and never through the worker's disk or its earlier imports. What has no
module to import, such as a function of a script or a notebook, travels pickled by value.
"""

import contextlib
import dataclasses
import hashlib
import importlib.abc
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

from herding_agents.sweep.running.stored_form import stored_form
from herding_env import PluginError, identity
from herding_env.flocks import FlockModel, kernel
from herding_env.identity import Plugin
from herding_env.identity.reads import READS, SOURCES, file_digest, is_within, run_source
from herding_env.identity.sources import Source, sources_behind
from herding_env.plugins import REGISTRIES

# Registries and modules belong to the whole process, so the threads of one worker take turns.
_turn = threading.Lock()
# The last job's modules and plug-ins, so that a flock model is not compiled for every job.
_kept: dict[object, tuple[dict[str, ModuleType], list[object]]] = {}


class UnsendableError(PluginError):
    """A plug-in cannot be pickled."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class UserCode:
    sources: tuple[Source, ...] = ()
    records: Sequence[Plugin] = ()
    """They lack the files that are read only as the code runs."""
    pickles: tuple[bytes, ...] = ()
    """What each record stands for."""
    beyond_sources: Sequence[str] = ()
    """What else a job's key must hold of it."""

    @classmethod
    def pack(cls, things: Sequence[tuple[Plugin, object]]) -> Self:
        """Takes each module as it is on the disk now."""
        records, pickles, beyond, sources = [], [], [], set()
        for record, thing in things:
            what, parts = f"{record['kind']} '{record['name']}'", record.get("parts", {})
            try:
                pickles.append(_dumps(thing))
            except Exception as error:
                raise UnsendableError(
                    f"the {what} cannot be sent to a worker ({error}); define it in a module"
                ) from None
            modules = sources_behind(_origins(record), as_run=False)
            sources |= {*modules}
            fixed = {name: part for name, part in parts.items() if name.startswith("(")}
            if not any(record["source"] in module[:2] for module in modules):
                fixed |= dict([*parts.items()][:1])  # The script, notebook or installed module.
                beyond.append(f"{what} {next(iter(parts.values()), record['digest'])}")
            records.append(identity.with_modules({**record, "parts": fixed}, modules))
            # A function may hold values that are in no file. A class never pickles twice alike.
            if not isinstance(thing, type):
                with stored_form(thing) as stored:
                    beyond.append(hashlib.sha256(_dumps(stored)).hexdigest())
        return cls(tuple(sorted(sources)), records, tuple(pickles), beyond)

    @contextlib.contextmanager
    def in_force(self) -> Iterator[list[Any]]:
        """Registers the plug-ins, yields the wrappers, and then leaves the process as it was."""
        if not self.records:
            yield []
            return
        names = {source.name for source in self.sources}
        with _turn, _restoring_registries():
            modules, things = _kept.get(self._state(), ({}, []))
            _kept.clear()
            for record in self.records:  # Another version of it is no clash to be warned of.
                REGISTRIES.get(record["kind"], dict[str, Any]()).pop(record["name"], None)
            earlier, finder = _take_modules(names), _SourceFinder(self.sources)
            sys.modules.update(modules)
            sys.meta_path.insert(0, finder)
            try:
                things = things or [*map(_loads, self.pickles)]
                SOURCES.update({source.path: source.content for source in self.sources})
                pairs = list(zip(self.records, things, strict=True))
                for record, thing in pairs:
                    if (registry := REGISTRIES.get(record["kind"])) is not None:
                        registry[record["name"]], registry.records[record["name"]] = thing, record
                yield [thing for record, thing in pairs if record["kind"] == identity.WRAPPER]
            finally:
                sys.meta_path.remove(finder)
                modules = _take_modules(names)
                sys.modules.update(earlier)
                # These may have a memory, which must not pass from one job to the next.
                if not {record["kind"] for record in self.records} & {"policy", identity.WRAPPER}:
                    _kept[self._state(as_read=True)] = modules, things

    def _state(self, as_read: bool = False) -> object:
        """Its code, and the data that it has read: as that was then, or as it is now."""
        read = [item for source in self.sources for item in READS.get(source.path, {}).items()]
        data = [part if as_read else file_digest(path) for path, part in read]
        return self.sources, self.pickles, *data


def _origins(record: Plugin) -> list[str]:
    """A notebook has no file whose imports could be followed, but its record has the modules."""
    if record["source"] != "__main__":
        return [record["source"]]
    files = identity.file_parts(record)
    return [
        name for name, module in [*sys.modules.items()] if vars(module).get("__file__") in files
    ]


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
        if not is_within(function.__module__):
            kernel(function)
    return thing


def _take_modules(names: set[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in names if name in sys.modules}


@contextlib.contextmanager
def _restoring_registries() -> Iterator[None]:
    before = [(each, dict(each), dict(each.records)) for each in REGISTRIES.values()]
    try:
        yield
    finally:
        for registry, things, records in before:
            for name in registry.records.keys() - things.keys():
                registry.pop(name, None)
            registry.update(things)
            registry.records = records


class _SourceFinder(importlib.abc.Loader):
    """A finder and loader for `sys.meta_path`. A module keeps its path, to find its data files."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = {source.name: source for source in sources}

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name not in self._sources:
            return None
        path = Path(self._sources[name].path)
        folders = [str(path.parent)] if path.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(
            name, path, loader=self, submodule_search_locations=folders
        )

    def exec_module(self, module: ModuleType) -> None:
        run_source(module, *self._sources[module.__name__][1:])

    def get_source(self, name: str) -> str:
        """For tracebacks, on a worker that does not have the file."""
        return importlib.util.decode_source(self._sources[name].content)
