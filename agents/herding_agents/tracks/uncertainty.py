"""How well the tracks determine each fitted value."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.parameters import Parameter
from herding_agents.tracks.search import MOST_SHEEP, search
from herding_agents.tracks.tracking_error import as_tracked, tracking_error, with_steady_dogs
from herding_agents.tracks.windows import Timing, cut_windows
from herding_env import Config

# A value is determined if it is known to within this share of itself.
TOLERANCE = 0.15
# How far from the answer the trial of the method starts. A value that stays there fails.
_DISPLACEMENT = 1.5


class Estimate(NamedTuple):
    """A fitted value, and three measures of its error, each as a share of it."""

    value: float
    spread: float
    """Half its 95 % interval, by the jackknife, from the fits that each left some drives out."""
    bias: float
    """By how much the same fit misses it, in tracks that were simulated with it."""
    shift: float
    """How it changes if the fit looks only a fifth as far ahead. A dog that follows its sheep gives
    their future away, and the farther a fit looks, the more it can lean on that."""
    is_at_limit: bool
    """The search would have gone further, had the bounds allowed."""

    @property
    def error(self) -> float:
        """The spread, and the larger of the bias and the shift."""
        return self.spread + max(abs(self.bias), abs(self.shift))

    @property
    def is_determined(self) -> bool:
        """Whether `error` is within 15 %."""
        return self.error <= TOLERANCE and not self.is_at_limit

    @property
    def verdict(self) -> str:
        """For a table or a comment."""
        return f"±{100 * self.error:.0f} %" if self.is_determined else "not determined"


def estimates(
    parameters: Sequence[Parameter],
    values: Mapping[str, float],
    folds: Sequence[Mapping[str, float]],
    recovered: Mapping[str, float],
    nearer: Mapping[str, float],
) -> dict[str, Estimate]:
    """From the fit to all drives, those that each left some out, `recover` and `look_nearer`."""
    found, count = {}, len(folds)
    for key, start, least, most in parameters:
        error = np.log([fold[key] / start for fold in folds]).std() * (count - 1) ** 0.5
        spread = float(np.expm1(min(student.ppf(0.975, count - 1) * error, 10)))
        is_inside = 1.05 * least < values[key] / start < most / 1.05
        bias, shift = (other[key] / values[key] - 1 for other in (recovered, nearer))
        found[key] = Estimate(values[key], spread, bias, shift, not is_inside)
    return found


def recover(
    config: Config,
    parameters: Sequence[Parameter],
    values: Mapping[str, float],
    drives: Sequence[Drive],
    timing: Timing,
    progress: Callable[[float], object],
) -> dict[str, float]:
    """Tries the method where the answer is known: fits tracks that were simulated with `values`.

    They have the real dogs' tracks and the real tracking error. Each is one window long, after a
    stride in which the flock forgets its start.
    """
    longer = dataclasses.replace(timing, length=timing.stride + timing.lag + timing.length)
    simulated, error = [], tracking_error(drives)
    for windows in cut_windows(drives, longer, MOST_SHEEP):
        with contextlib.closing(windows.flocks(config, noisy=True, hindsight=True)) as flocks:
            # Other random numbers than those with which the search will run.
            runs = as_tracked(flocks.run(values, seed=1), error, seed=1)
        for sheep, dogs in zip(runs, as_tracked(windows.dogs, error, seed=2), strict=True):
            dogs = with_steady_dogs(Drive("", "", sheep, dogs), timing.lag).dogs
            simulated.append(Drive("", "", sheep[timing.stride :], dogs[timing.stride :]))
    displaced = [
        own.starting_at(values[own.key] * _DISPLACEMENT ** (-1) ** number)
        for number, own in enumerate(parameters)
    ]
    return search(config, displaced, simulated, timing, progress)


def look_nearer(
    config: Config,
    parameters: Sequence[Parameter],
    values: Mapping[str, float],
    drives: Sequence[Drive],
    timing: Timing,
    progress: Callable[[float], object],
) -> dict[str, float]:
    """Goes on from `values`, with forecasts that are judged at a fifth of the horizon."""
    onward = [own.starting_at(values[own.key]) for own in parameters]
    return search(config, onward, drives, timing, progress, timing.stride)
