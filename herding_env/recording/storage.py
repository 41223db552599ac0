"""Files that are written whole or not at all, and archives of arrays that load without pickle."""

import contextlib
import functools
import json
import os
import platform
import re
import shutil
import time
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from herding_env.errors import FormatError, InputError
from herding_env.formats import FORMAT_VERSION

PathLike = str | os.PathLike[str]

MAX_ARCHIVE_BYTES = 8_000_000_000
LOCK_FILE = ".lock"

# A file being written is .NAME.HOST-PID-RANDOM.partial. Earlier releases left out HOST and PID.
_PARTIAL = re.compile(r"\..+\.((?P<host>[0-9a-f]{8})-(?P<pid>\d{1,7})-)?[0-9a-f]{8}\.partial")
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete and on disk.

    Of several writers at once, the last to finish wins, and the file is never a mixture.
    """
    try:
        with temporary_beside(Path(path)) as partial:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


@contextlib.contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """A free name for a file or a folder, which is removed at the end or, after a kill, later."""
    _remove_abandoned_files(path.absolute().parent)
    writer = f"{_host()}-{os.getpid()}-{uuid.uuid4().hex[:8]}"
    partial = path.with_name(f".{path.name[:40]}.{writer}.partial")
    try:
        yield partial
    finally:
        _remove(partial)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.unlink()


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


@functools.lru_cache  # Once is enough, and a sweep writes thousands of files to one folder.
def _remove_abandoned_files(folder: Path) -> None:
    """Removes what killed writers left. Whether another host's still lives, only age can tell."""
    import psutil  # Slow to import, and most envs never write.

    for partial in folder.glob(".*.partial"):
        if writer := _PARTIAL.fullmatch(partial.name):
            with contextlib.suppress(OSError):
                is_old = time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS
                is_local = writer["host"] == _host()
                if not psutil.pid_exists(int(writer["pid"])) if is_local else is_old:
                    _remove(partial)


def write_text(path: PathLike, text: str) -> None:
    """Writes `text` to `path` as UTF-8, whole or not at all."""
    with replacing(path) as file:
        file.write(text.encode())


@contextlib.contextmanager
def exclusive(folder: Path, activity: str) -> Iterator[None]:
    """Keeps other processes out of `folder`. `activity`, such as "training", is for the message.

    The system drops the lock when its process dies, even if killed. But on a file system without
    `flock` the lock is the file itself, and another host cannot tell that its owner has died.
    """
    import filelock  # Slow to import, and most envs never write.

    path = folder / LOCK_FILE
    try:
        lock = filelock.FileLock(path, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(
            f"another process is {activity} in {folder}; if you are sure that none is, on any "
            f"host, delete the lock file {path}"
        ) from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    with lock:
        yield


def check_format(header: Any, kind: str, newest: int, path: PathLike) -> None:
    """Refuses a header that is not of a `kind` in a version that this package reads."""
    if not isinstance(header, Mapping) or header.get("format") != f"herding-{kind}":
        raise FormatError(f"{path} is not a herding {kind}")
    version = header.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise FormatError(f"{path} is damaged: its format version is {version!r:.20}")
    if version > newest:
        raise FormatError(
            f"{path} is a {kind} of format version {version}, newer than the {newest} that this "
            "herding reads; upgrade herding-gym"
        )


def format_header(kind: str, version: int) -> dict[str, Any]:
    """The two keys by which `check_format` knows a file."""
    return {"format": f"herding-{kind}", "format_version": version}


def save_json(path: PathLike, kind: str, content: Mapping[str, Any]) -> None:
    """Writes `content` under the format's name and version."""
    text = json.dumps({**format_header(kind, FORMAT_VERSION), **content}, indent=2)
    write_text(path, text + "\n")


def load_json(path: Path, kind: str) -> dict[str, Any]:
    """What `save_json` wrote."""
    with reading(path):
        content = json.loads(path.read_bytes())
    check_format(content, kind, FORMAT_VERSION, path)
    return dict(content)


def save_archive(
    path: PathLike,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
    *,
    compress: bool = True,
) -> None:
    """Writes an .npz of `arrays`, with `header` and the format's name and version as JSON."""
    text = json.dumps({**format_header(kind, version), **header})
    with replacing(path) as file:
        save = np.savez_compressed if compress else np.savez
        save(file, allow_pickle=False, header=np.array(text), **arrays)


def load_archive(path: PathLike, kind: str, newest: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and arrays that `save_archive` wrote."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            size = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
            if size > MAX_ARCHIVE_BYTES:
                raise FormatError(f"{path} unpacks to over {MAX_ARCHIVE_BYTES:,} bytes, the limit")
            header = json.loads(str(archive["header"])) if "header" in archive else None
            check_format(header, kind, newest, path)
            arrays = {name: archive[name] for name in archive if name != "header"}
    except FormatError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise FormatError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE as error:
        raise FormatError(f"{path} is damaged, or not a herding {kind}: {error}") from None
    return dict(header or {}), arrays


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Reports a missing or ill-formed part of a file's content as damage to that file."""
    try:
        yield
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"{path} is damaged: it has no {error}") from None
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise FormatError(f"{path} cannot be used: {error}") from None


_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError, MemoryError)
