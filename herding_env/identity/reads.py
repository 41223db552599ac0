"""What this process has read for users' code: each module as it was run, and the files it opened.

An audit hook sees both, so a plug-in need not declare its data.
"""

import functools
import hashlib
import os
import site
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

SOURCES: dict[str, bytes] = {}
"""The content of each user's module when it was last run, by its path."""
READS: dict[str, dict[str, str]] = {}
"""By a module's path, the path and digest of each file that it has read."""
ON_IMPORT: set[str] = set()
"""Those of the files that were read by an import, and so are known before any work."""

_OUR_PACKAGES = ("herding_env", "herding_agents")
_LIBRARIES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
_OURS = [str(Path(spec.origin or "").parent) for spec in map(find_spec, _OUR_PACKAGES) if spec]
_NOT_USERS = tuple(f"{os.path.realpath(top)}/" for top in [*_LIBRARIES, *_OURS, "/proc", "/sys"])
# What these read on a plug-in's behalf is caches, source for tracebacks, or output.
_BOOKKEEPERS = (
    *("linecache", "numba", "herding_env.identity", "herding_env.kernels", "herding_env.engine"),
    *("herding_agents.evaluation", "herding_agents.sweep", "herding_agents.training"),
)


def is_within(module: str, packages: tuple[str, ...] = _OUR_PACKAGES) -> bool:
    """Whether a module is part of one of these packages: by default, of herding."""
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def file_digest(path: str | Path) -> str | None:
    """None if it cannot be read."""
    try:
        status = Path(path).stat()
        return _file_digest(Path(path), status.st_ctime_ns, status.st_size)
    except OSError:
        return None


@functools.cache
def users_path(file: str) -> str | None:
    """The real path of an absolute one, or None if that belongs to Python, a library or herding."""
    path = os.path.realpath(file)
    return None if path.startswith(_NOT_USERS) else path


def run_source(module: ModuleType, path: str, content: bytes) -> None:
    """Runs these very bytes as the module. Python's own cache can miss a quick edit."""
    code = compile(content, path, "exec", dont_inherit=True)
    SOURCES[path], READS[path] = content, {}
    exec(code, vars(module))


@functools.lru_cache(maxsize=1024)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        file, _, flags = arguments
        is_read = not isinstance(file, int) and flags & os.O_ACCMODE == os.O_RDONLY
        if is_read and (frame := sys._getframe().f_back) and not _is_import(frame):
            _note_read(os.fsdecode(file), frame)
    elif event == "exec" and (frame := sys._getframe().f_back) and _is_import(frame):
        file = getattr(arguments[0], "co_filename", "")
        if _note_source(file):
            _note_read(file, frame)


def _is_import(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _note_source(file: str) -> bool:
    path = users_path(file) if file.endswith(".py") else None
    if not path or not Path(path).is_file():
        return False
    SOURCES[path], READS[path] = Path(path).read_bytes(), {}
    return bool(SOURCES[path])


def _note_read(file: str, frame: FrameType) -> None:
    reader, is_import = _reader(frame) or ("", False)
    if reader and Path(file).is_file():
        path = users_path(str(Path(file).absolute()))
        if path and (found := file_digest(path)):
            READS.setdefault(reader, {})[path] = found
            ON_IMPORT.update([path] * is_import)


def _reader(frame: FrameType | None) -> tuple[str, bool] | None:
    """The user's module behind a call, if it is being imported (True) or herding has called it.

    So what a script reads for its own ends, such as earlier results, does not count.
    """
    reader = None
    while frame:
        name, file = str(frame.f_globals.get("__name__")), frame.f_globals.get("__file__")
        is_loading = frame.f_code.co_name == "<module>" and name != "__main__"
        if is_within(name):
            if reader:
                return reader, False
        elif user := users_path(file) if file else name == "__main__" and name:
            reader = reader or user
            if is_loading:
                return reader, True
        if not reader and (is_loading or is_within(name, _BOOKKEEPERS)):
            return None
        frame = frame.f_back
    return None


_LOADED = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
UNWATCHED = {users_path(file) for file in _LOADED if file and _note_source(file)}
"""The modules that began to run before this one, so that what they read went unseen."""
sys.addaudithook(_audit)
