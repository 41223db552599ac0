"""Views of the memory in which one LAMMPS instance keeps its animals and its clock."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Floats


def _view_global(lammps: Any, name: bytes, kind: Any) -> NDArray[Any]:
    """LAMMPS's Python method would give a copy."""
    find = lammps.lib["lammps_extract_global"]
    find.argtypes, find.restype = [ctypes.c_void_p, ctypes.c_char_p], ctypes.POINTER(kind)
    return np.ctypeslib.as_array(find(lammps.lmp, name), (1,))


class Atoms:
    """`x`, `v` and `f` are (envs, animals, 3), and `mass` is (envs, animals).

    They are valid until the next setup, which may move LAMMPS's arrays.
    """

    def __init__(self, lammps: Any, envs: int, animals: int) -> None:
        def view(name: str, *tail: int) -> Floats:
            rows: Floats = lammps.numpy.extract_atom(name)[: envs * animals]
            return rows.reshape(envs, animals, *tail)

        self.x, self.v, self.f, self.mass = view("x", 3), view("v", 3), view("f", 3), view("rmass")
        self.ntimestep = _view_global(lammps, b"ntimestep", ctypes.c_int64)
        self.dt = _view_global(lammps, b"dt", ctypes.c_double)
        self.is_in_order = bool((np.diff(view("id").ravel()) == 1).all())
