"""The walls that every episode of a config has."""

import numpy as np

from herding_env.arrays import Floats
from herding_env.config.config import Config


def fixed_walls(config: Config, count: int) -> Floats:
    """`State.walls` for `count` envs, with the config's fixed walls and room for a layout's."""
    fixed = config.terrain.walls()
    walls = np.zeros((count, config.terrain.max_pieces, 5))
    walls[:, : len(fixed)] = fixed
    return walls
