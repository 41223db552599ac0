"""Running jobs in processes on this machine, or on a Dask cluster whose disks are its own."""

import collections
import contextlib
import os
import re
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from typing import Any

from herding_agents.sweep.running.jobs import Failure, Job, JobResult, run_job
from herding_env import HerdingError, InputError
from herding_env.cores import core_count

MAX_WORKERS = 256

# Enough to fill a large cluster, without the scheduler holding a copy of a policy for every job.
_IN_FLIGHT = 1000
_CONNECT_SECONDS = 10
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

Submit = Callable[[Job], Future[JobResult]]


class ClusterError(HerdingError, RuntimeError):
    """The scheduler cannot be reached, or was lost. Finished jobs are kept."""


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("a scheduler has its own workers; give either workers or a scheduler")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, got {workers}")
    if scheduler is not None and not re.fullmatch(r"\S+:\d+", scheduler):
        raise InputError(f"a scheduler's address is written tcp://HOST:PORT, got '{scheduler}'")


def run_jobs(
    take_due: Callable[[], Iterable[Job]], workers: int | None, scheduler: str | None
) -> Generator[tuple[Job, JobResult], None, None]:
    """Yields jobs as they end, and asks for new ones after each. Closing it stops the workers."""
    waiting, retried = collections.deque(take_due()), set()
    if not waiting:
        return
    running: dict[Future[JobResult], Job] = {}
    room = _IN_FLIGHT if scheduler else workers or core_count()
    with _cluster(scheduler) if scheduler else _processes() as submit:
        while waiting or running:
            while waiting and len(running) < room:
                running[submit(waiting[0])] = waiting[0]
                waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    result = future.result()
                except BrokenExecutor:
                    if job not in retried:
                        retried.add(job)
                        waiting.append(job)
                        continue
                    result = Failure("its process died twice, perhaps for lack of memory")
                except (CancelledError, OSError) as error:
                    raise ClusterError(f"lost the scheduler at {scheduler}: {error}") from None
                except Exception as error:  # It killed each of Dask's workers, or none can load it.
                    result = Failure(f"{type(error).__name__}: {error}")
                yield job, result
                waiting += take_due()


@contextlib.contextmanager
def _processes() -> Iterator[Submit]:
    """Loky's, which neither fork the threads of torch and MPI nor run the user's script again.

    A dead process fails every job of its executor, so each process has an executor to itself.
    """
    from loky import ProcessPoolExecutor

    def submit(job: Job) -> Future[JobResult]:
        idle = (pool for pool, last in latest.items() if last.done() and not last.exception())
        if not (pool := next(idle, None)):
            pool = ProcessPoolExecutor(1, initializer=_end_with, initargs=[os.getpid()], env=env)
            undo.callback(pool.shutdown, kill_workers=True)
        # A process that starts now inherits the mask, and so leaves Ctrl-C to us.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            latest[pool] = pool.submit(run_job, job)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return latest[pool]

    latest: dict[Any, Future[JobResult]] = {}
    with contextlib.ExitStack() as undo, warnings.catch_warnings():
        # Loky renews a process that has grown, as one does when it first loads torch.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        env = {name: os.environ.get(name, "1") for name in _THREAD_COUNTS}
        env["TMPDIR"] = undo.enter_context(tempfile.TemporaryDirectory(prefix="herding-sweep-"))
        yield submit


def _end_with(parent: int) -> None:
    """Ends this worker if its parent is killed, which loky does not do."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Submit]:
    """The scheduler gives a dead worker's jobs to the others."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'herding-gym[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"cannot use the address '{address}': {error}") from None
    except (OSError, RuntimeError) as error:
        raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        executor = client.get_executor(pure=False)
        yield lambda job: executor.submit(run_job, job)
