"""The search for the parameters under which simulated flocks best follow the tracked ones."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.parameters import Parameter
from herding_agents.tracks.statistics import matched_statistics
from herding_agents.tracks.tracking_error import as_tracked, tracking_error
from herding_agents.tracks.windows import Timing, cut_windows
from herding_env import Config, InputError
from herding_env.arrays import Complexes, Floats, as_complex, as_pairs
from herding_env.errors import DivergenceError

# The most sheep in one run, which bounds a search's time however long the tracks are.
MOST_SHEEP = 7000

# Of a parameter's logarithm. Wide differences smooth over a noisy flock's chaos. A search can
# still stall in it, so it sets off again with the next difference for as long as that helps.
_DIFFERENCES = (0.05, -0.03, 0.02, -0.05)
_STOP = {"ftol": 1e-4, "xtol": 0.003, "max_nfev": 15}
# Holds a parameter that the tracks say nothing about where it started.
_ANCHOR = 0.003
# The weight of the statistics. An error of 5 % in each costs as much as 1 % of the flock's move.
_STATISTICS_WEIGHT = 4.0
# The most by which a contrast between statistics outweighs their common error.
_MOST_GAIN = 5.0


@dataclasses.dataclass(frozen=True)
class Search:
    """What all the searches of one fit share. Each tells `progress` of the shares of its work."""

    config: Config
    parameters: Sequence[Parameter]
    timing: Timing
    progress: Callable[[float], object]

    def run(
        self, drives: Sequence[Drive], start: Mapping[str, float] | None = None, frame: int = -1
    ) -> dict[str, float]:
        """The fitted values by key, for forecasts that are scored at this `frame` of a window."""
        chosen = [one.starting_at(start[one.key]) if start else one for one in self.parameters]
        keys, starts, *limits = zip(*chosen, strict=True)
        lowest, highest = np.log(limits)
        highest = np.maximum(highest, lowest + 1e-9)  # The config may allow a key only one value.
        left = 1.0

        def values_at(logarithms: Floats) -> dict[str, float]:
            return dict(zip(keys, np.multiply(starts, np.exp(logarithms)).tolist(), strict=True))

        def residuals(logarithms: Floats) -> Floats:
            allowed = logarithms.clip(lowest, highest)  # A difference may reach past a bound.
            return np.append(mismatch(values_at(allowed)), _ANCHOR * logarithms)

        def jacobian(difference: float, logarithms: Floats) -> Floats:
            nonlocal left
            self.progress(left / 8)  # Nobody knows how many steps are to come.
            left -= left / 8
            return np.asarray(approx_fprime(logarithms, residuals, difference))

        logarithms, cost = np.zeros(len(keys)), np.inf
        with contextlib.closing(Mismatch(self.config, drives, self.timing, frame)) as mismatch:
            for difference in _DIFFERENCES:
                slopes = functools.partial(jacobian, difference)
                found = least_squares(residuals, logarithms, slopes, (lowest, highest), **_STOP)
                logarithms, cost, before = found.x, found.cost, cost
                if cost > 0.995 * before:
                    break
        self.progress(left)
        return values_at(logarithms)


class Mismatch:
    """The residuals of a fit, which have no units. Their squares sum to two terms.

    - With the noise off, the mean error of the flock's centre at `frame`, as a share of how far
      the real centre went. This finds how the flock answers the dog.
    - With the noise on, the mean squared relative error of `matched_statistics`. This finds how
      the sheep treat each other. No single sheep is forecast: it is wrong by least at the centre.
    """

    def __init__(self, config: Config, drives: Sequence[Drive], timing: Timing, frame: int) -> None:
        self._timing, self._frame, self._error = timing, frame, tracking_error(drives)
        batches, sample = (cut_windows(drives, timing, MOST_SHEEP / share) for share in (1, 2))
        self._quiet = [windows.flocks(config, hindsight=True) for windows in batches]
        self._noisy = [windows.flocks(config, noisy=True, hindsight=True) for windows in sample]
        self._centres = _centres([windows.sheep for windows in batches], frame)
        moves = self._centres - _centres([windows.sheep for windows in batches], 0)
        self._unit = max(abs(moves).mean(), 1e-9)
        each = self._measure(windows.sheep for windows in sample)
        self._statistics = each.mean(axis=0)
        # They rise and fall together, so it is the small contrasts between them that tell most.
        variances, axes = np.linalg.eigh(np.cov((each / self._statistics).T, bias=True))
        gains = (variances / max(variances[-1], 1e-9) + _MOST_GAIN**-2) ** -0.5
        self._weights = axes * gains * (_STATISTICS_WEIGHT / len(gains)) ** 0.5
        self._has_run = False

    def __call__(self, values: Mapping[str, float]) -> Floats:
        try:
            centres = _centres([flocks.run(values) for flocks in self._quiet], self._frame)
            noisy = [as_tracked(flocks.run(values), self._error) for flocks in self._noisy]
        except DivergenceError:
            if not self._has_run:
                raise InputError(
                    "the simulation diverges with the first guesses; try a smaller "
                    "engine.timestep or weaker forces"
                ) from None
            return np.full(2 * len(self._centres) + len(self._statistics), 1e3)
        self._has_run = True
        errors = (centres - self._centres) / self._unit
        # The squares of these sum to the errors' mean length, rounded off near 0.
        softened = errors / (abs(errors) ** 2 + 0.01) ** 0.25 / len(errors) ** 0.5
        ratios = self._measure(noisy).mean(axis=0) / self._statistics
        return np.append(as_pairs(softened), np.log(ratios) @ self._weights)

    def close(self) -> None:
        for flocks in [*self._quiet, *self._noisy]:
            flocks.close()

    def _measure(self, runs: Iterable[Floats]) -> Floats:
        each = np.concatenate([matched_statistics(sheep, self._timing) for sheep in runs])
        return each + 1e-9  # A lone sheep's are 0.


def _centres(runs: Sequence[Floats], frame: int) -> Complexes:
    return np.concatenate([as_complex(sheep[:, frame]).mean(axis=1) for sheep in runs])
