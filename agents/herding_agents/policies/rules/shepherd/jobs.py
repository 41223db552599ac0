"""Which sheep a dog works next. Dogs that see the same world agree, with no word between them."""

import math
from typing import Any

import numpy as np

from herding_agents.policies.rules.shepherd.data import View
from herding_env.arrays import Complexes, Flags, Integers, Records
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import cross, dot, length, unit

# A wider goal is meant to hold each sheep, and a narrower one the flock's centre.
_WIDE_GOAL = 35.0
# Goals that are nearer to each other than this are one.
_SAME_GOAL = 100.0
# A dog keeps to the sheep that it was working if they have moved less than this.
_SAME_SHEEP = 15.0


@kernel
def _label_groups(sheep: Complexes, link: float) -> tuple[Integers, int]:
    labels, order = np.full(len(sheep), -1), np.empty(len(sheep), np.int64)
    groups = found = done = 0
    for first in range(len(sheep)):
        if labels[first] < 0:
            labels[first], order[found] = groups, first
            found, groups = found + 1, groups + 1
        while done < found:
            for other in range(first, len(sheep)):
                offset = sheep[other] - sheep[order[done]]
                if labels[other] < 0 and dot(offset, offset) < link * link:
                    labels[other], order[found] = groups - 1, other
                    found += 1
            done += 1
    return labels, groups


@kernel
def _take(job: Any, view: View, row: int, chosen: Flags, settings: Any) -> int:
    """Makes the `chosen` sheep the job, and gives the one that is farthest from their centre."""
    size, centre, velocity, goal, fastest = 0, 0j, 0j, 0j, 0.0
    for sheep in range(len(chosen)):
        if chosen[sheep]:
            size, centre = size + 1, centre + view.sheep[row, sheep]
            velocity, goal = velocity + view.velocities[row, sheep], goal + view.goals[row, sheep]
            fastest = max(fastest, length(view.velocities[row, sheep]))
    job.size, job.centre, job.goal, job.radius = size, centre / size, goal / size, -1.0
    job.velocity = unit(velocity) * max(length(velocity) / size, settings.gentleness * fastest)
    job.speed, farthest = (
        min(settings.speed if size > 1 else settings.fetch_speed, job.top_speed),
        0,
    )
    for sheep in range(len(chosen)):
        if chosen[sheep] and length(view.sheep[row, sheep] - job.centre) > job.radius:
            job.radius, farthest = length(view.sheep[row, sheep] - job.centre), sheep
    return farthest


@kernel
def _nearest_goal_first(view: View, row: int) -> Flags:
    """The sheep that share the nearest goal which some sheep has yet to reach."""
    count, best, goal = view.sheep_counts[row], math.inf, view.goals[row, 0]
    for sheep in range(count):
        distance = length(view.goals[row, sheep] - view.sheep[row, sheep])
        if view.goal_radius < distance < best:
            best, goal = distance, view.goals[row, sheep]
    is_due: Flags = np.abs(view.goals[row, :count] - goal) < _SAME_GOAL
    return is_due


@kernel
def _drive_groups(job: Any, view: View, row: int, settings: Any) -> None:
    """The group that is farthest from the goal goes to the next on its way, or else to the goal."""
    sheep, is_due = view.sheep[row, : view.sheep_counts[row]], _nearest_goal_first(view, row)
    last_centre, was_busy = job.centre, job.size > 0
    labels, groups = _label_groups(sheep, settings.link)
    centres, sizes = np.zeros(groups, np.complex128), np.zeros(groups)
    for one in range(len(sheep)):
        centres[labels[one]] += sheep[one] * is_due[one]
        sizes[labels[one]] += is_due[one]
    centres /= np.maximum(sizes, 1)
    _take(job, view, row, is_due, settings)
    if job.radius > 0.8 * settings.spread:
        goal, chosen, most = job.goal, 0, -math.inf
        for group in range(groups):
            if sizes[group]:
                loyalty = 30.0 * was_busy * (length(centres[group] - last_centre) < _SAME_SHEEP)
                need = length(centres[group] - goal) + loyalty
                if need > most:
                    chosen, most = group, need
        stray = _take(job, view, row, is_due & (labels == chosen), settings)
        nearest = direct = length(job.goal - job.centre)
        for group in range(groups):
            leg = length(centres[group] - job.centre)
            if sizes[group] and group != chosen and leg < min(nearest, direct):
                nearest, job.goal = leg, centres[group]
        if job.radius > settings.spread * max(1.0, math.sqrt(job.size / 100)):
            centre = job.centre
            _take(job, view, row, np.abs(sheep - sheep[stray]) < settings.link / 2, settings)
            job.goal = centre
        if job.goal != goal:
            return
    distance = length(job.goal - job.centre)
    job.is_flock, job.speed = True, min(job.speed, 0.3 + distance / settings.braking)
    if distance < view.goal_radius * (0.3 if was_busy else 0.65):
        job.size = 0


@kernel
def _share_group(job: Any, dogs: Complexes, arc: float) -> None:
    """The dogs stand on an arc behind it, in the order in which they are now."""
    way, rank = job.goal - job.centre, 0
    for other in range(1, len(dogs)):
        rank += cross(way, dogs[other] - dogs[0]) > 0
    job.turn = (rank - (len(dogs) - 1) / 2) * min(arc, 2.4 / len(dogs))


@kernel
def _fetch_singly(job: Any, view: View, row: int, settings: Any) -> None:
    """The best pair of a free dog and a free sheep is matched, until this dog has its sheep."""
    count, dogs = view.sheep_counts[row], view.dogs[row, : view.dog_counts[row]]
    sheep, goals = view.sheep[row, :count], view.goals[row, :count]
    needs = np.abs(goals - sheep) - 0.9 * view.goal_radius
    if view.keeps_out:
        needs = settings.watch - needs
    for one in range(count if job.size else 0):
        needs[one] += 0.2 * view.goal_radius * (length(sheep[one] - job.centre) < _SAME_SHEEP)
    is_free, job.size = np.ones(len(dogs), np.bool_), 0
    while is_free[0]:
        least, pair = math.inf, (-1, -1)
        for one in range(count):
            for dog in range(len(dogs) if needs[one] > 0 else 0):
                weight = settings.urgency if view.keeps_out else settings.priority
                cost = length(sheep[one] - dogs[dog]) - weight * needs[one]
                if is_free[dog] and cost < least:
                    least, pair = cost, (dog, one)
        dog, one = pair
        if dog < 0:
            return
        is_free[dog] = False
        for other in range(count):
            is_alike = length(goals[other] - goals[one]) < _SAME_GOAL
            if is_alike and length(sheep[other] - sheep[one]) < settings.link * 0.7:
                needs[other] = 0.0
    _take(job, view, row, np.arange(count) == one, settings)
    if view.keeps_out:
        job.goal, job.speed = job.centre + 100 * unit(job.centre - job.goal), settings.guard_speed


@compiled
def choose_jobs(view: View, settings: Records, jobs: Records) -> None:
    for row in range(len(jobs)):
        job, last_centre = jobs[row], jobs[row].centre
        job.is_flock = False
        if not view.sheep_counts[row]:
            job.size = 0
        elif view.keeps_out or view.goal_radius > _WIDE_GOAL:
            _fetch_singly(job, view, row, settings[row])
        else:
            _drive_groups(job, view, row, settings[row])
            _share_group(job, view.dogs[row, : view.dog_counts[row]], settings[row].arc)
        job.is_new = length(job.centre - last_centre) > 2 * _SAME_SHEEP
        job.way, job.room = unit(job.goal - job.centre), math.inf
