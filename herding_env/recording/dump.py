"""A trajectory as a LAMMPS text dump, which OVITO, MDAnalysis, ASE and `read_dump` open."""

import numpy as np

from herding_env.recording.storage import PathLike, replacing
from herding_env.recording.trajectory import Trajectory

SHEEP_TYPE, DOG_TYPE = 1, 2
# Between the animals and the box's sides, as a share of `scale.length`.
_MARGIN = 0.1


def write_dump(trajectory: Trajectory, path: PathLike) -> None:
    """Writes one frame for each state of `trajectory` to the file `path`.

    Sheep have type 1 and the ids 1 to N; dogs have type 2 and follow. A planar flock lies at z = 0.
    A frame's time is its TIMESTEP times `engine.timestep`: MDAnalysis cannot read `ITEM: TIME`.
    """
    config, states = trajectory.config, trajectory.states
    types = np.repeat([SHEEP_TYPE, DOG_TYPE], [config.flock.size, config.dogs.count])
    ids = np.arange(1, len(types) + 1)
    dimensions = states.sheep_positions.shape[-1]
    vector = ["%.17g"] * dimensions + ["0"] * (3 - dimensions)
    row_format, box = " ".join(["%d %d", *vector, *vector]), _box(trajectory)
    with replacing(path) as file:
        for frame, time in enumerate(states.time):
            state = states[frame]
            positions = np.concatenate([state.sheep_positions, state.dog_positions])
            velocities = np.concatenate([state.sheep_velocities, state.dog_velocities])
            header = (
                f"ITEM: TIMESTEP\n{round(time / config.engine.timestep)}\n"
                f"ITEM: NUMBER OF ATOMS\n{len(ids)}\n"
                f"{box}\n"
                "ITEM: ATOMS id type x y z vx vy vz"
            )
            rows = np.column_stack([ids, types, positions, velocities])
            np.savetxt(file, rows, row_format, header=header, comments="")


def bounds_of(trajectory: Trajectory) -> list[tuple[float, float]]:
    """Each axis's ends, of one box for all frames. So a viewer's camera stays still."""
    config, states = trajectory.config, trajectory.states
    points = np.concatenate([states.sheep_positions, states.dog_positions], axis=1)
    if torus := config.terrain.torus:
        return [(-torus / 2, torus / 2)] * points.shape[-1]
    margin = _MARGIN * config.scale.length
    lows, highs = points.min(axis=(0, 1)) - margin, points.max(axis=(0, 1)) + margin
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _box(trajectory: Trajectory) -> str:
    edges = "pp" if trajectory.config.terrain.torus else "ff"
    axes = [(edges, low, high) for low, high in bounds_of(trajectory)]
    axes += [("pp", -0.5, 0.5)] * (3 - len(axes))
    title = " ".join(["ITEM: BOX BOUNDS", *(kind for kind, _, _ in axes)])
    return "\n".join([title, *(f"{low:.17g} {high:.17g}" for _, low, high in axes)])
