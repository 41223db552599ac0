"""Which metrics a benchmark shows, and the scores of episodes."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from herding_env import Config, ConfigError, PluginError, Trajectory
from herding_env.arrays import Floats, checked_values
from herding_env.config.task import TASKS
from herding_env.errors import suggest
from herding_env.mdp.episodes import Episodes
from herding_env.mdp.task import Task, task_of
from herding_env.metrics import METRICS, EpisodeCurves, Metric
from herding_env.metrics.curves import OverTime
from herding_env.metrics.metric import title_of
from herding_env.plugins import load_entry_points

_RECORDED = ("label", "statistic", "better", "is_headline", "definition")


@dataclasses.dataclass(frozen=True, eq=False)
class Scorable(EpisodeCurves):
    """Curves that were recorded for these metrics."""

    metrics: dict[str, Metric]


def metrics_of(config: Config, more: Iterable[str] = ()) -> dict[str, Metric]:
    """What a benchmark shows: success, the task's metrics, the return, `more`, and the users'."""
    load_entry_points()
    tasks = [task for task in TASKS.values() if issubclass(task, Task)]
    of_tasks = {
        name for task in tasks for name in (*task.metrics, *task.extra_metrics, task.objective)
    }
    users = [name for name in METRICS.records if name not in of_tasks]
    names = ["success", *task_of(config).metrics, "return", *more, *users]
    return {metric.name: metric for metric in (find_metric(name, config) for name in names)}


def objective_of(config: Config) -> Metric:
    """The metric whose mean picks the best checkpoint. It always has a `better` way."""
    metric = find_metric(task_of(config).objective, config)
    return dataclasses.replace(metric, better=metric.better or "higher")


def headline_metrics(config: Config) -> list[str]:
    """The names of those metrics that a short table shows."""
    return [name for name, metric in metrics_of(config).items() if metric.is_headline]


def find_metric(name: str, config: Config) -> Metric:
    """A registered metric, or else a key of the env's `info`, at the episode's end."""
    task, known = task_of(config), list(METRICS)
    if name not in known and name not in task.labels:
        known += Episodes.at_starts(config, 1).info()
        spellings = {key.lower(): key for key in known}
        if name not in known and name.lower() not in spellings:
            raise ConfigError(
                f"unknown metric '{name}'; {suggest(name, known)} "
                "(for one of your own, --import its file)"
            )
        name = name if name in known else spellings[name.lower()]
    if name in METRICS:
        return METRICS[name]
    better: Any = task.better.get(name)
    if better not in ("higher", "lower", None):
        raise PluginError(f"a task's `better` must be higher or lower, got {better!r} for '{name}'")
    plain = _of_info(name)
    label, said = task.labels.get(name, plain.label), task.definitions.get(name, plain.definition)
    limits = task.bounds.get(name)
    return dataclasses.replace(plain, label=label, better=better, definition=said, limits=limits)


def _of_info(key: str) -> Metric:
    how: OverTime = "sum" if key.startswith("reward_") else "last"
    score = functools.partial(EpisodeCurves.over_time, name=key, how=how)
    when = "summed over the episode" if how == "sum" else "at the episode's end"
    return Metric(key, title_of(key), score, definition=f"The env's {key}, {when}.")


def metric_records(metrics: Iterable[Metric]) -> dict[str, dict[str, Any]]:
    """How each is shown, so that stored results can be shown without the code that scored them."""
    return {
        metric.name: {key: getattr(metric, key) for key in _RECORDED}
        # As text, since JSON has no infinity.
        | {"bounds": metric.limits and [str(end) for end in metric.limits]}
        for metric in metrics
    }


def recorded_metric(name: str, records: Mapping[str, Mapping[str, Any]]) -> Metric:
    """The metric as `metric_records` noted it. What earlier formats lack is as it is now."""
    record = records.get(name, {})
    shown = {key: record[key] for key in _RECORDED if record}
    if bounds := record.get("bounds"):
        shown["limits"] = tuple(end if end == "horizon" else float(end) for end in bounds)
    return dataclasses.replace(METRICS.get(name) or _of_info(name), **shown)


def score(rollout: Scorable) -> dict[str, Floats]:
    """Each metric, for each episode."""
    shape = rollout.lengths.shape
    return {
        name: checked_values(f"the metric '{name}'", metric.score(rollout), shape).astype(float)
        for name, metric in rollout.metrics.items()
    }


def score_trajectory(
    trajectory: Trajectory, metrics: Iterable[str] | None = None
) -> dict[str, float]:
    """The scores of a recorded episode, in these `metrics` or else in those of a benchmark."""
    config, info, steps = trajectory.config, trajectory.info, len(trajectory.actions)
    chosen = metrics_of(config)
    if metrics is not None:
        chosen = {name: find_metric(name, config) for name in metrics}
    unit = config.dogs.action_unit
    limit = trajectory.parameters.get(f"dogs.{unit}", getattr(config.dogs, unit))
    power = np.square(trajectory.actions * limit).sum(axis=(1, 2))
    values = {**info, "effort": np.append(0, power * config.engine.control_period)}
    for metric in chosen.values():
        if metric.of_step:
            values[metric.curve] = np.append(
                0, metric.measure(trajectory.steps, np.ones(steps, bool))
            )
    episode = Scorable(
        config,
        {name: np.asarray(curve, float)[None] for name, curve in values.items()},
        np.array([steps]),
        info["is_success"][-1:],
        info["reward"][1:].sum(keepdims=True),
        chosen,
    )
    return {name: float(scores[0]) for name, scores in score(episode).items()}
