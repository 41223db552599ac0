"""How ordered a flock is: its common heading, its spacing, its separate groups and its shape."""

import numpy as np

from herding_env.arrays import Flags, Floats, Integers
from herding_env.config import Config
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.neighbours import sort_into_bins, within
from herding_env.kernels.vectors import shortest
from herding_env.state import State


def measure_order(states: State, config: Config) -> dict[str, Floats]:
    """The order parameters for each of `states`, whose leading axes are kept.

    - `polarisation`: the length of the mean unit velocity. An animal at rest counts as 0.
    - `nearest_neighbour`: the mean distance to the nearest other animal, or 0 if there is none.
    - `groups`: how many parts of the flock lie more than the config's `group_gap` from all others.

    A flock in three dimensions also has the `height` of its centre, and the `thickness`, `width`
    and `length` of its largest group: the extents along that group's principal axes.
    """
    *leading, size, axes = states.sheep_positions.shape
    flocks = np.array(states.sheep_positions, np.float64, order="C").reshape(-1, size, axes)
    gap, torus = config.group_gap, config.terrain.torus
    counts, extents = [], []
    for flock in flocks:
        groups = _find_groups(flock, gap, torus)
        counts.append(np.count_nonzero(np.bincount(groups)))
        if axes == 3:
            birds = flock[_in_largest(groups)]
            extents.append(np.sort(np.ptp(birds @ principal_axes(birds), axis=0)))
    order = {
        "polarisation": polarisation(states.sheep_velocities),
        "nearest_neighbour": np.reshape([_spacing(flock, torus) for flock in flocks], leading),
        "groups": np.reshape(counts, leading),
    }
    if axes == 3:
        shape = np.transpose(extents).reshape(3, *leading)
        order |= dict(zip(["thickness", "width", "length"], shape, strict=True))
        order["height"] = states.sheep_positions[..., 2].mean(axis=-1)
    return order


def largest_group(positions: Floats, config: Config) -> Flags:
    """Which of these animals, (N, dimensions), are in the flock's largest group."""
    gap, torus = config.group_gap, config.terrain.torus
    return _in_largest(_find_groups(np.array(positions, np.float64, order="C"), gap, torus))


def principal_axes(positions: Floats) -> Floats:
    """Of (N, dimensions) points: unit vectors as columns, from the least spread to the greatest."""
    spokes = positions - positions.mean(axis=0)
    return np.linalg.eigh(spokes.T @ spokes).eigenvectors


def polarisation(velocities: Floats) -> Floats:
    """The length of the mean heading of `velocities`, (..., N, dimensions): 0 to 1."""
    speeds = np.linalg.norm(velocities, axis=-1, keepdims=True)
    headings = np.divide(velocities, speeds, out=np.zeros(velocities.shape), where=speeds > 0)
    return np.asarray(np.linalg.norm(headings.mean(axis=-2), axis=-1))


def _in_largest(groups: Integers) -> Flags:
    return np.asarray(groups == np.bincount(groups).argmax())


def _spacing(positions: Floats, torus: float) -> float:
    from scipy.spatial import KDTree  # Slow to import, and an env does not need it.

    if len(positions) == 1:
        return 0.0
    # The tree wants [0, torus). One remainder rounds a tiny negative number up to `torus` itself.
    points = positions % torus % torus if torus else positions
    distances, _ = KDTree(points, boxsize=torus or None).query(points, k=[2])
    return float(distances.mean())


@kernel
def _root(parents: Integers, animal: int) -> int:
    while parents[animal] != animal:
        parents[animal] = parents[parents[animal]]
        animal = parents[animal]
    return animal


@compiled
def _find_groups(positions: Floats, gap: float, torus: float) -> Integers:
    """For each animal, a number that only the others of its group share.

    By union–find, which unlike a list of all close pairs needs little memory in a dense flock.
    """
    bins = sort_into_bins(positions, gap, torus)
    parents, groups = np.arange(len(positions)), len(positions)
    for slot in range(len(positions)):
        first_root = _root(parents, slot)
        for other in within(bins, slot):
            root, squared = _root(parents, other["slot"]), other["squared"]
            if positions.shape[1] == 3:  # The search sees only x and y.
                rise = positions[bins.order[other["slot"]], 2] - positions[bins.order[slot], 2]
                squared += shortest(rise, torus) ** 2
            if root != first_root and squared <= gap * gap:
                parents[root] = first_root
                groups -= 1
        if groups == 1:
            break
    labels = np.empty(len(positions), np.int64)
    for slot in range(len(positions)):
        labels[bins.order[slot]] = _root(parents, slot)
    return labels
