"""The source of a user's modules, and of all that they import from the user's own folders."""

import ast
import contextlib
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_OUR_PACKAGES = ("herding_env", "herding_agents")


class Source(NamedTuple):
    name: str
    path: Path
    content: bytes

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def sources_behind(origins: Iterable[str]) -> list[Source]:
    """For files or the names of modules. Installed packages are left out, and so is the script."""
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).resolve()
    waiting = []
    for origin in origins:
        if Path(origin) == script:
            waiting += _imports(script.read_bytes())
        else:
            waiting.append(Path(origin).stem if origin.endswith(".py") else origin.split(".")[0])
    found: dict[str, list[Source]] = {name: [] for name in ("__main__", *_OUR_PACKAGES)}
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = list(_read(name))
            waiting += [other for source in found[name] for other in _imports(source.content)]
    return sorted(source for sources in found.values() for source in sources)


def _read(name: str) -> Iterator[Source]:
    """A module, or every module of a package."""
    file, folders = _locate(name)
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    for place in map(Path, folders or ([file] if file else [])):
        if any(place.resolve().is_relative_to(Path(own).resolve()) for own in installed):
            continue
        if not folders and place.suffix == ".py" and place.is_file():
            yield Source(name, place, place.read_bytes())
        modules = list(place.rglob("*.py")) if folders else []
        # A package needs no __init__.py, but every module needs its package.
        parents = {up for path in modules for up in path.parents if up.is_relative_to(place)}
        for path in {*modules, *(folder / "__init__.py" for folder in parents)}:
            dotted = ".".join([name, *path.relative_to(place).with_suffix("").parts])
            content = path.read_bytes() if path.exists() else b""
            yield Source(dotted.removesuffix(".__init__"), path, content)


def _locate(name: str) -> tuple[str | None, list[str]]:
    if module := sys.modules.get(name):
        return getattr(module, "__file__", None), list(vars(module).get("__path__", []))
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return (spec.origin, list(spec.submodule_search_locations or [])) if spec else (None, [])


def _imports(content: bytes) -> list[str]:
    """The packages named by any import in it, those inside functions too."""
    names = []
    with contextlib.suppress(SyntaxError, ValueError):  # The worker says so, if it needs the file.
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return [name.split(".")[0] for name in names]
