"""What a benchmark found: its methods' scores, summed up and laid out as rows and tables."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from herding_agents.evaluation.metrics import metric_records, score
from herding_agents.evaluation.naming import method_name
from herding_agents.evaluation.rollout import Rollout
from herding_agents.evaluation.score_table import remark_on, summary_table
from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.seeds import SUITE_VERSION
from herding_agents.evaluation.statistics import bootstrap, estimate
from herding_agents.policies.registry import heuristic_for
from herding_agents.tables import TableStyle
from herding_env import Config
from herding_env.arrays import Floats
from herding_env.plugins import Plugin

BASELINE = "heuristic"


@dataclasses.dataclass(frozen=True, eq=False)
class Method:
    """One policy, or several that were trained alike from different seeds."""

    rollouts: list[Rollout]
    label: str | None = None

    def __repr__(self) -> str:
        return f"<Method {self.name!r}>"

    @property
    def name(self) -> str:
        return self.label or method_name([rollout.policy for rollout in self.rollouts])

    @property
    def sees_every_sheep(self) -> bool:
        return self.rollouts[0].policy.sees_every_sheep or self.reads_true_state

    @property
    def reads_true_state(self) -> bool:
        return self.rollouts[0].policy.reads_true_state

    @property
    def observation(self) -> str:
        return self.rollouts[0].config.task.observation

    @functools.cached_property
    def scores(self) -> dict[str, Floats]:
        """Each metric, as (seeds, episodes)."""
        each = [score(rollout) for rollout in self.rollouts]
        return {metric: np.stack([scores[metric] for scores in each]) for metric in each[0]}

    def rows(self) -> Iterator[dict[str, Any]]:
        for index, rollout in enumerate(self.rollouts):
            for episode, seed in enumerate(rollout.seeds):
                scores = {name: float(own[index, episode]) for name, own in self.scores.items()}
                yield {
                    "policy": rollout.policy.name,
                    "method": self.name,
                    "scenario": rollout.config.scenario,
                    "episode": episode,
                    "seed": seed,
                    **scores,
                    "success": int(scores["success"]),
                }


@dataclasses.dataclass(frozen=True, eq=False)
class FailedPolicy:
    name: str
    error: Exception
    finished: Rollout | None
    """The episodes before the one that failed, if there were any."""


@dataclasses.dataclass(frozen=True, eq=False)
class Benchmark:
    """Every method's episodes, from the same starts. `run_benchmark` makes one."""

    config: Config
    methods: list[Method]
    plugins: Sequence[Plugin] = ()
    """The records of the users' code in the env, the metrics and the wrapper."""
    failures: Sequence[FailedPolicy] = ()

    @property
    def metrics(self) -> dict[str, Metric]:
        return self.methods[0].rollouts[0].metrics

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds, but for its format header."""
        by_policy = {own.rollouts[0].policy.name: own for own in reversed(self.methods)}
        baseline = by_policy.get(heuristic_for(self.config) or "") or by_policy.get(BASELINE)
        return {
            "suite_version": SUITE_VERSION,
            "scenario": self.config.scenario,
            "episodes": len(self.methods[0].rollouts[0].seeds),
            "methods": [self._sum_up(method, baseline) for method in self.methods],
            "heuristic": baseline.name if baseline else None,
            "metrics": metric_records(self.metrics.values()),
            "failures": [{"policy": own.name, "cause": str(own.error)} for own in self.failures],
            "plugins": list(self.plugins),
            "config": self.config.model_dump(mode="json"),
        }

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each episode of each policy, as `pandas.DataFrame` takes them."""
        return [row for method in self.methods for row in method.rows()]

    def table(self, style: TableStyle = "markdown", metrics: Iterable[str] | None = None) -> str:
        """A row for each method, with its scores and their 95 % intervals.

        Args:
            style: "markdown", "html", or "latex", which needs the package booktabs.
            metrics: The columns. By default the headline metrics.
        """
        return summary_table(self.summary, style, metrics)

    def remark(self, method: Method) -> str:
        """What the method knows, where that is not simply the env's observation."""
        own = self.summary["methods"][self.methods.index(method)]
        return remark_on(own, self.config.task.observation)

    def __repr__(self) -> str:
        names = ", ".join(method.name for method in self.methods)
        return f"<Benchmark of {names or 'nothing'} on {self.config.scenario!r}>"

    def _repr_html_(self) -> str | None:
        """A notebook shows the table."""
        return self.table("html") if self.methods else None

    def _sum_up(self, method: Method, baseline: Method | None) -> dict[str, Any]:
        metrics, plugins = self.metrics, [p for own in method.rollouts for p in own.policy.plugins]
        plugins += [p for p in method.rollouts[0].config.plugins() if p not in self.plugins]
        summary: dict[str, Any] = {
            "name": method.name,
            "policies": [rollout.policy.name for rollout in method.rollouts],
            "observation": method.observation,
            "sees_every_sheep": method.sees_every_sheep,
            "reads_true_state": method.reads_true_state,
            "plugins": [own for at, own in enumerate(plugins) if own not in plugins[:at]],
            "metrics": {name: estimate(metrics[name], own) for name, own in method.scores.items()},
        }
        if baseline and method is not baseline:
            summary["minus_heuristic"] = {
                name: bootstrap(metrics[name], scores - baseline.scores[name])
                for name, scores in method.scores.items()
            }
        return summary
