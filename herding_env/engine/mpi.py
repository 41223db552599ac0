"""MPI for LAMMPS, started as a job of one rank that listens nowhere and leaves nothing behind."""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from types import ModuleType

# By default MPICH's transports listen on every network interface. One rank needs none of them.
_ONE_RANK = {"UCX_TLS": "self", "FI_TCP_IFACE": "lo", "FI_SOCKETS_IFACE": "lo"}
_LAUNCHER_PREFIXES = ("PMI_", "PMIX_")
_LIBRARIES = ("libmpi.so.12", "libmpi.12.dylib")


@contextlib.contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    """For a while, sets those of the variables that the user has not, and hides a launcher's.

    Under srun or mpiexec, MPI would abort on trying to join a job that does not expect it.
    """
    names = [name for name in os.environ if name.startswith(_LAUNCHER_PREFIXES)]
    hidden = {name: os.environ.pop(name) for name in names}
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        os.environ.update(hidden)
        for name in added:
            del os.environ[name]


def _wheels_library() -> dict[str, str]:
    """mpi4py looks only in the active environment, which may be layered over the one with MPICH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("mpich") or ():
            if file.name in _LIBRARIES and Path(file.locate()).exists():
                return {"MPI4PY_LIBMPI": str(file.locate())}
    return {}


def _unlink_shared_memory() -> None:
    """Only finalising would remove MPICH's shared memory. No other rank needs its name."""
    with contextlib.suppress(OSError):
        for name in set(re.findall(rb"/dev/shm/mpich_\w+", Path("/proc/self/maps").read_bytes())):
            Path(name.decode()).unlink(missing_ok=True)


@functools.cache
def start_mpi() -> ModuleType | None:
    """`mpi4py.MPI`. Importing it loads the MPI library, which LAMMPS's wheel does not find alone.

    A program that has imported it already keeps its own job. None means that there is no such
    library, which a serial build of LAMMPS does not need.
    """
    if "mpi4py.MPI" in sys.modules:
        return sys.modules["mpi4py.MPI"]
    try:
        with _environment(_wheels_library() | _ONE_RANK):
            import mpi4py

            mpi4py.rc.finalize = False  # An env may be closed after the exit handlers have run.
            from mpi4py import MPI
    except (ImportError, OSError, RuntimeError):
        return None
    _unlink_shared_memory()
    return MPI
