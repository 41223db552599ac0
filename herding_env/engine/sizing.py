"""How large a batch may be, and how its work is divided among threads, instances and runs."""

import numpy as np

from herding_env.config import Config
from herding_env.errors import ConfigError

MAX_ENVS = 65_536
MAX_NATIVE_ENVS = 256
MAX_NATIVE_PAIRS = 250_000_000
MAX_ANIMALS = 5_000_000
MAX_MEMORY = 200_000_000
MAX_WALLS = 2_000_000
# About a second of the slowest model's work, in pairs of animals.
_PAIRS_IN_A_RUN = 100_000_000


def check_size(config: Config, count: int) -> None:
    limit = MAX_NATIVE_ENVS if config.engine.forces == "native" else MAX_ENVS
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 0 < count <= limit:
        raise ConfigError(
            f"the number of envs must be a whole number from 1 to {limit:,} with "
            f"{config.engine.forces} forces, got {count!r}"
        )
    if count * (config.flock.size + config.dogs.count) > MAX_ANIMALS:
        raise ConfigError(f"{count:,} such envs are over the limit of {MAX_ANIMALS:,} animals")
    if config.engine.forces == "native" and count * config.flock.size**2 > 2 * MAX_NATIVE_PAIRS:
        raise ConfigError(f"native forces would list over {MAX_NATIVE_PAIRS:,} pairs, the limit")
    if config.terrain.layout and count * config.terrain.max_pieces > MAX_WALLS:
        raise ConfigError(f"{count:,} such envs have over {MAX_WALLS:,} pieces of wall, the limit")
    if count * config.flock.memory_size() > MAX_MEMORY:
        raise ConfigError(f"{count:,} such envs remember over {MAX_MEMORY:,} numbers, the limit")


def instance_count(config: Config, count: int, threads: int) -> int:
    if config.engine.forces == "native":
        return count
    # Cores are seldom equally quick. With several instances each, a quick one takes more of them.
    return 1 if threads == 1 else threads * min(max(count // (64 * threads), 1), 8)


def longest_run(config: Config, count: int) -> int:
    """The most timesteps to give LAMMPS at once. Python sees Ctrl-C only between runs."""
    animals = config.flock.size + config.dogs.count
    pairs = count * animals * (animals + 40)  # Moving an animal costs about what 40 pairs do.
    return max(_PAIRS_IN_A_RUN // (10 * pairs if config.engine.forces == "native" else pairs), 1)
