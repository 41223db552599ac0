"""Getting round walls with the whole map at hand."""

import math
from typing import Any, NamedTuple

import numpy as np

from herding_agents.policies.rules.shepherd.driving import behind
from herding_env.arrays import Complexes, Floats, Records
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length, unit
from herding_env.terrain.geometry import in_use, nearest_wall
from herding_env.terrain.routes import is_clear
from herding_env.terrain.search import begin, detour, new_searches

_DOG_CLEARANCE, _SHEEP_CLEARANCE = 5.0, 12.0
# A search is used again for an end that has moved less than this.
_SAME_END = 8.0


class Searches(NamedTuple):
    """A search for each dog."""

    progress: Records
    nodes: Records
    waiting: Floats
    clearances: Floats

    @classmethod
    def new(cls, count: int, pieces: int) -> "Searches":
        return cls(*new_searches(count, pieces)[:3], np.zeros(count))


@kernel
def _route(
    searches: Searches, row: int, start: complex, end: complex, walls: Floats, clearance: float
) -> tuple[complex, bool]:
    if is_clear(start, end, walls, clearance):
        return end - start, True
    search: Any = searches.progress[row]
    if searches.clearances[row] != clearance or length(search.target - end) > _SAME_END:
        searches.clearances[row] = clearance
        begin(search, searches.waiting[row], end, walls, clearance)
    return detour(start, search, searches.nodes[row], searches.waiting[row], walls, clearance)


@compiled
def route_sheep(searches: Searches, walls: Floats, settings: Records, jobs: Records) -> None:
    """Sets each job's `way` and `room`."""
    for row in range(len(jobs)):
        job, used = jobs[row], in_use(walls[row])
        if job.size:
            clearance = min(settings[row].clearance, math.inf if job.size > 1 else _SHEEP_CLEARANCE)
            job.way = unit(_route(searches, row, job.centre, job.goal, used, clearance)[0])
            side, job.room = behind(job, settings[row]), 0.0
            while job.room < job.radius + 2 * job.gap:  # In steps that cannot pass a wall.
                gap, towards = nearest_wall(job.centre + job.room * side, used)
                if gap < _DOG_CLEARANCE and (towards * side.conjugate()).real > 0:
                    break
                job.room += max(gap - _DOG_CLEARANCE / 2, _DOG_CLEARANCE / 2)


@compiled
def route_dogs(searches: Searches, walls: Floats, dogs: Complexes, jobs: Records) -> None:
    """Turns each job's `move` round the walls."""
    for row in range(len(jobs)):
        job, used, dog = jobs[row], in_use(walls[row]), dogs[row, 0]
        if job.size and not is_clear(dog, dog + job.move, used, _DOG_CLEARANCE / 2):
            leg, is_found = _route(searches, row, dog, job.place, used, _DOG_CLEARANCE)
            if is_found:
                job.move = unit(leg) * min(length(leg), 15.0)
