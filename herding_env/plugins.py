"""Things by name, such as reward terms and tasks, and the import of users' files that add to them.

A config names only what is registered, so reading one runs no code. Code gets in by an import:
the user's own, `import_plugins`, or a package's entry point in the group `herding.plugins`.
"""

import functools
import importlib
import importlib.metadata
import linecache
import os
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from herding_env.errors import ConfigError, PluginError, suggest
from herding_env.identity import Plugin, definition, describe, file_parts, is_outdated, updated
from herding_env.identity.reads import file_digest, run_source
from herding_env.identity.sources import sources_behind
from herding_env.identity.values import script_globals

ENTRY_POINT_GROUP = "herding.plugins"

Thing = TypeVar("Thing")

_NAME = re.compile(r"\w[\w-]*")
_MARK = "__herding_plugin__"


class Registry(dict[str, Thing]):
    """Everything of one `kind`, by name."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.records: dict[str, Plugin] = {}
        self._in_scripts: dict[str, Callable[[], Plugin | None]] = {}
        REGISTRIES[kind] = self

    def add(self, name: str, thing: Thing, code: object = None) -> None:
        """Registers `thing`. `code` is the function or class behind it, if that is another."""
        if not _NAME.fullmatch(name):
            raise PluginError(
                f"a {self.kind} cannot be called '{name}'; use letters, digits, '_' and '-'"
            )
        record = describe(self.kind, name, code or thing)
        earlier = self.records.get(name, {"source": "herding"})["source"] if name in self else None
        if record and earlier not in (None, record["source"]):
            warnings.warn(
                f"the {self.kind} '{name}' of {record['source']} replaces that of {earlier}",
                stacklevel=3,
            )
        self[name] = thing
        self.records.pop(name, None)
        self.records |= {name: record} if record else {}
        self._in_scripts.pop(name, None)
        if definition(code or thing).__module__ == "__main__":
            # What is empty now is the plug-in's cache or log, and no setting of it.
            held = script_globals(definition(code or thing)).items()
            empty = [key for key, value in held if isinstance(value, list | dict) and not value]
            self._in_scripts[name] = lambda: describe(self.kind, name, code or thing, empty)

    def record(self, name: str) -> Plugin | None:
        """As it stands now: a script may have set its variables anew, and code may read files."""
        if name in self.records and name in self._in_scripts:
            return self._in_scripts[name]()
        return updated(self.records[name]) if name in self.records else None

    def find(self, word: object) -> str:
        """The registered name that `word` spells, in any letter case."""
        if isinstance(word, str) and word in self:
            return word
        load_entry_points()
        for name in self:
            if str(word).strip().lower() == name.lower():
                return name
        raise ConfigError(
            f"unknown {self.kind} '{word!s:.60}'; {suggest(word, self)} "
            "(for one of your own, --import its file)"
        )


REGISTRIES: dict[str, Registry] = {}  # type: ignore[type-arg]  # Each holds another type.


def records_of(names: Iterable[tuple[str, str]]) -> list[Plugin]:
    """Of these (kind, name) pairs, the records of those that are not herding's own."""
    found = (REGISTRIES[kind].record(name) for kind, name in names)
    return [record for record in found if record]


def require(records: Iterable[Plugin], user: str | Path) -> None:
    """Says what to import, unless all `records` are registered. `user` is the file with them."""
    for record in records:
        load_entry_points()
        if record["name"] not in REGISTRIES.get(record["kind"], {}):
            source, run = record["source"], Path(user) if Path(user).is_dir() else Path(user).parent
            copy, files = run / "code" / Path(source).name, file_parts(record).items()
            if copy.is_file() and any(file_digest(path) != part for path, part in files):
                source = str(copy)
            raise ConfigError(
                f"{user} uses the {record['kind']} '{record['name']}', which is not registered; "
                f"add --import {shlex.quote(source)}, or in Python import that first"
            )


def import_plugins(*sources: str | os.PathLike[str]) -> list[ModuleType]:
    """Imports files or modules, which register what they define.

    Args:
        sources: Each a path that ends in `.py`, or the name of a module on Python's path or in the
            working folder. A file is run again if it, or a file that it reads, has changed.
    """
    return [_import(os.fspath(source)) for source in sources]


@functools.cache
def load_entry_points() -> None:
    """Imports the plug-ins of installed packages, once."""
    for point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        point.load()


def _import(source: str) -> ModuleType:
    if source.endswith(".py") or os.sep in source:
        return _import_file(Path(source).expanduser().resolve())
    _add_to_path(Path.cwd())
    try:
        return importlib.import_module(source)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise PluginError(f"cannot import '{source}': {error}") from error


def _import_file(path: Path) -> ModuleType:
    name = path.stem
    if present := sys.modules.get(name):
        file = getattr(present, "__file__", None)
        if file and Path(file).resolve() == path:
            modules = sources_behind([str(path)], as_run=True)
            if not (hasattr(present, _MARK) and is_outdated(modules)):
                return present
            for outdated in modules:
                sys.modules.pop(outdated.name, None)
        elif not hasattr(present, _MARK):
            raise PluginError(f"cannot import {path}: a module '{name}' exists; rename the file")
    try:
        content = path.read_bytes()
        compile(content, str(path), "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        raise PluginError(f"cannot import {path}: {getattr(error, 'strerror', error)}") from None
    module = sys.modules[name] = ModuleType(name)
    vars(module).update({"__file__": str(path), _MARK: True})
    _add_to_path(path.parent)  # So that it can import its neighbours.
    linecache.checkcache(str(path))
    # Python's cache of bytecode misses an edit within a second, which a script can make.
    uncached, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        run_source(module, str(path), content)
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        sys.dont_write_bytecode = uncached
    return module


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
