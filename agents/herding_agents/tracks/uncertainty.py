"""How well the tracks determine each fitted value."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.parameters import Parameter
from herding_agents.tracks.search import MOST_SHEEP, Search
from herding_agents.tracks.tracking_error import as_tracked, tracking_error, with_steady_dogs
from herding_agents.tracks.windows import cut_windows

# A value is determined if it is known to within this share of itself.
TOLERANCE = 0.15
# How far from the answer the trial of the method starts. A value that stays there fails.
_DISPLACEMENT = 1.5


class Estimate(NamedTuple):
    """A fitted value, and three measures of its error, each as a share of it."""

    value: float
    spread: float
    """What the choice of drives leaves open: the jackknife's standard error times Student's t."""
    bias: float
    """By how much the same fit misses it, in tracks that were simulated with it."""
    shift: float
    """How it changes if the fit looks only a fifth as far ahead. A dog that follows its sheep gives
    their future away, and the farther a fit looks, the more it can lean on that."""
    is_at_limit: bool
    """The search would have gone further, had the bounds allowed."""

    @property
    def error(self) -> float:
        """The spread, widened by the larger of the bias and the shift."""
        factors = 1 + self.bias, 1 + self.shift
        return (1 + self.spread) * max(*factors, 1 / min(factors)) - 1

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval, which reaches a factor of 1 + `error` each way."""
        factor = math.inf if self.is_at_limit else 1 + self.error
        low, high = sorted([self.value / factor, self.value * factor])
        return low, high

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
    """From the fits to all drives, to all but some, in `recover`, and to shorter forecasts."""
    found, count = {}, len(folds)
    for key, start, least, most in parameters:
        error = np.log([fold[key] / start for fold in folds]).std() * (count - 1) ** 0.5
        spread = float(np.expm1(min(student.ppf(0.975, count - 1) * error, 10)))
        is_inside = 1.05 * least < values[key] / start < most / 1.05
        bias, shift = (other[key] / values[key] - 1 for other in (recovered, nearer))
        found[key] = Estimate(values[key], spread, bias, shift, not is_inside)
    return found


def recover(
    search: Search, values: Mapping[str, float], drives: Sequence[Drive]
) -> dict[str, float]:
    """Tries the method where the answer is known: fits tracks that were simulated with `values`.

    They have the real dogs' tracks and the real tracking error. Each is one window long, after a
    stride in which the flock forgets its start.
    """
    timing, simulated, error = search.timing, [], tracking_error(drives)
    longer = dataclasses.replace(timing, length=timing.stride + timing.lag + timing.length)
    for windows in cut_windows(drives, longer, MOST_SHEEP):
        # Other random numbers than those with which the search will run.
        runs = windows.flocks(search.config, noisy=True, hindsight=True).run_once(values, seed=1)
        tracked = as_tracked(runs, error, seed=1), as_tracked(windows.dogs, error, seed=2)
        for sheep, dogs in zip(*tracked, strict=True):
            dogs = with_steady_dogs(Drive("", "", sheep, dogs), timing.lag).dogs
            simulated.append(Drive("", "", sheep[timing.stride :], dogs[timing.stride :]))
    factors = itertools.cycle([_DISPLACEMENT, 1 / _DISPLACEMENT])
    displaced = {key: value * next(factors) for key, value in values.items()}
    return search.run(simulated, displaced)
