"""A batch of independent flocks in live LAMMPS, stepped in chunks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.config import Config
from herding_env.engine.flock_arrays import RUNNING, STARTING, STOPPED, FlockArrays
from herding_env.engine.instance import Instance
from herding_env.errors import ConfigError, InputError, NotReadyError, SimulationError

MAX_FLOCKS = 65_536
MAX_NATIVE_FLOCKS = 256
MAX_NATIVE_PAIRS = 250_000_000
MAX_ANIMALS = 5_000_000
MAX_MEMORY = 200_000_000


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_count(config: Config, count: int) -> None:
    limit = MAX_NATIVE_FLOCKS if config.engine.forces == "native" else MAX_FLOCKS
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 0 < count <= limit:
        raise ConfigError(
            f"the number of envs must be a whole number from 1 to {limit:,} with "
            f"{config.engine.forces} forces, got {count!r}"
        )
    if count * (config.flock.size + config.dogs.count) > MAX_ANIMALS:
        raise ConfigError(f"{count:,} such envs are over the limit of {MAX_ANIMALS:,} animals")
    if config.engine.forces == "native" and count * config.flock.size**2 > 2 * MAX_NATIVE_PAIRS:
        raise ConfigError(f"native forces would list over {MAX_NATIVE_PAIRS:,} pairs, the limit")
    if count * config.flock.memory_size() > MAX_MEMORY:
        raise ConfigError(f"{count:,} such flocks remember over {MAX_MEMORY:,} numbers, the limit")


def _lines(commands: Sequence[str]) -> tuple[str, ...]:
    lines = commands.splitlines() if isinstance(commands, str) else commands
    if not isinstance(lines, Sequence) or not all(isinstance(line, str) for line in lines):
        raise ConfigError(f"lammps_commands must be a list of strings, got {commands!r:.60}")
    return tuple(lines)


def _instance_count(config: Config, count: int, threads: int) -> int:
    if config.engine.forces == "native":
        return count
    # Cores are seldom equally quick. With several instances each, a quick one takes more of them.
    return 1 if threads == 1 else threads * min(max(count // (64 * threads), 1), 8)


def _advance_parts(
    parts: Iterator[tuple[slice, Instance]], accelerations: Floats, steps: int
) -> list[SimulationError]:
    """Takes instances from the threads' common queue. A failure does not hold back the rest."""
    failures = []
    for rows, instance in parts:
        try:
            instance.advance(accelerations[rows], steps)
        except SimulationError as failure:
            failures.append(failure)
    return failures


