"""One live LAMMPS instance, holding some of a batch's envs."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from herding_env.arrays import Floats, Integers
from herding_env.config import Config
from herding_env.engine import chunk, commands, library, robots
from herding_env.engine.atoms import Atoms
from herding_env.engine.callback import force_callback, new_context
from herding_env.engine.flock_arrays import RUNNING, STARTING, STOPPED, FlockArrays
from herding_env.errors import DivergenceError, SimulationError
from herding_env.flocks.pair_table import LIFT

_ADDRESS = ctypes.c_void_p
_CALLBACK = ctypes.CFUNCTYPE(None, _ADDRESS, ctypes.c_int64, ctypes.c_int, *[_ADDRESS] * 3)
_OFF_THE_CLOCK = "the extra LAMMPS commands must not halt a run or change its timestep"


class Instance:
    """LAMMPS holds the state. `arrays` mirrors it between runs, and is how changes go in."""

    def __init__(self, config: Config, arrays: FlockArrays, extra_commands: Sequence[str]) -> None:
        self._config = config
        self._arrays = arrays
        self._extra_commands = extra_commands
        self._is_native = config.engine.forces == "native"
        self._moves_dogs = config.flock.moves_dogs
        self._new_actions = np.zeros_like(arrays.actions)
        self._axes = slice(config.dimensions)
        self._has_robots = bool(arrays.robots.size)
        self._context = new_context(config, arrays)
        # `fix viscous` has one friction for each atom type, and the callback adds each one's rest.
        counts = config.flock.size, config.dogs.count
        frictions = np.repeat([config.flock.friction, config.dogs.friction], counts)
        self._shared_frictions = frictions * config.flock.has_inertia
        self._extra_frictions = np.zeros(arrays.positions.shape[:2])
        self._lammps: Any = None
        self._close: Callable[[], object] = lambda: None

    def close(self) -> None:
        self._close()
        self._lammps = None

    def load(self, envs: Integers) -> None:
        """Puts those rows of `arrays` into LAMMPS, and finds the forces in envs that start."""
        if is_new := self._lammps is None:
            self._open()
        masses, status = self._put(envs), self._arrays.records["status"]
        starts = status[envs] == STARTING
        starting = envs[starts]
        # Only LAMMPS knows the forces of its own commands, and it must set up before its first run.
        needs_lammps = self._is_native or bool(self._extra_commands)
        if needs_lammps and (is_new or len(starting)):
            forces = self._set_up()[starting]
        else:
            if is_new:
                self._set_up(with_kernel=False)
            forces = self._call_kernel()[starting]
            forces -= self._shared_frictions[:, None] * self._atoms.v[starting]
        if self._context["extra_frictions"][0]:
            forces -= self._extra_frictions[starting, :, None] * self._atoms.v[starting]
        # Unlike a timestep, a start sees full-step velocities, so its drag needs no correction.
        self._atoms.f[starting] = forces * masses[starts, :, None]
        self._arrays.positions[starting] = self._atoms.x[starting, :, self._axes]
        status[starting] = RUNNING

    def advance(self, actions: Floats, steps: int) -> None:
        if self._lammps is None:  # It failed in an earlier piece of this chunk.
            return
        if self._moves_dogs:
            self._restart_changed(actions)
        if self._is_native:
            self._set_variables(actions[0])
        if self._has_robots:
            self._set_robots_off(steps)
        else:
            self._new_actions[...] = actions
        if (outcome := self._chunk_of(steps)()) == chunk.DONE:
            return
        if outcome == chunk.FAILED:
            raise self._abandon(f"LAMMPS failed during a run: {library.last_error(self._lammps)}")
        if outcome == chunk.OFF_THE_CLOCK:
            raise self._abandon(_OFF_THE_CLOCK)
        self._stop_diverged()

    def set_dogs_moving(self, velocities: Floats) -> None:
        """A timestep's move is made with the stored velocity and force, so these decide it."""
        dogs = slice(None), slice(self._config.flock.size, None), self._axes
        self._atoms.v[dogs] = velocities
        self._atoms.f[dogs] = 0 if self._config.flock.has_inertia else velocities

    def accelerations(self) -> Floats:
        return np.asarray(self._atoms.f[..., self._axes] / self._atoms.mass[..., None])

    def mirror_forces(self) -> None:
        """Only a snapshot needs the forces, so a step does not copy them."""
        if self._lammps is not None:
            self._arrays.forces[:] = self._atoms.f[..., self._axes]

    def _put(self, envs: Integers) -> Floats:
        """Copies those rows of the mirror in, and returns their animals' masses in LAMMPS.

        The model's masses are all 1. But `fix viscous` takes its drag from the half-step velocity,
        which is first order. A mass of 1 + friction·timestep/2 turns that into exactly the drag at
        the full step, so the scheme is second order at no cost.
        """
        atoms, arrays = self._atoms, self._arrays
        atoms.x[envs, :, self._axes] = arrays.positions[envs]
        atoms.v[envs, :, self._axes] = arrays.velocities[envs]
        atoms.f[envs, :, self._axes] = arrays.forces[envs]
        frictions = arrays.frictions(envs) * self._config.flock.has_inertia
        self._extra_frictions[envs] = extra = frictions - self._shared_frictions
        if extra.any():
            self._context["extra_frictions"] = self._extra_frictions.ctypes.data
        masses = atoms.mass[envs] = 1 + frictions * (self._config.engine.timestep / 2)
        return masses

    def _set_robots_off(self, steps: int) -> None:
        atoms, has_inertia = self._atoms, self._config.flock.has_inertia
        robots.set_off(self._arrays.robots, atoms.dt[0], has_inertia, atoms.v, atoms.f)
        self._context["last_step"] = atoms.ntimestep[0] + steps

    def _restart_changed(self, actions: Floats) -> None:
        """A kernel that moves the dogs may do anything with an action, so it must run again."""
        arrays, status = self._arrays, self._arrays.records["status"]
        changed = np.flatnonzero((actions != arrays.actions).any(axis=(1, 2)) & (status == RUNNING))
        if len(changed):
            arrays.actions[:], status[changed] = actions, STARTING
            self.load(changed)

    def _set_up(self, with_kernel: bool = True) -> Floats:
        """The forces that a setup finds. Those that LAMMPS has stored stay as they were."""
        stored = self._atoms.f.copy()
        if self._is_native:
            self._set_variables(self._arrays.actions[0])
        self._context["is_setup"], self._context["env_count"] = True, len(stored) * with_kernel
        self._command("run 0 pre yes post no")
        self._context["is_setup"], self._context["env_count"] = False, len(stored)
        self._view_atoms()
        found, self._atoms.f[:] = self._atoms.f.copy(), stored
        return found

    def _call_kernel(self) -> Floats:
        """Writes the kernel's forces in the envs that start, and costs nothing for the others."""
        if not self._is_native:
            self._context["is_setup"] = True
            self._callback(*self._callback_arguments)
            self._context["is_setup"] = False
        return self._atoms.f

    def _set_variables(self, actions: Floats) -> None:
        """Native forces read the dogs' actions from these."""
        for dog, (x, y) in enumerate(actions.tolist(), start=1):
            self._lammps.set_internal_variable(f"ax{dog}", x)
            self._lammps.set_internal_variable(f"ay{dog}", y)

    def _command(self, command: str) -> None:
        try:
            with library.isolated():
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
        diverged = np.flatnonzero(~(sizes < chunk.MAX_MAGNITUDE).all(axis=1))
        arrays.records["status"][diverged] = STOPPED
        for array in (arrays.positions, arrays.velocities, arrays.forces):
            array[diverged] = 0
        if not self._is_native:  # A planar env may have NaN in z, which the mirror does not hold.
            self._atoms.x[diverged] = self._atoms.v[diverged] = self._atoms.f[diverged] = 0
        self.load(diverged)
        raise DivergenceError(
            "the simulation diverged; try a smaller engine.timestep or weaker forces",
            diverged.tolist(),
        )

    def _open(self) -> None:
        config, records = self._config, self._arrays.records
        callback = None if self._is_native else force_callback(type(config.flock), records.dtype)
        self._lammps = library.open_lammps()
        self._close = weakref.finalize(self, library.close_lammps, self._lammps)
        try:
            self._create_animals()
            if callback:
                self._connect(callback.address)
            else:
                self._atoms.x[0, :, 2] = LIFT * np.arange(self._atoms.x.shape[1])
            for command in self._extra_commands:
                self._command(command)
            self._view_atoms()
        except BaseException:  # Such as Ctrl-C. The next reset must not find half an instance.
            self.close()
            raise

    def _create_animals(self) -> None:
        config = self._config
        for command in commands.box_commands(config.dimensions):
            self._command(command)
        self._command("fix masses all property/atom rmass")
        types = ([1] * config.flock.size + [2] * config.dogs.count) * len(self._arrays.records)
        with library.isolated():
            self._lammps.create_atoms(len(types), None, types, [0.0] * (3 * len(types)))
        with library.scratch_folder() as folder:
            if self._is_native:
                force_commands = commands.native_force_commands(config, folder)
            else:
                has_pairs = any("pair_style" in line for line in self._extra_commands)
                force_commands = commands.compiled_force_commands(has_pairs)
            for command in [*commands.motion_commands(config), *force_commands]:
                self._command(command)
        self._view_atoms()
        self._atoms.mass[:] = 1
        self._atoms.f[:] = 0  # LAMMPS leaves the forces of new atoms unset.

    def _connect(self, callback: int) -> None:
        self._callback = _CALLBACK(callback)
        # LAMMPS's Python method would wrap the callback in Python.
        connect = self._lammps.lib["lammps_set_fix_external_callback"]
        connect.argtypes = [_ADDRESS, ctypes.c_char_p, _ADDRESS, _ADDRESS]
        connect(self._lammps.lmp, b"kernel", callback, self._context.ctypes.data)

    def _view_atoms(self) -> None:
        arrays, timestep = self._arrays, float(self._config.engine.timestep)
        if self._lammps.extract_setting("nlocal") != arrays.positions[..., 0].size:
            raise self._abandon("the extra LAMMPS commands must not add or delete atoms")
        atoms = self._atoms = Atoms(self._lammps, *arrays.positions.shape[:2])
        if not atoms.is_in_order:
            raise self._abandon("the extra LAMMPS commands must not sort or renumber atoms")
        if atoms.dt[0] != timestep:
            raise self._abandon(_OFF_THE_CLOCK)
        self._context["velocities"] = atoms.v.ctypes.data
        self._context["total_forces"] = atoms.f.ctypes.data
        rows = [ctypes.pointer(_ADDRESS(array.ctypes.data)) for array in (atoms.x, atoms.f)]
        self._callback_arguments = self._context.ctypes.data, 0, 0, None, *rows
        self._chunk_of = chunk.bind(
            self._lammps.lmp.value, timestep, atoms, arrays, self._new_actions
        )
