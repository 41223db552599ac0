"""A batch of independent envs in live LAMMPS, stepped in chunks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.config import Config
from herding_env.config.schema.variation import TRAITS, Variation
from herding_env.cores import core_count
from herding_env.engine.extra_commands import checked_commands
from herding_env.engine.flock_arrays import RUNNING, STARTING, STOPPED, FlockArrays
from herding_env.engine.instance import Instance
from herding_env.engine.robots import HEADING, SPEED, TURN_RATE
from herding_env.engine.sizing import check_size, instance_count, longest_run
from herding_env.errors import InputError, NotReadyError, SimulationError
from herding_env.kernels.jit import check_compiler


def _advance_parts(
    parts: Iterable[tuple[slice, Instance]], accelerations: Floats, steps: int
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
    """The animals of `count` envs, which share coordinates but never meet.

    With compiled forces they share one LAMMPS instance, or a few for each of several threads.
    LAMMPS's own pair styles cannot keep envs apart, so with native forces each has its own.
    Nothing opens before `place`.

    `positions` and `velocities` are (count, sheep + dogs, dimensions), sheep first. They are
    read-only and change in place, as are the `headings` of robot dogs, (count, dogs).

    Args:
        config: Its sections `flock`, `dogs`, `terrain` and `engine` are the physics.
        count: The number of envs.
        extra_commands: Further LAMMPS commands for each instance, after the engine's own.
    """

    def __init__(self, config: Config, count: int = 1, extra_commands: Sequence[str] = ()) -> None:
        check_compiler()
        check_size(config, count)
        self.config = config
        is_shared = count > 1 and config.engine.forces != "native"
        self.extra_commands = checked_commands(extra_commands, is_shared=is_shared)
        self._arrays = FlockArrays.allocate(config, count)
        self._fresh_record = self._arrays.records[:1].copy()
        self._fresh_record["status"] = STARTING
        self.positions = self._arrays.positions.view()
        self.velocities = self._arrays.velocities.view()
        self.records = self._arrays.records.view()
        self.headings = self._arrays.robots[..., HEADING]
        for view in (self.positions, self.velocities, self.records, self.headings):
            view.flags.writeable = False
        asked = config.engine.threads
        self._threads = min(core_count() if asked == "all" else asked, count)
        parts = instance_count(config, count, self._threads)
        rows = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
        self._parts = [
            (part, Instance(config, self._arrays.rows(part), self.extra_commands)) for part in rows
        ]
        self._longest_run = longest_run(config, count)
        # By process, since a fork inherits a pool without its threads.
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self._all_running = False
        self.closed = False

    def place(
        self,
        envs: Integers | Sequence[int],
        positions: Floats,
        velocities: Floats | float = 0.0,
        seeds: Integers | Sequence[int] | int = 0,
        parameters: Mapping[tuple[str, str], Floats] | None = None,
        walls: Sequence[Floats | None] = (),
        variations: Sequence[Variation] = (),
    ) -> None:
        """Starts some envs afresh, without touching the others.

        Args:
            envs: The numbers of those envs.
            positions: (envs, sheep + dogs, dimensions).
            velocities: Likewise.
            seeds: Of each one's noise.
            parameters: For each (section, key), each one's value in place of the config's.
            walls: Each one's, (pieces, 5), or None for the config's fixed walls.
            variations: Each one's, in place of the config's.
        """
        if self.closed:  # Stable-Baselines3's checker resets an env that it has closed.
            self.closed, self._arrays.records["status"] = False, STOPPED
        arrays, envs = self._arrays, np.asarray(envs)
        arrays.positions[envs] = positions
        arrays.velocities[envs] = velocities
        arrays.actions[envs] = arrays.memory[envs] = 0
        # As bytes, which NumPy copies far sooner than it does a record's many fields.
        whole = f"V{arrays.records.itemsize}"
        arrays.records.view(whole)[envs] = self._fresh_record.view(whole)
        arrays.records["seed"][envs] = seeds
        for (section, key), values in (parameters or {}).items():
            arrays.records[section][key][envs] = values
        for row, env in enumerate(envs if arrays.traits.size else ()):
            arrays.draw_traits(env, variations[row] if variations else self.config.variation)
        for row, pieces in enumerate(walls):
            if pieces is not None:
                arrays.put_walls(envs[row], pieces)
        self._load(envs)

    def face(self, envs: Integers | Sequence[int], headings: Floats) -> None:
        """Turns the robot dogs of these envs on the spot, to `headings`, (envs, dogs)."""
        self._arrays.robots[envs, :, HEADING] = headings

    def steer(self, speeds: Floats, turn_rates: Floats) -> None:
        """Sets what robot dogs hold from now on, (count, dogs) each. No force moves them."""
        self._arrays.robots[..., SPEED], self._arrays.robots[..., TURN_RATE] = speeds, turn_rates

    def advance(self, accelerations: Floats, steps: int) -> None:
        """Runs `steps` timesteps with the dogs' actions held at `accelerations`.

        Those are (count, dogs, dimensions). For a model without inertia they are velocities.
        """
        if not self._all_running:
            self.check_running()
        run = self._run if steps <= self._longest_run else self._run_in_pieces
        if failures := run(accelerations, steps):
            self._all_running = False
            envs = self.stopped().tolist()
            which = f" (envs {envs!s:.80})" if len(self.records) > 1 else ""
            raise type(failures[0])(f"{failures[0]}{which}", envs)

    def lead_dogs(self, destinations: Floats) -> None:
        """Runs one timestep in which the dogs go straight to `destinations`, whatever they feel.

        Those are (count, dogs, dimensions). The sheep see each dog with the velocity of that move.
        """
        if not self._all_running:
            self.check_running()
        moves = destinations - self.positions[:, self.config.flock.size :]
        if torus := self.config.terrain.torus:
            moves -= torus * np.rint(moves / torus)
        self._arrays.actions[:] = 0
        for rows, instance in self._parts:
            instance.set_dogs_moving(moves[rows] / self.config.engine.timestep)
        self.advance(self._arrays.actions, 1)

    def traits(self) -> dict[str, Floats]:
        """What `variation` drew, by name, as (envs, sheep that differ)."""
        ranges = self.config.variation.ranges()
        return {name: self._arrays.traits[:, TRAITS.index(name)].copy() for name in ranges}

    def report(self) -> Mapping[str, Floats]:
        """What the flock model reports of its memory, by name, as (envs,)."""
        return self.config.flock.report(self._arrays.memory.copy())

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
        if any(live.shape != saved.shape or live.dtype != saved.dtype for live, saved in pairs):
            raise InputError("the snapshot is of other flocks, or of another number of them")
        for live, saved in pairs:
            live[:] = saved
        self._load(np.flatnonzero(self.records["status"] == RUNNING))

    def stopped(self) -> Integers:
        """The envs that were never placed, or have failed since."""
        return np.flatnonzero(self.records["status"] != RUNNING)

    def check_started(self) -> None:
        """Passes if any env has a state to read."""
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
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown()
        for _, instance in self._parts:
            instance.close()

    def _run(self, accelerations: Floats, steps: int) -> list[SimulationError]:
        if self._threads == 1:
            return _advance_parts(self._parts, accelerations, steps)
        work = iter(self._parts), accelerations, steps
        if (process := os.getpid()) not in self._pools:
            self._pools = {process: ThreadPoolExecutor(self._threads - 1)}
        others = [
            self._pools[process].submit(_advance_parts, *work) for _ in range(1, self._threads)
        ]
        try:
            failures = _advance_parts(*work)
        finally:
            wait(others)
        return failures + [failure for other in others for failure in other.result()]

    def _run_in_pieces(self, accelerations: Floats, steps: int) -> list[SimulationError]:
        failures = []
        try:
            for done in range(0, steps, self._longest_run):
                failures += self._run(accelerations, min(steps - done, self._longest_run))
        except BaseException:  # Such as Ctrl-C. Going on from mid-step would falsify the clock.
            self._all_running, self._arrays.records["status"] = False, STOPPED
            raise
        return failures

    def _check_open(self) -> None:
        if self.closed:
            raise NotReadyError("the env is closed; reset it or make a new one")

    def _load(self, envs: Integers) -> None:
        self._all_running = False
        chosen = np.zeros(len(self.records), bool)
        chosen[envs] = True
        try:
            for rows, instance in self._parts:
                if len(members := chosen[rows].nonzero()[0]):
                    instance.load(members)
        except SimulationError as error:
            self._arrays.records["status"][self.stopped()] = STOPPED
            raise SimulationError(str(error), self.stopped().tolist()) from None
