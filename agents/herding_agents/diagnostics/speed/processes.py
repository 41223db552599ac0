"""What needs a process of its own: start-up, memory, training, and other checkouts."""

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from herding_agents.diagnostics.speed.stepping import Case
from herding_agents.diagnostics.speed.timing import Effort, Table, microseconds, ratio, take_turns
from herding_env import InputError, SimulationError
from herding_env.engine.sizing import core_count


class Footprint(NamedTuple):
    seconds: float
    """From launching Python to the end of the first step."""
    megabytes: float
    """Resident memory at that point."""


@contextlib.contextmanager
def probe(checkout: Path | None = None, cores: int = 0) -> Iterator[Callable[..., Any]]:
    """Yields `ask(name, *arguments)`, which calls that function of probe.py in a new process.

    Args:
        checkout: The folder to import herding from, if not the same as here.
        cores: How many the process may use, if not all.
    """
    variables = dict(os.environ)
    if checkout:
        variables["PYTHONPATH"] = os.pathsep.join([str(checkout), str(checkout / "agents")])
    command = [sys.executable, "-P", str(Path(__file__).with_name("probe.py")), str(cores)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables, text=True) as process:

        def ask(*request: object) -> Any:
            assert process.stdin is not None
            assert process.stdout is not None
            print(json.dumps(request), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise SimulationError(f"a new process failed to measure '{request[0]}'")
            return json.loads(answer)

        if checkout and not Path(ask("location")).is_relative_to(checkout):
            raise InputError(f"Python does not import herding_env from {checkout}")
        yield ask


def footprint(case: Case) -> Footprint:
    started = time.perf_counter()
    with probe() as ask:
        resident = ask("first_step", case.envs, case.config)
        return Footprint(time.perf_counter() - started, resident / 1e6)


def start(effort: Effort) -> Table:
    cases = [Case("1 env"), Case("4,096 envs", envs=4096)]
    footprint(cases[0])  # Fills the cache of compiled kernels.
    samples = take_turns([functools.partial(footprint, case) for case in cases], effort.rounds)
    rows = []
    for case, own in zip(cases, samples, strict=True):
        seconds, megabytes = map(statistics.median, zip(*own, strict=True))
        rows.append([case.name, f"{seconds:.2f}", f"{megabytes:.0f}"])
    return Table("A new process", ["Case", "Seconds to the first step", "MB"], rows)


def memory(effort: Effort) -> Table:
    rows = []
    for name, request in {
        "A recording of 50,000 steps; its arrays": ("recording", 50_000),
        "A GIF of 10 s; its file": ("gif", 10),
        "A GIF of 100 s; its file": ("gif", 100),
    }.items():
        with probe() as ask:
            rows.append([name, *(f"{size / 1e6:.1f}" for size in ask(*request))])
    return Table("Memory, 30 sheep", ["Case", "MB added at the peak", "MB of the result"], rows)


def checkouts(effort: Effort) -> Table:
    if not effort.against:
        raise InputError("the part 'checkouts' needs --against FOLDER")
    rows = []
    with probe() as here, probe(effort.against) as there:
        for name, envs in [("1 env", 1), ("256 envs", 256)]:
            samplers = [
                functools.partial(ask, "step", envs, effort.seconds) for ask in (here, there)
            ]
            own, other = (samples[1:] for samples in take_turns(samplers, effort.rounds + 1))
            rows.append([name, microseconds(own), microseconds(other), ratio(own, other)])
    columns = ["Case", "µs a step", "µs a step there", "× the cost there"]
    return Table(f"The default env, beside the checkout '{effort.against.name}'", columns, rows)


def training(effort: Effort) -> Table:
    """One run for each row and checkout, since a run is long enough to be its own average."""

    def run(checkout: Path | None, cores: int) -> tuple[int, float]:
        with probe(checkout, cores) as ask:
            steps, seconds = ask("train", effort.training_steps)
        return steps, seconds

    # Where a process cannot be held to some cores, as on macOS, it has them all.
    counts = sorted({1, min(2, core_count())}) if hasattr(os, "sched_setaffinity") else [0]
    rows = []
    for cores in counts:
        steps, seconds = run(None, cores)
        rows.append(
            [str(cores or "all"), f"{steps:,}", f"{seconds:.1f}", f"{steps / seconds:,.0f}"]
        )
        if effort.against:
            other_steps, other_seconds = run(effort.against, cores)
            other = other_steps / other_seconds
            rows[-1] += [f"{other:,.0f}", f"{steps / seconds / other:.2f}"]
    columns = ["Cores", "Steps", "Seconds", "Steps a second"]
    columns += ["Steps a second there", "× as fast"] if effort.against else []
    return Table("The default training run, with its evaluations", columns, rows)
