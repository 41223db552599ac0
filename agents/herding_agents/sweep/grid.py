"""From a sweep file to its jobs, with every setting checked before any job runs."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import json
import operator
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from herding_agents.evaluation.metrics import find_metric
from herding_agents.sweep.config import SweepConfig, dotted_axes
from herding_agents.sweep.running.jobs import TRAIN, Failure, Job, JobResult
from herding_agents.sweep.running.packing import JobPacker
from herding_agents.training.config import load_experiment
from herding_env import ConfigError, HerdingError, load_config
from herding_env.config.layers import Layer, naming, read_layer
from herding_env.config.scenarios import ConfigLike
from herding_env.config.schema.fields import overlay
from herding_env.errors import suggest
from herding_env.identity import Plugin
from herding_env.metrics import Metric

Label = str | int | float | bool


@dataclasses.dataclass(frozen=True, eq=False)
class Entry:
    """One policy at one point of the grid, or the reason why the two cannot go together."""

    point: tuple[int, ...]
    """An index into each axis."""
    policy: str
    training_seed: int | None
    job: Job | Failure

    def result(self, outcomes: Mapping[str, JobResult]) -> JobResult | None:
        """None if its job is not among the `outcomes`, which go by job key."""
        return outcomes.get(self.job.key) if isinstance(self.job, Job) else self.job


@dataclasses.dataclass(frozen=True, eq=False)
class Sweep:
    config: SweepConfig
    settings: dict[str, Any]
    """The whole file, with its flags."""
    axes: dict[str, list[Label]]
    """The grid's values as the config read them: "5" and 5.0 are both 5."""
    entries: list[Entry]

    def __repr__(self) -> str:
        return f"<Sweep {self.config.title!r}, {len(self.jobs):,} jobs>"

    @functools.cached_property
    def jobs(self) -> list[Job]:
        """Each once. An axis that a policy does not use gives it the same job at every value."""
        return list({job.key: job for job in _jobs(self.entries)}.values())

    @functools.cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those that the heat maps show. If the tasks differ, those that all of them have."""
        jobs = self.jobs
        config = jobs[0].env_config
        found = (find_metric(name, config) for name in self.config.shown_metrics(config))
        return {each.name: each for each in found if all(each.name in job.metrics for job in jobs)}

    @functools.cached_property
    def measured(self) -> dict[str, Metric]:
        """Every metric of any job."""
        jobs = {name: job for job in self.jobs for name in job.metrics}
        return {name: find_metric(name, job.env_config) for name, job in jobs.items()}

    @property
    def plugins(self) -> list[Plugin]:
        used = [record for job in self.jobs for record in job.plugins]
        return list({(record["kind"], record["name"]): record for record in used}.values())

    def labels(self, point: tuple[int, ...]) -> dict[str, Label]:
        return {key: self.axes[key][index] for key, index in zip(self.axes, point, strict=True)}


def load_sweep(*layers: ConfigLike) -> Sweep:
    """The sweep that the layers describe: config files or dicts, with a `sweep` section.

    A value or policy that works nowhere in the grid is a mistake, and raises `ConfigError`. One
    that only fails in some combinations leaves those as failures, and the rest as jobs.
    """
    read = [read_layer(layer) for layer in layers]
    with naming(layers):
        changes = [_with_dotted_axes(layer.settings) for layer in read]
        settings: dict[str, Any] = functools.reduce(overlay, changes, {})
        if "sweep" not in settings:
            raise ConfigError(f"no 'sweep' section among its keys, {list(settings)!s:.80}")
        config = SweepConfig.parse(settings["sweep"], section="sweep")
        _refuse_overruled(read, changes)
        entries = _entries(config, read)
        axes = {key: _labels(config, key, entries) for key in config.grid}
        return Sweep(config, _as_json(settings), axes, entries)


def _with_dotted_axes(change: dict[str, Any]) -> dict[str, Any]:
    """So that one layer's axis replaces another's, however each spells it."""
    match change:
        case {"sweep": {"grid": Mapping() as grid} as section}:
            return {**change, "sweep": {**section, "grid": dotted_axes(grid)}}
    return change


def _refuse_overruled(layers: list[Layer], changes: list[dict[str, Any]]) -> None:
    """An axis wins over every layer, so a value that is given after it would do nothing."""
    axes: list[str] = []
    for layer, change in zip(layers, changes, strict=True):
        for key in layer.values.keys() & axes:
            raise ConfigError(
                f"{key} in {layer.source or 'a later layer'} has no effect, because it is an axis "
                f"of the grid; to fix it at one value, give that as sweep.grid.{key}"
            )
        axes += (change.get("sweep") or {}).get("grid") or []


def _entries(config: SweepConfig, layers: list[Layer]) -> list[Entry]:
    packer = JobPacker(config.start_seeds, config.shown_metrics)
    base = [layer.without("sweep") for layer in layers]
    # A scenario file is looked for beside the last file that lists it.
    home = next((one.path for one in layers[::-1] if "sweep.grid.scenario" in one.values), None)

    def entry(point: tuple[int, ...], policy: str, seed: int | None) -> Entry:
        chosen = {key: config.grid[key][at] for key, at in zip(config.grid, point, strict=True)}
        axes = read_layer(chosen, "sweep.grid")
        given = [*base, dataclasses.replace(axes.without("policy"), path=home)]
        try:
            if policy != TRAIN:
                wanted = axes.settings.get("policy", {})
                job = packer.benchmark_job(policy, load_config(None, *given), wanted)
                return Entry(point, policy, None, job)
            seeded = {} if seed is None else {"training.seed": seed}
            experiment = load_experiment(None, *given, seeded)
            return Entry(point, policy, experiment.training.seed, packer.training_job(experiment))
        except HerdingError as error:
            # The sweep puts the names of its files before a mistake itself.
            problems = error.problems if isinstance(error, ConfigError) else [error]
            return Entry(point, policy, seed, Failure("\n".join(map(str, problems))))

    entries = [
        entry(point, policy, seed)
        for point in itertools.product(*(range(len(values)) for values in config.grid.values()))
        for policy in config.policies
        for seed in (policy == TRAIN and config.seeds) or [None]
    ]
    for policy in config.policies:
        if not _jobs(tried := [one for one in entries if one.policy == policy]):
            raise _mistake(tried)
    return entries


def _labels(config: SweepConfig, key: str, entries: list[Entry]) -> list[Label]:
    """Of the values of the axis `key`."""
    section, _, setting = key.partition(".")
    known = dict.fromkeys(name for job in _jobs(entries) for name in job.settings)
    if section == "policy" and setting not in known:
        hint = f"; {suggest(setting, known)}" if known else ""
        raise ConfigError(f"sweep.grid: none of the policies has a setting '{setting}'{hint}")
    axis, at_value = list(config.grid).index(key), collections.defaultdict(list)
    for entry in entries:
        at_value[entry.point[axis]].append(entry)
    labels = [_tidy(given, _used(key, at_value[at])) for at, given in enumerate(config.grid[key])]
    if len(set(labels)) < len(labels):
        raise ConfigError(f"sweep.grid: '{key}' has a value twice: {labels!s:.80}")
    return labels


def _used(key: str, entries: list[Entry]) -> Any:
    """The value of `key`, read back from the first job that uses it."""
    for job in _jobs(entries):
        with contextlib.suppress(KeyError):
            settings = {**job.config, "policy": job.settings}
            return functools.reduce(operator.getitem, key.split("."), settings)
    raise _mistake(entries)


def _jobs(entries: list[Entry]) -> list[Job]:
    return [entry.job for entry in entries if isinstance(entry.job, Job)]


def _mistake(entries: list[Entry]) -> ConfigError:
    causes = (entry.job.cause for entry in entries if isinstance(entry.job, Failure))
    return ConfigError(next(causes, "sweep.grid has an axis that no policy uses"))


def _tidy(given: Any, value: Any) -> Label:
    if isinstance(given, Mapping):
        value = given  # Not the whole section that it was laid over.
    elif isinstance(value, list) and value and not isinstance(given, list | tuple):
        value = value[0]  # One number was read as a range.
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str | int | float):
        return value
    return re.sub(r'"|\.0\b', "", json.dumps(_as_json(value), ensure_ascii=False))


def _as_json(value: Any) -> Any:
    """A dict from Python may hold tuples and NumPy's numbers and arrays."""
    return json.loads(json.dumps(value, default=lambda item: np.asarray(item).tolist()))
