"""A tracker's error: estimating it, adding it to simulations, and smoothing it from dogs."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.signal import butter, filtfilt

from herding_agents.tracks.drives import Drive
from herding_env.arrays import Floats, as_complex

# The error that may be left in a dog's velocity, as a share of its mean speed.
_SHAKE = 0.1


def tracking_error(drives: Sequence[Drive]) -> float:
    """The standard deviation of the error in a coordinate, if it is new at each frame.

    A third difference of positions is nearly free of motion, and has 20 times that variance.
    """
    jerks = np.concatenate([np.diff(drive.sheep, 3, axis=0).ravel() for drive in drives])
    # By the median, which a few wild positions leave alone. That of |a standard normal| is 0.6745.
    return float(np.median(abs(jerks)) / 0.6745 / 20**0.5) if len(jerks) else 0.0


def as_tracked(positions: Floats, error: float, seed: int = 0) -> Floats:
    """Simulated positions with a tracker's `error`, which `seed` fixes."""
    return positions + np.random.default_rng(seed).normal(0, error, positions.shape)


def shake(track: Floats) -> float:
    """`tracking_error` of one track, which is 0 if it bends smoothly, however sharply.

    Errors give neighbouring second differences a covariance of −4 times their variance, and
    motion gives them a positive one.
    """
    bends = np.diff(track, 2, axis=0)
    products = bends[1:] * bends[:-1]
    return float(np.sqrt(max(-products.mean(), 0) / 4)) if len(products) > 10 else 0.0


def smoothed(dogs: Floats, error: float, lag: int) -> Floats:
    """The dogs' tracks, smoothed as far as `error` calls for. Speeds span `lag` frames.

    An error of 0.1 m at 10 frames a second is one of 1.4 m/s, which sheep would take for lunges.
    """
    if not error or len(dogs) <= lag:
        return dogs
    step = abs(as_complex(dogs[lag:] - dogs[:-lag])).mean() / lag
    # Below a share w of the highest frequency, noise gives a step the variance π²·w³·error²/3.
    share = (3 * (_SHAKE * step / (np.pi * max(error, 1e-12))) ** 2) ** (1 / 3)
    if share >= 1:
        return dogs
    return np.asarray(filtfilt(*butter(2, max(share, 0.02)), dogs, axis=0, padlen=len(dogs) - 1))


def with_steady_dogs(drive: Drive, lag: int) -> Drive:
    return dataclasses.replace(drive, dogs=smoothed(drive.dogs, tracking_error([drive]), lag))
