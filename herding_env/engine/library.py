"""Opening, calling and closing LAMMPS, so that it and the rest of the process do not meet."""

import contextlib
import ctypes
import functools
import os
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from herding_env.engine.mpi import start_mpi
from herding_env.errors import SimulationError

if TYPE_CHECKING:
    from lammps import lammps as Lammps

# Each instance takes a communicator, and MPICH has 2,046 to give.
MAX_INSTANCES = 2000

_OPEN_FILES = Path("/proc/self/fd")
_QUIET = ("-screen", "none", "-log", "none", "-nocite")

# Every global symbol of the process, found as LAMMPS finds them. So its OpenMP may be torch's.
_symbols = ctypes.CDLL(None)
_symbols.newlocale.restype = _symbols.uselocale.restype = ctypes.c_void_p
_symbols.uselocale.argtypes = [ctypes.c_void_p]

_open_instances: set[int] = set()
# Reentrant, since the garbage collector may close an instance while another is being opened.
_opening = threading.RLock()
os.register_at_fork(
    before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_opening.release
)


@functools.cache
def c_locale() -> int:
    """The address of the C locale, for `uselocale`. LAMMPS cannot read 0.5 under a comma locale."""
    return int(_symbols.newlocale(0, b"C", None))


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Gives the calling thread the C locale and one OpenMP thread, for calls into LAMMPS.

    A setup enters a parallel region, and once that has started a team, a forked child hangs in it.
    """
    with contextlib.ExitStack() as undo:
        undo.callback(_symbols.uselocale, _symbols.uselocale(c_locale()))
        if hasattr(_symbols, "omp_set_num_threads"):
            undo.callback(_symbols.omp_set_num_threads, _symbols.omp_get_max_threads())
            _symbols.omp_set_num_threads(1)
        yield


def open_lammps() -> "Lammps":
    """A new instance with a communicator of its own, so that several can run at once."""
    opened: Future[Lammps] = Future()
    # LAMMPS loads OpenMP and sets its thread count, which torch shares, but only for this thread.
    opener = threading.Thread(target=_open_into, args=(opened,))
    with _opening:
        start_mpi()
    opener.start()
    opener.join()
    return opened.result()


def _open_into(opened: "Future[Lammps]") -> None:
    try:
        with _opening, isolated():
            opened.set_result(_construct())
    except SimulationError as error:
        opened.set_exception(error)
    except Exception as error:
        hint = "" if start_mpi() else " without an MPI library; try `pip install mpich mpi4py`"
        opened.set_exception(SimulationError(f"LAMMPS could not be started{hint} ({error})"))


def _construct() -> "Lammps":
    import lammps

    if len(_open_instances) >= MAX_INSTANCES:
        raise SimulationError(
            f"this process has {MAX_INSTANCES:,} LAMMPS instances open, the limit; close some "
            "envs, or use one vector env with compiled forces, whose envs share an instance"
        )
    # LAMMPS refuses any communicator if it has no MPI, and a stand-in if it has, before it starts.
    communicator = mpi.COMM_SELF.Dup() if (mpi := start_mpi()) else object()
    try:
        instance = lammps.lammps(cmdargs=list(_QUIET), comm=communicator)
    except Exception as error:  # Its type depends on the version.
        if "not compiled with real MPI" not in str(error):
            raise
        instance = lammps.lammps(cmdargs=list(_QUIET))
    instance.communicator = communicator
    _open_instances.add(id(instance))
    return instance


def last_error(instance: "Lammps") -> str:
    message = ctypes.create_string_buffer(1024)
    instance.lib.lammps_get_last_error_message(instance.lmp, message, len(message))
    return message.value.decode(errors="replace").strip()


def close_lammps(instance: "Lammps") -> None:
    with _opening:
        _open_instances.discard(id(instance))
        instance.close()
        if (mpi := start_mpi()) and not mpi.Is_finalized():
            instance.communicator.Free()


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, under a name that LAMMPS can read.

    Its parser garbles every character beyond ASCII, even in quotes. Where the system has names
    for open files, the folder goes by one of those.
    """
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as undo:
        if not _OPEN_FILES.is_dir():
            yield Path(folder)
            return
        descriptor = os.open(folder, os.O_RDONLY)
        undo.callback(os.close, descriptor)
        yield _OPEN_FILES / str(descriptor)
