"""A trajectory as a LAMMPS text dump, which OVITO and LAMMPS's `read_dump` open."""

import numpy as np

from herding_env.recording.storage import PathLike, replacing
from herding_env.recording.trajectory import Trajectory

SHEEP_TYPE, DOG_TYPE = 1, 2
_MARGIN = 10.0


def write_dump(trajectory: Trajectory, path: PathLike) -> None:
    """One frame per state. Sheep have type 1 and the ids 1 to N; dogs have type 2 and follow."""
    config, states = trajectory.config, trajectory.states
    types = np.repeat([SHEEP_TYPE, DOG_TYPE], [config.flock.size, config.dogs.count])
    ids = np.arange(1, len(types) + 1)
    box = _box(trajectory)
    with replacing(path) as file:
        for frame, time in enumerate(states.time):
            state = states[frame]
            positions = np.concatenate([state.sheep_positions, state.dog_positions])
            velocities = np.concatenate([state.sheep_velocities, state.dog_velocities])
            header = (
                f"ITEM: TIME\n{time:.15g}\n"
                f"ITEM: TIMESTEP\n{round(time / config.engine.timestep)}\n"
                f"ITEM: NUMBER OF ATOMS\n{len(ids)}\n"
                f"{box}\n"
                "ITEM: ATOMS id type x y z vx vy vz"
            )
            rows = np.column_stack([ids, types, positions, velocities])
            np.savetxt(file, rows, "%d %d %.17g %.17g 0 %.17g %.17g 0", header=header, comments="")


def _box(trajectory: Trajectory) -> str:
    """One box for all frames, so that a viewer's camera stays still."""
    if torus := trajectory.config.terrain.torus:
        edges, low, high = "pp pp pp", [-torus / 2] * 2, [torus / 2] * 2
    else:
        states = trajectory.states
        points = np.concatenate([states.sheep_positions, states.dog_positions], axis=1)
        edges = "ff ff pp"
        low, high = points.min(axis=(0, 1)) - _MARGIN, points.max(axis=(0, 1)) + _MARGIN
    sides = [f"{start:.17g} {end:.17g}" for start, end in zip(low, high, strict=True)]
    return "\n".join([f"ITEM: BOX BOUNDS {edges}", *sides, "-0.5 0.5"])
