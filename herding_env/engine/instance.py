"""One live LAMMPS instance, holding some of a batch's flocks."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from herding_env.arrays import Flags, Floats
from herding_env.config import Config
from herding_env.engine import chunk, commands
from herding_env.engine.callback import WIRING, force_callback
from herding_env.engine.flock_arrays import RUNNING, STARTING, STOPPED, FlockArrays
from herding_env.engine.library import (
    close_lammps,
    isolated,
    last_error,
    open_lammps,
    scratch_folder,
)
from herding_env.errors import DivergenceError, SimulationError
from herding_env.flocks.pair_table import LIFT


class Instance:
    """LAMMPS holds the state. `arrays` mirrors it between runs, and is how changes go in."""

    def __init__(self, config: Config, arrays: FlockArrays, extra_commands: Sequence[str]) -> None:
        self._config = config
        self._arrays = arrays
        self._extra_commands = extra_commands
        self._is_native = config.engine.forces == "native"
        self._walls = config.terrain.walls()
        self._wiring = np.zeros(1, WIRING)
        self._lammps: Any = None
        self._close: Callable[[], object] = lambda: None

    def close(self) -> None:
        self._close()
        self._lammps = None

    def load(self, flocks: Flags) -> None:
        """Puts those rows of `arrays` into LAMMPS, and finds the forces on flocks that start."""
        if is_new := self._lammps is None:
            self._open()
        arrays = self._arrays
        self._x[flocks, :, :2] = arrays.positions[flocks]
        self._v[flocks, :, :2] = arrays.velocities[flocks]
        self._f[flocks, :, :2] = arrays.forces[flocks]
        inertia, drag_factors = self._masses(flocks)
        self._mass[flocks] = inertia * drag_factors
        starting = arrays.records["status"] == STARTING
        if is_new or starting.any():  # Every later run may then skip its setup.
            self._set_up(starting, drag_factors[starting[flocks]])

    def advance(self, actions: Floats, steps: int) -> None:
        arrays = self._arrays
        if self._config.flock.moves_dogs:
            changed = (actions != arrays.actions).any(axis=(1, 2))
            if changed.any():
                arrays.actions[:] = actions
                arrays.records["status"][changed] = STARTING
                self.load(changed)
        if self._is_native:
            self._set_variables(actions[0])
        command = chunk.run_command(steps)
        outcome = chunk.run_chunk(self._lammps.lmp.value, command, actions, *self._chunk_arrays)
        if outcome == chunk.FAILED:
            raise self._abandon(f"LAMMPS failed during a run: {last_error(self._lammps)}")
        if outcome == chunk.DIVERGED:
            self._stop_diverged()

    def accelerations(self) -> Floats:
        return np.asarray(self._f[..., :2] / self._mass[..., None])

    def mirror_forces(self) -> None:
        """Only a snapshot needs the forces, so a step does not copy them."""
        if self._lammps is not None:
            self._arrays.forces[:] = self._f[..., :2]

    def _masses(self, flocks: Flags) -> tuple[Floats, Floats]:
        """Two factors of each animal's mass in LAMMPS, although the model's masses are all 1.

        `fix viscous` has one friction per atom type. Scaling a flock's mass and forces by the first
        factor gives it another. The fix also takes its drag from the half-step velocity, which is
        first order. A mass larger by 1 + friction·timestep/2 turns that into exactly the drag at
        the full step, so the scheme is second order at no cost.
        """
        config, records = self._config, self._arrays.records[flocks]
        own = np.column_stack([records["flock"]["friction"], records["dogs"]["friction"]])
        shared = [config.flock.friction, config.dogs.friction]
        inertia = np.divide(shared, own, out=np.ones_like(own), where=own > 0)
        drag_factors = 1 + own * config.engine.timestep / 2
        counts = [config.flock.size, config.dogs.count]
        return inertia.repeat(counts, axis=1), drag_factors.repeat(counts, axis=1)

    def _set_up(self, starting: Flags, drag_factors: Floats) -> None:
        """Has LAMMPS find the forces on starting flocks, and keeps those of the others."""
        stored = self._f.copy()
        if self._is_native:
            self._set_variables(self._arrays.actions[0])
        self._wiring["is_setup"] = True
        self._command("run 0 pre yes post no")
        self._wiring["is_setup"] = False
        self._view_atoms()
        # Unlike a timestep, a setup sees full-step velocities, so its drag needs no correction.
        stored[starting] = self._f[starting] * drag_factors[..., None]
        self._f[:] = stored
        self._arrays.positions[starting] = self._x[starting, :, :2]
        self._arrays.records["status"][starting] = RUNNING

    def _set_variables(self, actions: Floats) -> None:
        """Native forces read the dogs' actions from these."""
        for dog, (x, y) in enumerate(actions.tolist(), start=1):
            self._lammps.set_internal_variable(f"ax{dog}", x)
            self._lammps.set_internal_variable(f"ay{dog}", y)

    def _command(self, command: str) -> None:
        try:
            with isolated():
                self._lammps.command(command)
        except Exception as error:  # LAMMPS raises nothing more specific.
            raise self._abandon(f"LAMMPS failed at '{command:.80}': {error}") from None

    def _abandon(self, reason: str) -> SimulationError:
        """After an error an instance's state is undefined. The next reset opens a new one."""
        self.close()
        self._arrays.records["status"] = STOPPED
        return SimulationError(reason, range(len(self._arrays.records)))

    def _stop_diverged(self) -> None:
        arrays = self._arrays
        sizes = np.maximum(abs(arrays.positions).sum(axis=2), abs(arrays.velocities).sum(axis=2))
        diverged = ~(sizes < chunk.BOUND).all(axis=1)
        arrays.records["status"][diverged] = STOPPED
        for array in (arrays.positions, arrays.velocities, arrays.forces):
            array[diverged] = 0
        self.load(diverged)
        raise DivergenceError(
            "the simulation diverged; try a smaller engine.timestep or weaker forces",
            np.flatnonzero(diverged).tolist(),
        )

    def _open(self) -> None:
        config, count = self._config, len(self._arrays.records)
        callback = None
        if not self._is_native:
            callback = force_callback(type(config.flock), self._arrays.records.dtype)
        self._lammps = open_lammps()
        self._close = weakref.finalize(self, close_lammps, self._lammps)
        for command in commands.box_commands():
            self._command(command)
        self._command("fix masses all property/atom rmass")
        types = ([1] * config.flock.size + [2] * config.dogs.count) * count
        self._lammps.create_atoms(len(types), None, types, [0.0] * (3 * len(types)))
        with scratch_folder() as folder:
            if callback:
                force_commands = commands.compiled_force_commands()
            else:
                force_commands = commands.native_force_commands(config, folder)
            for command in [*commands.motion_commands(config), *force_commands]:
                self._command(command)
        self._view_atoms()
        self._mass[:] = 1
        self._f[:] = 0  # LAMMPS leaves the forces of new atoms unset.
        if callback:
            self._connect(callback)
        else:
            self._x[0, :, 2] = LIFT * np.arange(len(types))
        for command in self._extra_commands:
            self._command(command)
        self._view_atoms()

    def _connect(self, callback: Any) -> None:
        config, arrays = self._config, self._arrays
        for name, value in {
            "flock_count": len(arrays.records),
            "sheep_count": config.flock.size,
            "dog_count": config.dogs.count,
            "memory_size": arrays.memory.shape[1],
            "wall_count": len(self._walls),
            "actions": arrays.actions.ctypes.data,
            "memory": arrays.memory.ctypes.data,
            "records": arrays.records.ctypes.data,
            "walls": self._walls.ctypes.data,
            "timestep": config.engine.timestep,
            "torus": config.terrain.torus,
            "sheep_friction": config.flock.friction,
            "dog_friction": config.dogs.friction,
        }.items():
            self._wiring[name] = value
        # LAMMPS's Python method would wrap the callback in Python.
        register = self._lammps.lib["lammps_set_fix_external_callback"]
        register.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p]
        register(self._lammps.lmp, b"kernel", callback.address, self._wiring.ctypes.data)

    def _view_atoms(self) -> None:
        """A setup may move LAMMPS's arrays."""
        flocks, animals, _ = self._arrays.positions.shape
        if self._lammps.extract_setting("nlocal") != flocks * animals:
            raise self._abandon("the extra LAMMPS commands must not add or delete atoms")
        self._x, self._v, self._f, self._mass = (
            self._lammps.numpy.extract_atom(name)[: flocks * animals].reshape(
                flocks, animals, *tail
            )
            for name, tail in [("x", [3]), ("v", [3]), ("f", [3]), ("rmass", [])]
        )
        self._wiring["velocities"] = self._v.ctypes.data
        mirror = self._arrays.actions, self._arrays.positions, self._arrays.velocities
        self._chunk_arrays = self._x, self._v, self._f, self._mass, *mirror
