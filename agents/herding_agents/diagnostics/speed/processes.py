"""The parts of `herding speed` that need a new process: its start, its memory, and training."""

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from herding_agents.diagnostics.speed.timing import (
    Case,
    Effort,
    Table,
    microseconds,
    ratio,
    take_turns,
)
from herding_env import InputError, SimulationError
from herding_env.cores import core_count


@contextlib.contextmanager
def probe(checkout: Path | None = None, cores: int = 0) -> Iterator[Callable[..., Any]]:
    """Yields `ask(name, *arguments)`, which calls that function of probe.py in a new process.

    Args:
        checkout: The folder to import herding from, if not the same as here.
        cores: How many the process may use, if not all.
    """
    with contextlib.ExitStack() as undo:
        variables = os.environ | {"TMPDIR": undo.enter_context(tempfile.TemporaryDirectory())}
        if checkout:
            _register(checkout, scratch := Path(variables["TMPDIR"]))
            folders = checkout, checkout / "agents", scratch
            variables["PYTHONPATH"] = os.pathsep.join(map(str, folders))
        command = [sys.executable, "-P", str(Path(__file__).with_name("probe.py")), str(cores)]
        pipes: Any = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        # In a group of its own it misses Ctrl-C, and is ended from here.
        process: Any = subprocess.Popen(command, env=variables, text=True, process_group=0, **pipes)
        undo.callback(undo.enter_context(process).kill)

        def ask(*request: object) -> Any:
            print(json.dumps(request), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise SimulationError(f"a new process failed to measure '{request[0]}'")
            return json.loads(answer)

        if checkout and not Path(ask("location")).is_relative_to(checkout):
            raise InputError(f"Python does not import herding_env from {checkout}")
        yield ask


def _register(checkout: Path, folder: Path) -> None:
    """A run records its own version, so a checkout must seem installed under the name it has."""
    if (file := checkout / "pyproject.toml").exists():
        name = tomllib.loads(file.read_text("utf-8"))["project"]["name"]
        (record := folder / f"{name.replace('-', '_')}-0.dist-info").mkdir()
        (record / "METADATA").write_text(f"Name: {name}\nVersion: 0\n")


def footprint(case: Case) -> tuple[float, float]:
    """The seconds from launching Python to the end of the first step, and the resident MB then."""
    started = time.perf_counter()
    with probe() as ask:
        resident = ask("first_step", case.envs, case.config)
        return time.perf_counter() - started, resident / 1e6


def start(effort: Effort) -> Table:
    cases, rows = [Case("1 env"), Case("4,096 envs", envs=4096)], []
    footprint(cases[0])  # Fills the cache of compiled kernels.
    footprints = take_turns([functools.partial(footprint, case) for case in cases], effort.rounds)
    for case, samples in zip(cases, footprints, strict=True):
        seconds, megabytes = map(statistics.median, zip(*samples, strict=True))
        rows.append({"Case": case.name, "Seconds to the first step": f"{seconds:.2f}"})
        rows[-1]["MB"] = f"{megabytes:.0f}"
    return "A new process", rows


def memory(effort: Effort) -> Table:
    rows = []
    for name, request in {
        "A recording of 50,000 steps; its arrays": ("recording", 50_000),
        "A GIF of 10 s; its file": ("gif", 10),
        "A GIF of 100 s; its file": ("gif", 100),
    }.items():
        with probe() as ask:
            peak, result = (f"{size / 1e6:.1f}" for size in ask(*request))
        rows.append({"Case": name, "MB added at the peak": peak, "MB of the result": result})
    return "Memory, 30 sheep", rows


def training(effort: Effort) -> Table:
    """One run for each row and checkout, since a run is long enough to be its own average."""
    rows = []
    # Where a process cannot be held to some cores, as on macOS, it has them all.
    for cores in sorted({1, min(2, core_count())}) if hasattr(os, "sched_setaffinity") else [0]:
        with probe(None, cores) as ask:
            steps, seconds = ask("train", effort.training_steps)
        row = {"Cores": str(cores or "all"), "Steps": f"{steps:,}", "Seconds": f"{seconds:.1f}"}
        row["Steps a second"] = f"{(speed := steps / seconds):,.0f}"
        if effort.against:
            with probe(effort.against, cores) as ask:
                steps, seconds = ask("train", effort.training_steps)
            row["Steps a second there"] = f"{steps / seconds:,.0f}"
            row["× as fast"] = f"{speed * seconds / steps:.2f}"
        rows.append(row)
    return "The default training run, with its evaluations", rows


def checkouts(effort: Effort) -> Table:
    if not effort.against:
        raise InputError("the part 'checkouts' needs --against FOLDER")
    rows = []
    with probe() as ask_here, probe(effort.against) as ask_there:
        for name, envs in [("1 env", 1), ("256 envs", 256)]:
            request = "step", envs, effort.seconds
            samplers = [functools.partial(ask, *request) for ask in (ask_here, ask_there)]
            here, there = (samples[1:] for samples in take_turns(samplers, effort.rounds + 1))
            row = {"Case": name, "µs a step": microseconds(here)}
            row |= {"µs a step there": microseconds(there), "× the cost there": ratio(here, there)}
            rows.append(row)
    return f"The default env, beside the checkout '{effort.against.name}'", rows


PARTS = start, memory, training, checkouts
