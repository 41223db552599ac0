"""One method's learning curves: the mean over its seeds, in a 95 % interval."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from herding_agents.evaluation.scoring import Metric
from herding_env.arrays import Floats

History = Mapping[str, Floats]  # Each column of a run's evaluations.csv.


@dataclasses.dataclass(frozen=True, eq=False)
class MethodCurves:
    name: str
    histories: Sequence[History]
    """One for each seed."""
    reference: str | None
    """A policy to compare with."""
    reference_scores: Mapping[str, float]

    @property
    def label(self) -> str:
        seeds = len(self.histories)
        return f"{self.name} ({seeds} seed{'s' * (seeds > 1)})"

    @property
    def steps(self) -> Floats:
        """Those of its shortest run, so that every point has every seed."""
        return min((own["step"] for own in self.histories), key=lambda own: (own[-1], len(own)))

    def band(self, metric: Metric) -> tuple[Floats, Floats, Floats]:
        """The mean at each step, and the ends of its interval, which are NaN for a single seed.

        The interval is Student's, since the bootstrap's is too narrow for so few seeds. It is cut
        off at 0 if no score is negative, and at 1 for a share.
        """
        from scipy.stats import t  # Slow to import.

        # A run that was stopped and resumed may have been evaluated at other steps.
        steps, seeds = self.steps, len(self.histories)
        scores = np.array(
            [np.interp(steps, own["step"], own[metric.name]) for own in self.histories]
        )
        mean, half = scores.mean(axis=0), np.nan
        if seeds > 1:
            half = t.ppf(0.975, seeds - 1) * scores.std(axis=0, ddof=1) / seeds**0.5
        least = -np.inf if (scores < 0).any() else 0
        most = 1 if metric.statistic == "share" else np.inf
        return mean, np.maximum(mean - half, least), np.minimum(mean + half, most)
