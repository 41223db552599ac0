"""A sweep's episodes, summed up as a table of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from herding_agents.evaluation.score_table import ScoreRow, score_table
from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.statistics import Estimate, estimate
from herding_agents.sweep.config import TRAIN
from herding_agents.tables import TableStyle

_ALGORITHM = "training.algorithm"

Row = Mapping[str, Any]
Episodes = dict[str, list[Row]]  # By job, of which a cell has one for each training seed.


def label_text(label: object) -> str:
    """As it is written in YAML."""
    return str(label).lower() if str(label) in ("True", "False") else str(label)


def sweep_table(
    rows: Iterable[Row], axes: Sequence[str], metrics: Sequence[Metric], style: TableStyle
) -> str:
    """A line for each policy at each point, from the rows of `results.csv`.

    A trained policy goes by its algorithm, if that is an axis. A policy that does not use an axis
    has one line for all of its values.
    """
    shown = [axis for axis in axes if axis != _ALGORITHM]
    lines: list[ScoreRow] = []
    for policy, labels, episodes in _lines(rows, axes):
        if policy == TRAIN:
            seeds = f"{len(episodes)} seed{'s' * (len(episodes) > 1)}"
            policy = f"{labels.get(_ALGORITHM, 'trained')} ({seeds})"
        lines.append(([policy, *(labels[axis] for axis in shown)], _estimates(episodes, metrics)))
    return score_table(["Policy", *shown], metrics, lines, style)


def _lines(
    rows: Iterable[Row], axes: Sequence[str]
) -> Iterator[tuple[str, dict[str, str], Episodes]]:
    cells: dict[str, dict[tuple[str, ...], Episodes]] = {}
    for row in rows:
        point = tuple(label_text(row[axis]) for axis in axes)
        cell = cells.setdefault(row["policy"], {}).setdefault(point, {})
        cell.setdefault(row["job"], []).append(row)
    for policy, own in cells.items():
        alike: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        for point, episodes in own.items():
            alike.setdefault(tuple(episodes), []).append(point)
        for points in alike.values():
            values = map(set, zip(*points, strict=True))
            labels = [each.pop() if len(each) == 1 else "any" for each in values]
            yield policy, dict(zip(axes, labels, strict=True)), own[points[0]]


def _estimates(episodes: Episodes, metrics: Sequence[Metric]) -> dict[str, Estimate]:
    """A job of another task, or of an earlier release, may lack a metric."""
    found = {}
    for metric in metrics:
        scores = [[row.get(metric.name, "") for row in job] for job in episodes.values()]
        if all(job[0] != "" for job in scores):
            found[metric.name] = estimate(metric, np.array(scores, float))
    return found