class Engine:
    """`count` flocks that share coordinates but never meet.

    With compiled forces they share one LAMMPS instance, or a few for each of several threads.
    LAMMPS's own pair styles cannot keep flocks apart, so with native forces each has its own.
    Nothing opens before `place`.

    `positions` and `velocities` are (count, sheep + dogs, 2), sheep first. They are read-only and
    change in place.
    """

    def __init__(self, config: Config, count: int = 1, extra_commands: Sequence[str] = ()) -> None:
        _check_count(config, count)
        self.config = config
        self.extra_commands = _lines(extra_commands)
        self._arrays = FlockArrays.allocate(config, count)
        self.positions = self._arrays.positions.view()
        self.velocities = self._arrays.velocities.view()
        self.records = self._arrays.records.view()
        for view in (self.positions, self.velocities, self.records):
            view.flags.writeable = False
        asked = config.engine.threads
        threads = min(core_count() if asked == "all" else asked, count)
        parts = _instance_count(config, count, threads)
        rows = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
        self._parts = [
            (own, Instance(config, self._arrays.rows(own), self.extra_commands)) for own in rows
        ]
        self._threads, self._pool_owner = threads, os.getpid()
        self._pool = self._new_pool()
        self._all_running = False
        self.closed = False

    def place(
        self,
        flocks: Integers | Sequence[int],
        positions: Floats,
        velocities: Floats | float = 0.0,
        seeds: Integers | Sequence[int] | int = 0,
        parameters: Mapping[tuple[str, str], Floats] | None = None,
    ) -> None:
        """Starts the numbered flocks afresh, without touching the others.

        `seeds` are for their noise. `parameters` maps (section, key) to a value for each flock.
        """
        if self.closed:  # Stable-Baselines3's checker resets an env that it has closed.
            self.closed, self._arrays.records["status"] = False, STOPPED
            self._pool = self._new_pool()
        arrays, rows = self._arrays, np.asarray(flocks)
        arrays.positions[rows] = positions
        arrays.velocities[rows] = velocities
        arrays.actions[rows] = arrays.memory[rows] = arrays.records["step"][rows] = 0
        arrays.records["seed"][rows] = seeds
        for (section, key), values in (parameters or {}).items():
            arrays.records[section][key][rows] = values
        arrays.records["status"][rows] = STARTING
        self._load(rows)

    def advance(self, accelerations: Floats, steps: int) -> None:
        """Runs `steps` timesteps with the dogs' forces held at `accelerations`."""
        if not self._all_running:
            self.check_running()
        work = iter(self._parts), accelerations, steps
        if self._pool is None:
            failures = _advance_parts(*work)
        else:
            if self._pool_owner != os.getpid():  # A fork inherits the pool without its threads.
                self._pool, self._pool_owner = ThreadPoolExecutor(self._threads - 1), os.getpid()
            others = [self._pool.submit(_advance_parts, *work) for _ in range(1, self._threads)]
            try:
                failures = _advance_parts(*work)
            finally:
                wait(others)
            failures += [failure for other in others for failure in other.result()]
        if failures:
            self._all_running = False
            flocks = self.stopped().tolist()
            which = f" (flocks {flocks!s:.80})" if len(self.records) > 1 else ""
            raise type(failures[0])(f"{failures[0]}{which}", flocks)

    def accelerations(self) -> Floats:
        """Every animal's acceleration as LAMMPS has it now, friction and actions included."""
        self.check_running()
        return np.concatenate([instance.accelerations() for _, instance in self._parts])

    def snapshot(self) -> FlockArrays:
        self._check_open()
        for _, instance in self._parts:
            instance.mirror_forces()
        return self._arrays.copy()

    def restore(self, snapshot: FlockArrays) -> None:
        """Continues exactly from a snapshot of an engine with the same config and count."""
        self._check_open()
        pairs = list(zip(self._arrays, snapshot, strict=True))
        if any(own.shape != saved.shape or own.dtype != saved.dtype for own, saved in pairs):
            raise InputError("the snapshot is of other flocks, or of another number of them")
        for own, saved in pairs:
            own[:] = saved
        self._load(np.flatnonzero(self.records["status"] == RUNNING))

    def stopped(self) -> Integers:
        """The flocks that were never placed, or have failed since."""
        return np.flatnonzero(self.records["status"] != RUNNING)

    def check_started(self) -> None:
        """Passes if any flock has a state to read."""
        if len(self.stopped()) == len(self.records):
            raise NotReadyError("call reset() first")

    def check_running(self) -> None:
        self._check_open()
        if len(stopped := self.stopped()):
            which = f" for envs {stopped.tolist()!s:.80}" if len(self.records) > 1 else ""
            raise NotReadyError(f"call reset() first{which}")
        self._all_running = True

    def close(self) -> None:
        self.closed, self._all_running = True, False
        if self._pool:
            self._pool.shutdown()
        for _, instance in self._parts:
            instance.close()

    def _new_pool(self) -> ThreadPoolExecutor | None:
        return ThreadPoolExecutor(self._threads - 1) if self._threads > 1 else None

    def _check_open(self) -> None:
        if self.closed:
            raise NotReadyError("the env is closed; reset it or make a new one")

    def _load(self, flocks: Integers) -> None:
        self._all_running = False
        chosen = np.zeros(len(self.records), bool)
        chosen[flocks] = True
        try:
            for rows, instance in self._parts:
                if chosen[rows].any():
                    instance.load(chosen[rows])
        except SimulationError as error:
            self._arrays.records["status"][self.stopped()] = STOPPED
            raise SimulationError(str(error), self.stopped().tolist()) from None
