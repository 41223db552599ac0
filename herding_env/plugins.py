"""Things by name, such as reward terms and tasks, and the import of users' files that add to them.

A config names only what is registered, so reading one runs no code. Code gets in by an import:
the user's own, `import_plugins`, or a package's entry point in the group `herding.plugins`.
"""

import functools
import hashlib
import importlib
import importlib.metadata
import importlib.util
import inspect
import linecache
import marshal
import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import TypedDict, TypeVar

from herding_env.errors import ConfigError, PluginError, suggest

ENTRY_POINT_GROUP = "herding.plugins"

Thing = TypeVar("Thing")

_NAME = re.compile(r"\w[\w-]*")
_OUR_PACKAGES = ("herding_env", "herding_agents")
_FILE_DIGEST = "__herding_digest__"


class Plugin(TypedDict):
    """The record that a run keeps of something registered from outside herding."""

    kind: str
    name: str
    source: str
    """What to import to get it: a file or a module."""
    digest: str
    """Of the file that defines it, as that was when it was registered."""


class Registry(dict[str, Thing]):
    """Everything of one `kind`, by name."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.records: dict[str, Plugin] = {}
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


def describe(kind: str, name: str, code: object) -> Plugin | None:
    """The record of a user's function or class, or None for one of herding's own."""
    code = inspect.unwrap(getattr(code, "func", code))  # type: ignore[arg-type]
    if not (inspect.isclass(code) or inspect.isfunction(code)):
        code = type(code)
    if code.__module__.partition(".")[0] in _OUR_PACKAGES:
        return None
    module = sys.modules.get(code.__module__)
    file = Path(getattr(module, "__file__", None) or "")
    if module is None or not file.is_file():
        return Plugin(kind=kind, name=name, source=code.__module__, digest=_code_digest(code))
    digest = getattr(module, _FILE_DIGEST, None) or _digest(file.read_bytes())
    source = code.__module__ if module.__package__ else str(file.resolve())
    return Plugin(kind=kind, name=name, source=source, digest=digest)


def records_of(names: Iterable[tuple[str, str]]) -> list[Plugin]:
    """Of these (kind, name) pairs, the records of those that are not herding's own."""
    found = (REGISTRIES[kind].records.get(name) for kind, name in names)
    return [record for record in found if record]


def require(records: Iterable[Mapping[str, str]], user: object) -> None:
    """Says what to import, unless all `records` are registered. `user` is the file with them."""
    for record in records:
        load_entry_points()
        if record["name"] not in REGISTRIES.get(record["kind"], {}):
            raise ConfigError(
                f"{user} uses the {record['kind']} '{record['name']}', which is not registered; "
                f"add --import {record['source']}, or in Python import that first"
            )


def import_plugins(*sources: str | os.PathLike[str]) -> list[ModuleType]:
    """Imports files or modules, which register what they define.

    Args:
        sources: Each a path that ends in `.py`, or the name of a module on Python's path or in the
            working folder. A file is run again if it has changed since it was last imported.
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
    """Runs the very bytes that it digests. Python's own cache can miss a quick edit."""
    name = path.stem
    try:
        content = path.read_bytes()
        code = compile(content, str(path), "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        raise PluginError(f"cannot import {path}: {getattr(error, 'strerror', error)}") from None
    if present := sys.modules.get(name):
        digest, file = getattr(present, _FILE_DIGEST, None), getattr(present, "__file__", None)
        if file and Path(file).resolve() == path and digest in (None, _digest(content)):
            return present
        if digest is None:
            raise PluginError(f"cannot import {path}: a module '{name}' exists; rename the file")
    module = ModuleType(name)
    vars(module).update({"__file__": str(path), _FILE_DIGEST: _digest(content)})
    _add_to_path(path.parent)  # So that it can import its neighbours.
    linecache.checkcache(str(path))
    sys.modules[name] = module
    try:
        exec(code, vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _code_digest(code: object) -> str:
    """For code with no file, as in a notebook: of its bytecode and the plain values beside it."""
    members = vars(code) if inspect.isclass(code) else {"": code}
    parts = [repr(getattr(code, "model_fields", None)).encode()]
    for name, member in members.items():
        function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
        if inspect.isfunction(function):
            body = function.__code__.replace(co_filename="", co_firstlineno=1)
            parts.append(marshal.dumps(body, 2))
        elif isinstance(member, int | float | str | tuple) and not name.startswith("_"):
            parts.append(f"{name}={member!r}".encode())
    return _digest(b"".join(parts))
