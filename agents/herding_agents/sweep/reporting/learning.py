"""Learning curves over seeds, from the evaluations that training runs have stored."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from herding_agents.evaluation.metrics import metrics_of, recorded_metric
from herding_agents.evaluation.naming import names_by_difference
from herding_agents.evaluation.score_table import chosen_metrics
from herding_agents.evaluation.validation import evaluate
from herding_agents.sweep.reporting.curves import History, LearningCurves, MethodCurves
from herding_agents.sweep.storing import DESCRIPTION, read_sweep
from herding_agents.tables import read_csv
from herding_agents.training.experiment import Experiment
from herding_agents.training.run_folder import RunFolder
from herding_env import InputError, identity
from herding_env.config.layers import flatten
from herding_env.recording.storage import PathLike, reading

Folders = PathLike | Sequence[PathLike]


class _Run(NamedTuple):
    folder: RunFolder
    experiment: Experiment
    history: History


def learning_curves(
    folders: Folders | Mapping[str, Folders],
    metrics: Iterable[str] | None = None,
    reference: str | None = "auto",
) -> LearningCurves:
    """The scores on the validation starts against the step, pooled over each method's seeds.

    Args:
        folders: Run folders, or those of sweeps. Runs that differ only in their seed are one
            method, which is named by how it differs from the others. Or a dict from your own
            names to each method's folders. An unfinished run is never pooled with finished ones.
        metrics: Columns of `evaluations.csv`. By default the task's first two metrics.
        reference: A policy to score on the same starts, for a level line, or None. By default it
            is the task's baseline. Runs that were trained in a wrapper get no such line, since
            the wrapper may have changed their scores.
    """
    if isinstance(folders, Mapping):
        pools = (_pool(*_open(given), str(label)) for label, given in folders.items())
        methods = {name: runs for pool in pools for name, runs in pool.items()}
    else:
        methods = _pool(*_open(folders))
    if not methods:
        raise InputError("name at least one run folder")
    runs = [run for seeds in methods.values() for run in seeds]
    known = metrics_of(runs[0].experiment.env)
    shared = [name for name in runs[0].history if all(name in run.history for run in runs)]
    measured = {name: known.get(name) or recorded_metric(name, {}) for name in shared}
    measured["cost"] = dataclasses.replace(measured["cost"], label="Cost", better="lower")
    del measured["step"]
    chosen = chosen_metrics(measured, list(measured)[:2] if metrics is None else metrics)
    if not chosen:
        raise InputError("name at least one metric")
    found, scores = [], dict[str, dict[str, float]]()
    for name, seeds in methods.items():
        experiment, policy = seeds[0].experiment, _reference_of(seeds[0], reference)
        configs, episodes = experiment.variant_configs(), experiment.training.evaluation_episodes
        if (key := repr((policy, configs, episodes))) not in scores:  # Methods may share an env.
            scores[key] = evaluate(policy, configs, episodes)[0] if policy else {}
        histories, horizon = [run.history for run in seeds], max(c.task.horizon for c in configs)
        found.append(MethodCurves(name, histories, policy, scores[key], horizon, episodes))
    return LearningCurves(chosen, found)


def _open(folders: Folders) -> tuple[list[_Run], list[str]]:
    """The runs, each once, and the axes of the sweeps that they came from."""
    paths, axes = [], []
    for folder in [folders] if isinstance(folders, str | os.PathLike) else folders:
        if (Path(folder) / DESCRIPTION).exists():
            _, rows, its_axes = read_sweep(Path(folder))
            # The folder `runs` may also hold those of earlier grids.
            if not (runs := dict.fromkeys(row["run"] for row in rows if row["run"])):
                raise InputError(f"the sweep in {folder} trained nothing, so it has no curves")
            paths += [Path(folder, run) for run in runs]
            axes += its_axes
        else:
            paths.append(Path(folder))
    if not paths:
        raise InputError("name at least one run folder")
    return [*map(_read, {path.resolve(): path for path in paths}.values())], axes


def _read(path: Path) -> _Run:
    run = RunFolder.open(path)
    if not run.evaluations.exists():
        raise InputError(f"the run in {path} has not been evaluated yet")
    with reading(run.evaluations):
        rows = read_csv(run.evaluations)
        columns = [*rows[0], "step", "cost"]
        history = {key: np.array([float(row[key] or "nan") for row in rows]) for key in columns}
    return _Run(run, run.experiment(), history)


def _pool(runs: list[_Run], axes: list[str], label: str = "") -> dict[str, list[_Run]]:
    """Each method's seeds, under its `label` or algorithm and what tells it from the others."""
    versions: dict[str, dict[str, int]] = {}
    recipes: list[dict[str, Any]] = []
    groups: list[dict[int, _Run]] = []
    for run in runs:
        records, seed = run.folder.description()["plugins"], run.experiment.training.seed
        recipe = identity.recipe(run.experiment.as_dict(), records, run.folder.stopped_at)
        for plugin, digest in recipe.pop("plugins").items():
            seen = versions.setdefault(plugin, {})
            recipe[plugin] = f"version {seen.setdefault(digest, len(seen) + 1)}"
        if (recipe := flatten(recipe)) not in recipes:
            recipes.append(recipe)
            groups.append({})
        if (twin := groups[recipes.index(recipe)].setdefault(seed, run)) is not run:
            raise InputError(
                f"{twin.folder.path} and {run.folder.path} are one seed of one method; name one"
            )
    stops = [recipe.pop("stopped_at", None) for recipe in recipes]
    if label:
        key = "training.algorithm"
        recipes = [{"algorithm": recipe[key], **recipe, key: label} for recipe in recipes]
    return {
        name if step is None else f"{name}, unfinished at step {step:,}": list(group.values())
        for name, step, group in zip(names_by_difference(recipes, axes), stops, groups, strict=True)
    }


def _reference_of(run: _Run, asked: str | None) -> str | None:
    if run.folder.plugins(identity.WRAPPER):
        return None
    experiment = run.experiment
    return experiment.training.reference_policy(experiment.env) if asked == "auto" else asked
