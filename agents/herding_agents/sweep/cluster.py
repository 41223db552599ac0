"""Jobs on a Dask scheduler, whose workers share no disk with this process."""

import itertools
import re
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from herding_agents.sweep.jobs import Failure, Job, JobResult, run_job
from herding_env import HerdingError, InputError

# Enough to fill a large cluster, without the scheduler holding a copy of a policy for every job.
_IN_FLIGHT = 1000
_CONNECT_SECONDS = 10
_ADDRESS = re.compile(r"\S+:\d+")


class ClusterError(HerdingError, RuntimeError):
    """The scheduler cannot be reached, or was lost. Finished jobs are kept."""


def run_on_cluster(
    jobs: Sequence[Job], address: str
) -> Generator[tuple[Job, JobResult], None, None]:
    """Yields jobs as they end. The scheduler gives a dead worker's jobs to the others."""
    with _connect(address) as client:
        from distributed import as_completed

        waiting, running, finishing = iter(jobs), {}, as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job in itertools.islice(waiting, count):
                future = client.submit(run_job, job, pure=False)
                running[future] = job
                finishing.add(future)

        submit(_IN_FLIGHT)
        for future in finishing:
            try:
                result = future.result()
            except (CancelledError, OSError) as error:
                raise ClusterError(f"lost the scheduler at {address}: {error}") from None
            except Exception as error:  # It killed every worker that tried it, or none can load it.
                result = Failure(f"{type(error).__name__}: {error}")
            future.release()
            yield running.pop(future), result
            submit(1)


def _connect(address: str) -> Any:
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"a scheduler's address is written tcp://HOST:PORT, got '{address}'")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'herding-gym[dask]'") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"cannot use the address '{address}': {error}") from None
    except (OSError, RuntimeError) as error:
        raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}") from None
