"""What a dog that cannot see every sheep does about it: it remembers, and it searches."""

import cmath
import math

import numpy as np

from herding_agents.policies.rules.shepherd.data import View
from herding_env.arrays import Integers, Records
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import direction, dot, length, unit

# A remembered sheep is taken to be a seen one that is nearer to it than this.
_SAME_SHEEP = 8.0
# The spiral's least and greatest radius, and the distance between its turns.
_SPIRAL, _PITCH = (200.0, 520.0), 130.0

SEARCH = np.dtype([("radius", np.float64), ("most_seen", np.int64), ("lost_for", np.int64)])


@compiled
def recall_sheep(
    view: View, last: View, ages: Integers, settings: Records, searches: Records
) -> None:
    """Adds to `view` those sheep of the `last` one that have been out of sight only briefly."""
    for row in range(len(searches)):
        seen = count = view.sheep_counts[row]
        search, last_ages = searches[row], ages[row].copy()
        search.most_seen, ages[row] = max(search.most_seen, seen), 0
        search.lost_for = 0 if seen else search.lost_for + 1
        drift = view.velocities[row, :seen].sum() / max(seen, 1)
        for old in range(last.sheep_counts[row]):
            place = last.sheep[row, old] + drift
            is_hidden = count < view.sheep.shape[1] and last_ages[old] < settings[row].memory
            for one in range(seen * is_hidden):
                offset = view.sheep[row, one] - place
                is_hidden &= dot(offset, offset) > _SAME_SHEEP**2
            if is_hidden:
                view.sheep[row, count], view.velocities[row, count] = place, drift
                view.goals[row, count], ages[row, count] = last.goals[row, old], last_ages[old] + 1
                count += 1
        view.sheep_counts[row] = count


@compiled
def search_for_sheep(view: View, searches: Records, jobs: Records) -> None:
    """A dog that knows of no sheep goes to where they last were, and then spirals outwards."""
    for row in range(len(jobs)):
        search, job, dog = searches[row], jobs[row], view.dogs[row, 0]
        if view.sheep_counts[row] or view.keeps_out:
            continue
        if search.most_seen and length(job.goal - job.centre) < view.goal_radius:
            job.move = 0j  # It has left them at their goal.
        elif search.most_seen and length(job.centre - dog) > 30 and search.lost_for < 60:
            job.move = 10 * unit(job.centre - dog)
        else:
            search.lost_for, turn = 60, 20 / max(length(dog), _SPIRAL[0])
            search.radius += _PITCH * turn / (2 * math.pi)
            if not _SPIRAL[0] <= search.radius <= _SPIRAL[1]:
                search.radius = _SPIRAL[0]
            job.move = search.radius * direction(cmath.phase(dog) + 4 * turn) - dog
