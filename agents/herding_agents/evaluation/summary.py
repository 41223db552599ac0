"""What a benchmark found: its methods' scores, summed up and laid out as rows and tables."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from herding_agents.evaluation.intervals import estimate
from herding_agents.evaluation.metrics import metric_records, score
from herding_agents.evaluation.rollout import Rollout
from herding_agents.evaluation.score_table import knowledge_of, metrics_in, remark_on, summary_table
from herding_agents.evaluation.seeds import STARTS_VERSION
from herding_agents.tables import TableStyle
from herding_env import Config
from herding_env.arrays import Floats
from herding_env.identity import Plugin
from herding_env.mdp.task import task_of
from herding_env.metrics import Metric

Scores = Mapping[str, Floats]  # Each metric, as (seeds, episodes).


@dataclasses.dataclass(frozen=True, eq=False)
class Method:
    """One policy, or several that were trained alike from different seeds."""

    rollouts: list[Rollout] = dataclasses.field(repr=False)
    name: str

    @functools.cached_property
    def scores(self) -> Scores:
        each = [score(rollout) for rollout in self.rollouts]
        return {metric: np.stack([scores[metric] for scores in each]) for metric in each[0]}

    def rows(self) -> Iterator[dict[str, Any]]:
        for index, rollout in enumerate(self.rollouts):
            for episode, seed in enumerate(rollout.seeds):
                scores = {name: float(table[index, episode]) for name, table in self.scores.items()}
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
    """The records of the users' code in the env and the metrics."""
    failures: Sequence[FailedPolicy] = ()
    baseline: str | None = None
    """The label or name of the policy that it compares with, if not the task's own."""

    @property
    def metrics(self) -> dict[str, Metric]:
        return self.methods[0].rollouts[0].metrics

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds, but for its format header."""
        singles = [one for one in reversed(self.methods) if len(one.rollouts) == 1]
        names = {key: m.name for m in singles for key in (m.rollouts[0].policy.name, m.name)}
        wanted = self.baseline or task_of(self.config).baseline_in(self.config)
        summary = {
            "suite_version": STARTS_VERSION,
            "scenario": self.config.scenario,
            "episodes": len(self.methods[0].rollouts[0].seeds),
            "methods": [self._describe(method) for method in self.methods],
            "heuristic": names.get(wanted or ""),
            "metrics": metric_records(self.metrics.values()),
            "failures": [{"policy": one.name, "cause": str(one.error)} for one in self.failures],
            "plugins": list(self.plugins),
            "config": self.config.model_dump(mode="json"),
        }
        set_estimates(summary, {method.name: method.scores for method in self.methods})
        return summary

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
        return remark_on(knowledge_of(method.rollouts[0].policy), self.config.task.observation)

    def __repr__(self) -> str:
        names = ", ".join(method.name for method in self.methods)
        return f"<Benchmark of {names or 'nothing'} on {self.config.scenario!r}>"

    def _repr_html_(self) -> str | None:
        """A notebook shows the table."""
        return self.table("html") if self.methods else None

    def _describe(self, method: Method) -> dict[str, Any]:
        config = method.rollouts[0].config
        plugins = [record for rollout in method.rollouts for record in rollout.policy.plugins]
        plugins += [record for record in config.plugins() if record not in self.plugins]
        return {
            "name": method.name,
            "policies": [rollout.policy.name for rollout in method.rollouts],
            **knowledge_of(method.rollouts[0].policy),
            "plugins": [record for at, record in enumerate(plugins) if record not in plugins[:at]],
        }


def set_estimates(summary: dict[str, Any], scores: Mapping[str, Scores]) -> None:
    """Gives each method its `metrics` and `minus_heuristic`, from the `scores` under its name."""
    metrics, horizon = metrics_in(summary), summary["config"]["task"]["horizon"]
    baseline = scores.get(summary["heuristic"])
    for method in summary["methods"]:
        for name, table in scores[method["name"]].items():
            how = metrics[name].statistic, metrics[name].bounds(horizon)
            method.setdefault("metrics", {})[name] = estimate(table, *how)
            if baseline and method["name"] != summary["heuristic"]:
                difference = estimate(table, *how, baseline[name][0])
                method.setdefault("minus_heuristic", {})[name] = difference
