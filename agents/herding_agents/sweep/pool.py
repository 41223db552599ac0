"""Jobs in processes on this machine.

In `concurrent.futures` one dead process breaks the whole pool, with no word of which job it had,
and running jobs cannot be stopped. So each worker here has a pipe of its own. It is a new Python,
since a fork would inherit the threads of torch and MPI, and `multiprocessing`'s other ways of
starting one run the user's script again.
"""

import collections
import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from herding_agents.sweep.jobs import Failure, Job, JobResult, run_job

_ATTEMPTS = 2
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_WORKER = (
    f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as pool; pool.work(sys.argv[1])"
)


def run_in_pool(
    jobs: Sequence[Job], workers: int, more: Callable[[], Sequence[Job]] = tuple
) -> Generator[tuple[Job, JobResult], None, None]:
    """Yields jobs as they end, and then asks for `more`. Closing it ends the workers at once."""
    waiting = collections.deque((job, 1) for job in jobs)
    running: dict[Any, tuple[Job, int]] = {}
    idle: list[Connection] = []
    with contextlib.ExitStack() as undo:
        scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="herding-sweep-"))
        while waiting or running:
            while waiting and len(running) < workers:
                pipe: Any = idle.pop() if idle else _start_worker(scratch, undo)
                running[pipe] = waiting.popleft()
                with contextlib.suppress(OSError):  # A dead worker shows when its pipe is read.
                    pipe.send(running[pipe][0])
            for pipe in wait(running):
                job, attempt = running.pop(pipe)
                try:
                    result = pipe.recv()
                    idle.append(pipe)
                except (EOFError, OSError):
                    pipe.close()
                    if attempt < _ATTEMPTS:
                        waiting.append((job, attempt + 1))
                        continue
                    result = Failure("its process died twice, perhaps for lack of memory")
                yield job, result
                waiting.extend((job, 1) for job in more())


def _start_worker(scratch: str, undo: contextlib.ExitStack) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    with theirs, _ignoring_ctrl_c():
        process = subprocess.Popen(
            [sys.executable, "-c", _WORKER, str(theirs.fileno()), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            env={**_ONE_THREAD, **os.environ, "TMPDIR": scratch},
        )
    undo.callback(ours.close)
    undo.enter_context(process)
    undo.callback(process.kill)
    return ours


@contextlib.contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A process started meanwhile ignores it from its first import on, and leaves it to us."""
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            undo.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def work(descriptor: str) -> None:
    """What a worker does: runs the jobs that come through the pipe with this file descriptor."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    pipe = Connection(int(descriptor))
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send(run_job(pipe.recv()))


def _exit_with_parent() -> None:
    os.read(0, 1)  # The parent writes nothing, so this returns when it has gone.
    os._exit(1)
