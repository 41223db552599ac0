"""Single sheep that pictures pick out: those that differ, and those that a dog is fetching."""

import numpy as np

from herding_env.arrays import Flags, Integers, as_complex
from herding_env.config import Config
from herding_env.state import State
from herding_env.tasks.gather import Gather

# The palette's first five hues. Its sixth is too like that of the sheep.
DOG_COLOURS = 5
NO_DOG = -1


def is_odd(config: Config, sheep: Integers) -> Flags:
    """Which of these sheep are among a share of the flock that has parameters of its own."""
    return sheep < config.variation.count(config.flock.size) * (config.variation.share < 1)


def odd_label(config: Config) -> str:
    """How those sheep differ, for a picture's key: "wariness 0.1"."""
    return ", ".join(
        f"{name} {low:g}" + f" to {high:g}" * (high > low)
        for name, (low, high) in config.variation.ranges().items()
    )


def shows_fetching(config: Config) -> bool:
    """Whether dogs fetch sheep one by one. Then each has a colour, and lends it to its sheep."""
    return isinstance(config.task, Gather)


def fetchers(config: Config, state: State, sheep: Integers) -> Integers:
    """For each of these sheep, the nearest dog that pushes it towards the goal, or `NO_DOG`.

    `state` may have leading axes. A sheep in the goal has been fetched.
    """
    target = as_complex(state.target)[..., None]
    places = as_complex(state.sheep_positions[..., sheep, :]) - target
    dogs = as_complex(state.dog_positions) - target
    found = np.full(places.shape, NO_DOG)
    nearest = config.dogs.repulsion_range * (abs(places) > config.task.target_radius)
    for dog in range(config.dogs.count):
        gaps = dogs[..., dog, None] - places
        is_nearer = (abs(gaps) < nearest) & ((gaps * places.conj()).real > 0)
        found[is_nearer], nearest[is_nearer] = dog, abs(gaps[is_nearer])
    return found
