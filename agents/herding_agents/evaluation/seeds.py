"""Which seeds draw which starts. The three kinds lie in ranges that never meet."""

from herding_env import InputError

SUITE_VERSION = 1
MAX_EPISODES = 100_000
MAX_SEED = 2**32 - 1

_RANGE = 10**15


def training_seed(seed: int) -> int:
    """The first env's seed in a training run. The other envs count up from it."""
    return seed * MAX_EPISODES


def validation_seeds(episodes: int) -> list[int]:
    """For choosing checkpoints and tuning settings."""
    return _block(1, episodes)


def benchmark_seeds(episodes: int) -> list[int]:
    """The suite. A shorter benchmark runs the first starts of a longer one."""
    return _block(1 + SUITE_VERSION, episodes)


def _block(block: int, episodes: int) -> list[int]:
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, got {episodes}")
    return [block * _RANGE + episode for episode in range(episodes)]
