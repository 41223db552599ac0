"""The register of metrics, which of them a benchmark shows, and the scores of episodes."""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.evaluation.curves import EpisodeCurves, OverTime
from herding_agents.evaluation.scoring import BUILT_IN, Better, Metric, Scorable, Statistic
from herding_env import Config, ConfigError, HerdingVectorEnv, PluginError, Step, Trajectory
from herding_env.arrays import Floats
from herding_env.config.task import TASKS
from herding_env.errors import suggest
from herding_env.plugins import Registry, load_entry_points
from herding_env.tasks.task import task_of

StepFunction = TypeVar("StepFunction", bound=Callable[[Step], ArrayLike])

# The columns that tables of episodes have beside the metrics.
_TAKEN = [
    "policy",
    "method",
    "scenario",
    "episode",
    "seed",
    "training_seed",
    "job",
    "run",
    "step",
    "seconds",
    "cost",
]
_RECORDED = ("label", "statistic", "better", "is_headline", "definition")


METRICS = Registry[Metric]("metric")
METRICS.update({metric.name: metric for metric in BUILT_IN})


@overload
def register_metric(function: StepFunction) -> StepFunction: ...
@overload
def register_metric(
    *,
    name: str | None = ...,
    label: str | None = ...,
    over_time: OverTime = ...,
    statistic: Statistic = ...,
    better: Better = ...,
) -> Callable[[StepFunction], StepFunction]: ...
def register_metric(
    function: Any = None,
    *,
    name: str | None = None,
    label: str | None = None,
    over_time: OverTime = "mean",
    statistic: Statistic = "mean",
    better: Better = None,
) -> Any:
    """Adds a metric to every benchmark, sweep and evaluation. It works as a decorator.

    A metric that some task lists in its `metrics` is shown for those tasks alone.

    Args:
        function: Takes a `Step`, after each step, and gives a number for each env. The first
            paragraph of its docstring defines the metric in reports.
        name: Its column in the results. By default the function's name.
        label: Its title in tables and reports. By default made from the name.
        over_time: How an episode's steps become one number: mean, sum, max, min or last.
        statistic: How episodes are summed up: mean, median, or share, a mean shown in per cent.
        better: "higher" or "lower", if one is.
    """
    for key, value, choices in [
        ("over_time", over_time, get_args(OverTime)),
        ("statistic", statistic, get_args(Statistic)),
        ("better", better or "higher", ("higher", "lower")),
    ]:
        if value not in choices:
            raise PluginError(f"a metric's {key} cannot be '{value}'; {suggest(value, choices)}")

    def register(function: StepFunction) -> StepFunction:
        known = name or function.__name__
        if known in _TAKEN or (known in METRICS and known not in METRICS.records):
            raise PluginError(f"a metric cannot be called '{known}': results have such a column")
        score = functools.partial(EpisodeCurves.over_time, name=f"metric {known}", how=over_time)
        said = summary_of(function) or f"The {over_time} of {known} over an episode's steps."
        title = label or _title(known)
        metric = Metric(known, title, score, statistic, better, function, definition=said)
        METRICS.add(known, metric, function)
        return function

    return register(function) if function else register


def metrics_of(config: Config, more: Iterable[str] = ()) -> dict[str, Metric]:
    """What a benchmark shows: success, the task's metrics, the return, `more`, and the users'."""
    load_entry_points()
    of_tasks = {name for task in TASKS.values() for name in getattr(task, "metrics", ())}
    users = [name for name in METRICS.records if name not in of_tasks]
    names = ["success", *task_of(config).metrics, "return", *more, *users]
    return {metric.name: metric for metric in (find_metric(name, config) for name in names)}


def headline_metrics(config: Config) -> list[str]:
    """The names of those metrics that a short table shows."""
    return [name for name, metric in metrics_of(config).items() if metric.is_headline]


def find_metric(name: str, config: Config) -> Metric:
    """A registered metric, or else a key of the env's `info`, at the episode's end."""
    task, known = task_of(config), list(METRICS)
    if name not in known and name not in task.labels:
        known += _info_keys(config)
        spellings = {own.lower(): own for own in known}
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
    return dataclasses.replace(plain, label=label, better=better, definition=said)


def _of_info(key: str) -> Metric:
    how: OverTime = "sum" if key.startswith("reward_") else "last"
    score = functools.partial(EpisodeCurves.over_time, name=key, how=how)
    when = "summed over the episode" if how == "sum" else "at the episode's end"
    return Metric(key, _title(key), score, definition=f"The env's {key}, {when}.")


def metric_records(metrics: Iterable[Metric]) -> dict[str, dict[str, Any]]:
    """How each is shown, so that stored results can be shown without the code that scored them."""
    return {metric.name: {key: getattr(metric, key) for key in _RECORDED} for metric in metrics}


def recorded_metric(name: str, records: Mapping[str, Mapping[str, Any]]) -> Metric:
    """The metric as `metric_records` noted it. Results of the first release have no records."""
    shown = {key: records[name][key] for key in _RECORDED} if name in records else {}
    return dataclasses.replace(METRICS.get(name) or _of_info(name), **shown)


def summary_of(code: object) -> str:
    """The first paragraph of the docstring of a function or a class, if it has one of its own."""
    text = code.__doc__ if inspect.isfunction(code) or inspect.isclass(code) else None
    return " ".join(inspect.cleandoc(text or "").split("\n\n")[0].replace("`", "").split())


def _info_keys(config: Config) -> list[str]:
    with contextlib.closing(HerdingVectorEnv(1, config=config)) as env:
        return [key for key in env.reset(seed=0)[1] if not key.startswith("_")]


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def score(rollout: Scorable) -> dict[str, Floats]:
    """Each metric, for each episode."""
    return {name: np.asarray(own.score(rollout), float) for name, own in rollout.metrics.items()}


def score_trajectory(
    trajectory: Trajectory, metrics: Iterable[str] | None = None
) -> dict[str, float]:
    """The scores of a recorded episode, in these `metrics` or else in those of a benchmark."""
    config, info, steps = trajectory.config, trajectory.info, len(trajectory.actions)
    chosen = metrics_of(config)
    if metrics is not None:
        chosen = {name: find_metric(name, config) for name in metrics}
    limit = trajectory.parameters.get("dogs.max_acceleration", config.dogs.max_acceleration)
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
