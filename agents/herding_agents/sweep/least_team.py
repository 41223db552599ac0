"""`sweep.least_team`: the search for the fewest dogs that herd each flock, and what it found.

A team that fails runs to the horizon, and so costs far more than one that succeeds. The search
therefore goes down from the largest team, and stops at the first that fails after one that has
succeeded. A failure before that may be one of too many dogs.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from herding_agents.sweep.grid import Entry, Sweep
from herding_agents.sweep.running.jobs import Job, JobResult, Success

LEAST_TEAM = "least_team"


class Search(NamedTuple):
    """How far it has got, for one policy and one flock."""

    policy: str
    sheep: int
    least_team: int | None
    """The smallest that has succeeded from more than half of the starts."""
    next_job: Job | None


def searches(sweep: Sweep, outcomes: Mapping[str, JobResult]) -> list[Search]:
    """One for each policy and flock size, as far as `outcomes` take it. A plain grid has none."""
    teams: dict[tuple[str, int], dict[int, Entry]] = {}
    for entry in sweep.entries if sweep.config.least_team else ():
        labels = sweep.labels(entry.point)
        line = teams.setdefault((entry.policy, int(labels["flock.size"])), {})
        line[int(labels["dogs.count"])] = entry
    return [Search(*names, *_descend(line, outcomes)) for names, line in teams.items()]


def slope(found: list[Search]) -> float:
    """Of the least-squares line through the origin, for the least team against √sheep."""
    roots = np.sqrt([search.sheep for search in found])
    return float(roots @ np.array([search.least_team for search in found]) / (roots @ roots))


def _descend(
    line: Mapping[int, Entry], outcomes: Mapping[str, JobResult]
) -> tuple[int | None, Job | None]:
    least = None
    for dogs, entry in sorted(line.items(), reverse=True):
        if (result := entry.result(outcomes)) is None and isinstance(entry.job, Job):
            return least, entry.job
        if not isinstance(result, Success):  # It raised an error, so the least team is unknown.
            return None, None
        if result.scores["success"].mean() > 0.5:
            least = dogs
        elif least is not None:
            break
    return least, None
