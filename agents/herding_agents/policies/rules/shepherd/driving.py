"""Where a dog stands to do its job, and how it gets there without going through the sheep."""

import cmath
import math
from typing import Any

from herding_agents.policies.rules.shepherd.data import View
from herding_env.arrays import Records
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import cross, direction, dot, length, unit

_GAPS = (2.0, 100.0)
# A dog that is nearer than this to its place has arrived.
_ARRIVED = 12.0
# How far round the sheep a dog looks ahead, in radians.
_STRIDE = 0.5


@kernel
def behind(job: Any, settings: Any) -> complex:
    """The direction from the sheep to the dog's place."""
    drift = min(max(settings.damping * cross(job.way, job.velocity), -0.6), 0.6)
    return complex(-job.way * direction(job.turn - drift))


@kernel
def _depth(job: Any, view: View, row: int, side: complex) -> float:
    """How far the job's sheep reach from their centre, to that side."""
    depth = 0.0
    for sheep in range(view.sheep_counts[row]):
        offset = view.sheep[row, sheep] - job.centre
        if dot(offset, offset) <= 1.0001 * job.radius**2:
            depth = max(depth, dot(offset, side))
    return depth


@kernel
def _keep_off(view: View, row: int, distance: float) -> complex:
    """Where a dog with nothing to do goes."""
    dog, away = view.dogs[row, 0], 0j
    if view.keeps_out:
        return complex(view.goal_radius * unit(dog) - dog)
    for sheep in range(view.sheep_counts[row]):
        offset = dog - view.sheep[row, sheep]
        away += unit(offset) * max(distance - length(offset), 0.0)
    return unit(away) * min(length(away), 30.0)


@compiled
def take_places(view: View, settings: Records, jobs: Records) -> None:
    """Sets each job's `place` and `move`. The gap follows how fast the sheep are seen to go."""
    for row in range(len(jobs)):
        job, rule, dog = jobs[row], settings[row], view.dogs[row, 0]
        if not job.size:
            job.move = _keep_off(view, row, 2.5 * max(job.gap, rule.first_gap))
            job.place = dog + job.move
            continue
        if job.is_new:
            job.gap = (job.gap + rule.first_gap) / 2 if job.gap else rule.first_gap
        side, spoke = behind(job, rule), dog - job.centre
        depth = _depth(job, view, row, side)
        excess = length(job.velocity) - job.speed
        if excess > 0 or length(dog - job.place) < _ARRIVED + 0.2 * length(spoke):
            job.gap = min(max(job.gap + rule.gap_gain * excess, _GAPS[0]), _GAPS[1])
        standoff = min(depth + job.gap, job.room)
        job.place = job.centre + standoff * side

        # Round the sheep at a wide berth, which narrows as the dog comes behind them.
        angle, berth = cmath.phase(side * spoke.conjugate()), job.radius + rule.berth * job.gap
        stride = _STRIDE + math.acos(min(berth / max(length(spoke), 1e-9), 1.0))
        turn = min(max(angle, -stride), stride)
        radius = standoff + (berth - standoff) * min(abs(angle - turn) / 0.7, 1.0)
        ahead = job.centre + radius * direction(cmath.phase(spoke) + turn)
        job.move = ahead - dog
