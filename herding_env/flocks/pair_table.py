"""A force between sheep as a LAMMPS `pair_style table`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from herding_env.arrays import Floats
from herding_env.kernels.herd import CORE_RADIUS

# LAMMPS stops at a distance below a table's first, which cannot be 0. So for native forces each
# animal stands this much higher than the one before it, and no two ever share a spot.
LIFT = 2e-6


def pair_table_commands(pull: Callable[[Floats], Floats], cutoff: float, path: Path) -> list[str]:
    """Writes the table for `pull(distance)`, positive for attraction, and returns its commands."""
    distances = np.concatenate(
        [np.linspace(LIFT / 2, CORE_RADIUS, 200)[:-1], np.geomspace(CORE_RADIUS, cutoff, 1500)]
    )
    outside_core = np.maximum(distances, CORE_RADIUS)
    forces = -pull(outside_core) * distances / outside_core
    work = np.cumsum(np.diff(distances) * (forces[1:] + forces[:-1]) / 2)
    energies = work[-1] - np.append(0, work)
    np.savetxt(
        path,
        np.column_stack([np.arange(1, len(distances) + 1), distances, energies, forces]),
        fmt="%d %.17g %.17g %.17g",
        header=f"# index, distance, energy, force\nSHEEP\nN {len(distances)}\n",
        comments="",
    )
    return [
        # A bitmap table is spaced in log r, so it is as good at short range as at long.
        "pair_style hybrid table bitmap 16",
        "pair_coeff * * none",
        # Triple quotes keep spaces, quotes, # and $ in the path from LAMMPS's parser.
        f'pair_coeff 1 1 table """{path}""" SHEEP',
    ]
