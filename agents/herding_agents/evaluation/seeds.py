"""Which seeds draw which starts. The kinds lie in ranges that never meet."""

import numbers

from herding_env import InputError

STARTS_VERSION = 1
"""Of the benchmark's starts. Its files give that as `suite_version`."""
MAX_EPISODES = 100_000
MAX_SEED = 2**32 - 1

_RANGE = 10**15
_FRESH_BLOCK = 1000


def training_seed(seed: int) -> int:
    """The first env's seed in a training run. The other envs count up from it."""
    return seed * MAX_EPISODES


def validation_seeds(episodes: int) -> list[int]:
    """For choosing checkpoints and tuning settings."""
    return _block(1, episodes)


def benchmark_seeds(episodes: int) -> list[int]:
    """A shorter benchmark runs the first starts of a longer one."""
    return _block(1 + STARTS_VERSION, episodes)


def fresh_seeds(seed: int, episodes: int) -> list[int]:
    """Other starts than all of the above, for each `seed`."""
    if (
        isinstance(seed, bool)
        or not isinstance(seed, numbers.Integral)
        or not 0 <= seed <= MAX_SEED
    ):
        raise InputError(f"a seed must be a whole number from 0 to {MAX_SEED:,}, got {seed!r}")
    return [training_seed(int(seed)) + one for one in _block(_FRESH_BLOCK, episodes)]


def _block(block: int, episodes: int) -> list[int]:
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, got {episodes}")
    return [block * _RANGE + episode for episode in range(episodes)]
