"""Where the discs go that the sheep start in."""

import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.starts.start import polar
from herding_env.terrain.routes import wall_gaps

CANDIDATES = 32


def first_clear(candidates: Floats, radius: float, walls: Floats | None) -> Floats:
    """The first centre whose disc no wall cuts, or else the one with the most room."""
    if walls is None:
        return np.asarray(candidates[0])
    return np.asarray(candidates[np.minimum(wall_gaps(candidates, walls), radius).argmax()])


def group_centres(
    config: Config,
    random: np.random.Generator,
    first: Floats,
    target: Floats,
    radius: float,
    walls: Floats | None,
) -> Floats:
    """Each is `start.group_distance` from an earlier one, and nearer than that to none.

    None is nearer the target than the first is, unless `start.flock_distance` allows it.
    """
    start, centres = config.start, first[None]
    usual = 2 * radius + max(config.scale.length, 1.1 * config.group_gap)
    least, most = start.group_distance or (usual, 1.5 * usual)
    inner = min(math.dist(first, target), start.flock_distance[0])
    while len(centres) < start.groups:
        distances, angles = random.uniform((least, 0), (most, 2 * math.pi), (CANDIDATES, 2)).T
        places = random.choice(centres, CANDIDATES) + polar(distances, angles)
        is_apart = np.linalg.norm(places[:, None] - centres, axis=2).min(axis=1) >= least - 1e-9
        if len(allowed := places[is_apart & (np.linalg.norm(places - target, axis=1) >= inner)]):
            centres = np.vstack([centres, first_clear(allowed, radius, walls)])
    return centres
