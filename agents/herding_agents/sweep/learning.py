"""Learning curves over seeds, from the evaluations that training runs have stored."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from herding_agents.evaluation.metrics import metrics_of, recorded_metric
from herding_agents.evaluation.naming import names_by_difference
from herding_agents.evaluation.score_table import chosen_metrics
from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.validation import evaluate
from herding_agents.sweep.method_curves import History, MethodCurves
from herding_agents.sweep.stored import StoredSweep
from herding_agents.tables import read_csv
from herding_agents.training.config import Experiment
from herding_agents.training.run_folder import RunFolder
from herding_env import InputError
from herding_env.config.layers import flatten
from herding_env.identity import WRAPPER, Plugin
from herding_env.recording.storage import PathLike, reading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Folders = PathLike | Sequence[PathLike]


class _Run(NamedTuple):
    path: Path
    experiment: Experiment
    plugins: list[Plugin]
    history: History


@dataclasses.dataclass(frozen=True, eq=False)
class LearningCurves:
    """What `learning_curves` found."""

    metrics: list[Metric]
    methods: list[MethodCurves]

    def __repr__(self) -> str:
        return f"<LearningCurves of {', '.join(method.label for method in self.methods)}>"

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each point of each curve, as `pandas.DataFrame` takes them."""
        rows = []
        for method, metric in itertools.product(self.methods, self.metrics):
            names = {"method": method.name, "seeds": len(method.histories), "metric": metric.name}
            level = {"reference": method.reference_scores.get(metric.name)}
            for step, *band in np.transpose([method.steps, *method.band(metric)]).tolist():
                ends = dict(zip(("mean", "low", "high"), band, strict=True))
                rows.append(names | {"step": int(step)} | ends | level)
        return rows

    def figure(self) -> "Figure":
        """A matplotlib figure as wide as a page of a paper, with a panel for each metric."""
        from herding_agents.sweep.learning_chart import learning_chart  # Slow to import.

        return learning_chart(self.metrics, self.methods)


def learning_curves(
    folders: Folders | Mapping[str, Folders],
    metrics: Iterable[str] | None = None,
    reference: str | None = "auto",
) -> LearningCurves:
    """The scores on the validation starts against the step, pooled over each method's seeds.

    Args:
        folders: Run folders, or those of sweeps. Runs that differ only in their seed are one
            method, which is named by how it differs from the others. Or a dict from your own
            names to each method's folders.
        metrics: Columns of `evaluations.csv`. By default the task's first two metrics.
        reference: A policy to score on the same starts, for a level line, or None. By default it
            is the task's heuristic. Runs that were trained in a wrapper get no such line, since
            the wrapper is not at hand.
    """
    if isinstance(folders, Mapping):
        methods = {str(name): _open(own)[0] for name, own in folders.items()}
    else:
        methods = _pool(*_open(folders))
    if not methods:
        raise InputError("name at least one run folder")
    runs = [run for own in methods.values() for run in own]
    known = metrics_of(runs[0].experiment.env)
    shared = [name for name in runs[0].history if all(name in run.history for run in runs)]
    measured = {name: known.get(name) or recorded_metric(name, {}) for name in shared}
    measured["cost"] = dataclasses.replace(measured["cost"], label="Cost", better="lower")
    del measured["step"]
    chosen = chosen_metrics(measured, list(measured)[:2] if metrics is None else metrics)
    if not chosen:
        raise InputError("name at least one metric")
    found, scores = [], dict[str, dict[str, float]]()
    for name, own in methods.items():
        experiment, policy = own[0].experiment, _reference_of(own[0], reference)
        trial = policy, experiment.variant_configs(), experiment.training.evaluation_episodes
        if (key := repr(trial)) not in scores:  # Methods that share an env share its score.
            scores[key] = evaluate(policy, *trial[1:])[0] if policy else {}
        found.append(MethodCurves(name, [run.history for run in own], policy, scores[key]))
    return LearningCurves(chosen, found)


def _open(folders: Folders) -> tuple[list[_Run], list[str]]:
    """The runs, each once, and the axes of the sweeps that they came from."""
    paths, axes = [], []
    for folder in [folders] if isinstance(folders, str | os.PathLike) else folders:
        if (Path(folder) / "sweep.json").exists():
            sweep = StoredSweep.open(folder)
            if not sweep.runs:
                raise InputError(f"the sweep in {folder} trained nothing, so it has no curves")
            paths += sweep.runs
            axes += sweep.axes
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
    return _Run(path, run.experiment(), run.description()["plugins"], history)


def _pool(runs: list[_Run], axes: list[str]) -> dict[str, list[_Run]]:
    versions: dict[str, list[str]] = {}
    recipes: list[dict[str, Any]] = []
    groups: list[dict[int, _Run]] = []
    for run in runs:
        recipe = flatten(run.experiment.as_dict())
        seed = recipe.pop("training.seed")
        for plugin in run.plugins:
            key, digest = f"{plugin['kind']} {plugin['name']}", plugin["digest"]
            versions[key] = list(dict.fromkeys([*versions.get(key, []), digest]))
            recipe[key] = f"{recipe.get(key, 'version')} {versions[key].index(digest) + 1}"
        if recipe not in recipes:
            recipes.append(recipe)
            groups.append({})
        if (twin := groups[recipes.index(recipe)].setdefault(seed, run)) is not run:
            raise InputError(f"{twin.path} and {run.path} are one seed of one method; name one")
    names = names_by_difference(recipes, axes)
    return {name: list(group.values()) for name, group in zip(names, groups, strict=True)}


def _reference_of(run: _Run, asked: str | None) -> str | None:
    if any(plugin["kind"] == WRAPPER for plugin in run.plugins):
        return None
    experiment = run.experiment
    return experiment.training.reference_policy(experiment.env) if asked == "auto" else asked
