"""The source of a user's modules, and of all that they import from the user's own folders."""

import ast
import contextlib
import functools
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from herding_env.identity.reads import SOURCES, users_path


class Source(NamedTuple):
    name: str
    path: str
    content: bytes


def sources_behind(origins: Iterable[str], as_run: bool) -> list[Source]:
    """For files or the names of modules. Installed packages are left out, and so is the script.

    They are read from the disk or, with `as_run`, taken as they were when they were imported.
    """
    script = users_path(getattr(sys.modules["__main__"], "__file__", ""))
    waiting = []
    for origin in origins:
        if not origin.endswith(".py"):
            waiting.append(origin.split(".")[0])
        elif origin == script:
            waiting += mentions(_source("__main__", origin, as_run).content)[0]
        else:
            waiting.append(Path(origin).stem)
    found: dict[str, list[Source]] = {"__main__": []}
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = [_source(*module, as_run) for module in _modules(name)]
            waiting += [other for source in found[name] for other in mentions(source.content)[0]]
    return sorted(source for sources in found.values() for source in sources)


@functools.lru_cache(maxsize=1024)
def mentions(content: bytes) -> tuple[list[str], list[str]]:
    """The packages that a module imports, inside functions too, and its strings."""
    names, strings = [], []
    with contextlib.suppress(SyntaxError, ValueError):  # Its import says so, if it is needed.
        for node in ast.walk(ast.parse(content)):
            match node:
                case ast.Import():
                    names += [alias.name for alias in node.names]
                case ast.ImportFrom(module=str(module), level=0):
                    names.append(module)
                case ast.Constant(value=str(text)):
                    strings.append(text)
    return [name.split(".")[0] for name in names], strings


def _modules(name: str) -> Iterator[tuple[str, str]]:
    """The name and path of a user's module, or of every module of a package."""
    if module := sys.modules.get(name):
        file, folders = getattr(module, "__file__", None), vars(module).get("__path__")
    else:
        spec = importlib.util.find_spec(name) if name.isidentifier() else None
        file, folders = (spec.origin, spec.submodule_search_locations) if spec else (None, None)
    if not folders and file and file.endswith(".py") and (path := users_path(file)):
        yield name, path
    for folder in (Path(top).resolve() for top in folders or () if users_path(f"{top}/_")):
        files = list(folder.rglob("*.py"))
        # A package needs no __init__.py, but every module needs its package.
        parents = {up for file in files for up in file.parents if up.is_relative_to(folder)}
        for member in {*files, *(parent / "__init__.py" for parent in parents)}:
            dotted = ".".join([name, *member.relative_to(folder).with_suffix("").parts])
            yield dotted.removesuffix(".__init__"), str(member)


def _source(name: str, path: str, as_run: bool) -> Source:
    if name not in sys.modules:
        SOURCES.pop(path, None)  # Its next import will take it from the disk.
    if as_run and path in SOURCES:
        return Source(name, path, SOURCES[path])
    return Source(name, path, Path(path).read_bytes() if Path(path).is_file() else b"")
