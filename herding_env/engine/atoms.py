"""Views of the memory in which one LAMMPS instance keeps its animals and its clock."""

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Floats, Integers
from herding_env.config import Config
from herding_env.config.variation import TRAITS
from herding_env.engine.flock_arrays import FlockArrays
from herding_env.engine.traits import traits_of

if TYPE_CHECKING:
    from lammps import lammps as Lammps


def _view_global(lammps: "Lammps", name: bytes, kind: Any) -> NDArray[Any]:
    """LAMMPS's Python method would give a copy."""
    find = lammps.lib["lammps_extract_global"]
    find.argtypes, find.restype = [ctypes.c_void_p, ctypes.c_char_p], ctypes.POINTER(kind)
    return np.ctypeslib.as_array(find(lammps.lmp, name), (1,))


class Atoms:
    """`x`, `v` and `f` are (envs, animals, 3), and `mass` is (envs, animals).

    They are valid until the next setup, which may move LAMMPS's arrays.
    """

    def __init__(self, lammps: "Lammps", config: Config, arrays: FlockArrays) -> None:
        envs, animals, self._dimensions = arrays.positions.shape

        def view(name: str, *tail: int) -> Floats:
            rows: Floats = lammps.numpy.extract_atom(name)[: envs * animals]
            return rows.reshape(envs, animals, *tail)

        self.x, self.v, self.f, self.mass = view("x", 3), view("v", 3), view("f", 3), view("rmass")
        self.ntimestep = _view_global(lammps, b"ntimestep", ctypes.c_int64)
        self.dt = _view_global(lammps, b"dt", ctypes.c_double)
        self.is_in_order = bool((np.diff(view("id").ravel()) == 1).all())
        self._config, self._arrays = config, arrays
        is_dog = np.arange(animals) >= config.flock.size
        friction = np.where(is_dog, config.dogs.friction, config.flock.friction)
        self._shared_friction = friction * config.flock.has_inertia

    def put(self, envs: Integers) -> Floats:
        """Copies those rows of the mirror in, and returns each of their animals' drag factor.

        The model's masses are all 1, but those in LAMMPS are a product of two factors.
        `fix viscous` has one friction for each atom type, and scaling an env's masses and forces
        gives it another. The fix also takes its drag from the half-step velocity, which is first
        order. A mass larger by the drag factor, 1 + friction·timestep/2, turns that into exactly
        the drag at the full step, so the scheme is second order at no cost.
        """
        arrays, axes, size = self._arrays, slice(self._dimensions), self._config.flock.size
        self.x[envs, :, axes] = arrays.positions[envs]
        self.v[envs, :, axes] = arrays.velocities[envs]
        self.f[envs, :, axes] = arrays.forces[envs]
        own: Floats = np.zeros((len(envs), self.mass.shape[1]))
        if self._config.flock.has_inertia:
            own[:, :size] = arrays.records["flock"]["friction"][envs, None]
            if self._config.variation.friction:
                frictions = traits_of(self._config, arrays)[envs, TRAITS.index("friction")]
                own[:, : frictions.shape[1]] = frictions
            own[:, size:] = arrays.records["dogs"]["friction"][envs, None]
        drag_factors = 1 + own * (self._config.engine.timestep / 2)
        scales = np.divide(self._shared_friction, own, out=np.ones(own.shape), where=own > 0)
        self.mass[envs] = scales * drag_factors
        return drag_factors

    def friction_forces(self, envs: Integers) -> Floats:
        """What `fix viscous` would add to those envs' forces."""
        return np.asarray(-self._shared_friction[:, None] * self.v[envs])
