"""One method's learning curves: the mean over its seeds, in a 95 % interval."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from herding_agents.evaluation.intervals import seeds_interval
from herding_agents.sweep.reporting.table import seed_count
from herding_env.arrays import Floats
from herding_env.metrics import Metric

History = Mapping[str, Floats]  # Each column of a run's evaluations.csv.


@dataclasses.dataclass(frozen=True, eq=False)
class MethodCurves:
    name: str
    histories: Sequence[History]
    """One for each seed."""
    reference: str | None
    """A policy to compare with."""
    reference_scores: Mapping[str, float]
    horizon: float
    episodes: int
    """Of each evaluation."""

    @property
    def label(self) -> str:
        return f"{self.name} ({seed_count(len(self.histories))})"

    @property
    def steps(self) -> Floats:
        """Those of the run with the fewest. One that was stopped and resumed may have more."""
        return min((history["step"] for history in self.histories), key=lambda s: (s[-1], len(s)))

    def band(self, metric: Metric) -> tuple[Floats, Floats, Floats]:
        """The mean at each step, and the ends of its interval, which are NaN for a single seed."""
        scores = np.transpose(
            [np.interp(self.steps, run["step"], run[metric.name]) for run in self.histories]
        )
        mean = scores.mean(axis=1)
        if len(self.histories) == 1:
            return mean, mean * np.nan, mean * np.nan
        starts = self.episodes if metric.statistic == "share" else 0
        return mean, *seeds_interval(scores, metric.bounds(self.horizon), starts)
