"""From a sweep file to its jobs, with every setting checked before any job runs."""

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
from herding_agents.sweep.running.jobs import TRAIN, Failure, Job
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
        jobs = [entry.job for entry in self.entries if isinstance(entry.job, Job)]
        return list({job.key: job for job in jobs}.values())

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
        grid = _Grid(config, read)
        entries = grid.entries()
        return Sweep(config, _as_json(settings), grid.axes(entries), entries)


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


class _Grid:
    def __init__(self, config: SweepConfig, layers: list[Layer]) -> None:
        self._config = config
        self._base = [layer.without("sweep") for layer in layers]
        # A scenario file is looked for beside the file that lists it.
        listing = [layer.path for layer in layers if "sweep.grid.scenario" in layer.values]
        self._home = listing[-1] if listing else None
        self._packer = JobPacker(config.start_seeds, config.shown_metrics)

    def entries(self) -> list[Entry]:
        config, entries = self._config, []
        for point in itertools.product(*(range(len(values)) for values in config.grid.values())):
            chosen = {key: config.grid[key][at] for key, at in zip(config.grid, point, strict=True)}
            for policy in config.policies:
                for seed in (policy == TRAIN and config.seeds) or [None]:
                    entries.append(self._entry(point, chosen, policy, seed))
        for policy in config.policies:
            tried = [entry for entry in entries if entry.policy == policy]
            if not any(isinstance(entry.job, Job) for entry in tried):
                raise _mistake(tried)
        return entries

    def axes(self, entries: list[Entry]) -> dict[str, list[Label]]:
        axes = {}
        for axis, (key, values) in enumerate(self._config.grid.items()):
            at_value: list[list[Entry]] = [[] for _ in values]
            for entry in entries:
                at_value[entry.point[axis]].append(entry)
            labels = [self._label(key, *pair) for pair in zip(values, at_value, strict=True)]
            if len(set(labels)) < len(labels):
                raise ConfigError(f"sweep.grid: '{key}' has a value twice: {labels!s:.80}")
            axes[key] = labels
        return axes

    def _entry(
        self, point: tuple[int, ...], chosen: dict[str, Any], policy: str, seed: int | None
    ) -> Entry:
        axes = read_layer(chosen, "sweep.grid")
        wanted = axes.settings.get("policy", {})
        changes = dataclasses.replace(axes.without("policy"), path=self._home)
        try:
            if policy != TRAIN:
                config = load_config(None, *self._base, changes)
                job = self._packer.benchmark_job(policy, config, wanted)
                return Entry(point, policy, None, job)
            seeded = {} if seed is None else {"training.seed": seed}
            experiment = load_experiment(None, *self._base, changes, seeded)
            job = self._packer.training_job(experiment)
            return Entry(point, policy, experiment.training.seed, job)
        except HerdingError as error:
            # The sweep puts the names of its files before a mistake itself.
            problems = error.problems if isinstance(error, ConfigError) else [error]
            return Entry(point, policy, seed, Failure("\n".join(map(str, problems))))

    def _label(self, key: str, given: Any, entries: list[Entry]) -> Label:
        """Read back from the first job that uses the value."""
        section, _, setting = key.partition(".")
        known = self._packer.policy_keys
        if section == "policy" and setting not in known:
            hint = f"; {suggest(setting, known)}" if known else ""
            raise ConfigError(f"sweep.grid: none of the policies has a setting '{setting}'{hint}")
        for job in (entry.job for entry in entries if isinstance(entry.job, Job)):
            with contextlib.suppress(KeyError):
                used = {**job.config, "policy": job.settings}
                return _tidy(given, functools.reduce(operator.getitem, key.split("."), used))
        raise _mistake(entries)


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
