"""Getting round walls with nothing but the last few points at which a dog's beams met them.

It is a bug algorithm (Lumelsky and Stepanov, 1987): go straight until a wall is in the way, follow
that wall, and leave it once the way is free and leads nearer to the goal than the wall was met.
"""

import math
from typing import Any

import numpy as np

from herding_agents.policies.rules.shepherd.driving import behind
from herding_env.arrays import Complexes, Records
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import cross, direction, dot, length, unit

_POINTS, _SPACING = 256, 7.0
_TURNS = 32
_DOG_CLEARANCE, _DOG_LOOKAHEAD, _SQUEEZE = 7.0, 30.0, 10.0

# A dog that has followed a wall for so many steps is going round in circles.
_PATIENCE = 30

_BUG = np.dtype([("contact", complex), ("side", float), ("met_at", float), ("steps", np.int64)])
WALLS = np.dtype(
    [("points", complex, _POINTS), ("count", np.int64)]
    + [(mover, _BUG) for mover in ("flock", "stray", "dog")]
)


@kernel
def _known(walls: Any) -> Complexes:
    return walls.points[: min(walls.count, _POINTS)]  # type: ignore[no-any-return]


@compiled
def remember_walls(hits: Complexes, walls: Records) -> None:
    """`hits` is (rows, beams), with NaN for a beam that met nothing. The oldest are forgotten."""
    for row in range(len(walls)):
        for hit in hits[row]:
            is_new = not np.isnan(hit)
            for point in _known(walls[row])[: _POINTS * is_new]:
                is_new &= dot(point - hit, point - hit) > _SPACING**2
            if is_new:
                walls[row].points[walls[row].count % _POINTS] = hit
                walls[row].count += 1


@kernel
def _free_run(points: Complexes, start: complex, way: complex, clearance: float) -> float:
    """How far one can go that way before a point is beside the path, within `clearance`."""
    run = math.inf
    for point in points:
        ahead = dot(way, point - start)
        if abs(cross(way, point - start)) < min(clearance, 4 * ahead):
            run = min(run, ahead)
    return run


@kernel
def _first_free(
    points: Complexes, start: complex, way: complex, side: float, clearance: float, ahead: float
) -> tuple[complex, int]:
    """The first free direction as `way` is turned to one side, and how many turns that took."""
    turn = direction(side * 2 * math.pi / _TURNS)
    for turns in range(_TURNS):
        if _free_run(points, start, way, clearance) > ahead:
            return way, turns
        way *= turn
    return -way, _TURNS


@kernel
def _bug_way(
    bug: Any, points: Complexes, start: complex, goal: complex, clearance: float, ahead: float
) -> complex:
    way, distance = unit(goal - start), length(goal - start)
    run = _free_run(points, start, way, clearance)
    if run > distance - clearance or (
        bug.side and distance - min(run, 2 * ahead) < bug.met_at - 2 * ahead
    ):
        bug.side = 0.0
    if not bug.side and run > min(ahead, distance - clearance):
        return way
    if not bug.side:
        _, left = _first_free(points, start, way, 1.0, clearance, 2 * ahead)
        _, right = _first_free(points, start, way, -1.0, clearance, 2 * ahead)
        bug.side, bug.met_at, bug.contact = (
            1.0 if left <= right else -1.0,
            distance,
            start + run * way,
        )
        bug.steps = 0
    nearest, contact = math.inf, bug.contact
    for point in points:  # The wall that is being followed, and no other that happens to be near.
        if length(point - bug.contact) < 2 * clearance and length(point - start) < nearest:
            nearest, contact = length(point - start), point
    bug.contact, bug.steps = contact, bug.steps + 1
    if nearest > 3 * ahead:
        bug.side = 0.0
        return way
    return _first_free(points, start, unit(contact - start), bug.side, clearance, ahead)[0]


@kernel
def _shy_away(points: Complexes, start: complex, reach: float) -> complex:
    """Away from the points within `reach`. It grows to length 1 as the nearest is touched."""
    away, most = 0j, 0.0
    for point in points:
        closeness = max(1 - length(start - point) / reach, 0.0)
        away, most = away + closeness**2 * unit(start - point), max(most, closeness)
    return most * unit(away)


@compiled
def steer_sheep(settings: Records, walls: Records, jobs: Records) -> None:
    """Sets each job's `way` and `room`."""
    for row in range(len(jobs)):
        job, points = jobs[row], _known(walls[row])
        bug = walls[row].flock if job.is_flock else walls[row].stray
        if job.is_new:
            walls[row].stray.side = 0.0
        if job.size and len(points):
            clearance = min(settings[row].clearance, job.radius + 15)
            ahead = settings[row].lookahead + clearance
            if length(job.goal - job.centre) < 2 * ahead:  # It may be beyond a narrow gate.
                clearance = min(clearance, _SQUEEZE)
            way = _bug_way(bug, points, job.centre, job.goal, clearance, ahead)
            away = _shy_away(points, job.centre, 2.5 * clearance) * (job.size > 1)
            job.way = unit(way + settings[row].shyness * away)
            side = behind(job, settings[row])
            job.room = _free_run(points, job.centre, side, 1.5 * _DOG_CLEARANCE) - _DOG_CLEARANCE


@compiled
def steer_dogs(dogs: Complexes, hits: Complexes, walls: Records, jobs: Records) -> None:
    """Turns each job's `move` round the walls."""
    for row in range(len(jobs)):
        job, points, bug, dog = jobs[row], _known(walls[row]), walls[row].dog, dogs[row, 0]
        if job.is_new or bug.steps > _PATIENCE:
            bug.side, bug.steps = 0.0, 0
        if job.size > 1:  # It keeps to the sheep's side of every wall.
            spoke = dog + job.move - job.centre
            room = _free_run(points, job.centre, unit(spoke), 1.5 * _DOG_CLEARANCE) - _DOG_CLEARANCE
            job.move -= unit(spoke) * max(length(spoke) - room, 0.0)
        if len(points) and job.move:
            way = _bug_way(bug, points, dog, dog + job.move, _DOG_CLEARANCE, _DOG_LOOKAHEAD)
            job.move = way * (_DOG_LOOKAHEAD / 2 if bug.side else length(job.move))
            job.move += _DOG_LOOKAHEAD / 2 * _shy_away(hits[row][~np.isnan(hits[row])], dog, 5.0)
