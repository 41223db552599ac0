"""The compiled part of a `Tracker`, which keeps each env's motion: now, and a step before."""

import math

import numpy as np

from herding_env.arrays import Flags, Floats, Integers, Records
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.vectors import length, shortest
from herding_env.mdp.measures import centre_of

NOW, BEFORE = 0, 1
# A slower dog is at rest, and keeps its heading.
_LEAST_SPEED = 1e-9


@kernel
def copy_array(source: Floats, destination: Floats) -> None:
    """Several times faster than numba's own assignment."""
    flat_source, flat_destination = source.ravel(), destination.ravel()
    for index in range(len(flat_source)):
        flat_destination[index] = flat_source[index]


@kernel
def _heading(velocities: Floats, dog: int, at_rest: float) -> float:
    x, y = velocities[dog, 0], velocities[dog, 1]
    return math.atan2(y, x) if abs(x) + abs(y) > _LEAST_SPEED else at_rest


@kernel
def _facing(positions: Floats, dog: int, target: Floats, torus: float) -> float:
    """Towards the target. A dog that faced the flock would know where hidden sheep are."""
    x, y = target[0] - positions[dog, 0], target[1] - positions[dog, 1]
    return math.atan2(shortest(y, torus), shortest(x, torus))


@compiled
def headings_of_travel(
    positions: Floats, velocities: Floats, target: Floats, torus: float
) -> Floats:
    """Point dogs' headings over an episode, from their first `positions` and all `velocities`."""
    headings = np.empty(velocities.shape[:2])
    for dog in range(len(positions)):
        heading = _facing(positions, dog, target, torus)
        for frame in range(len(velocities)):
            heading = headings[frame, dog] = _heading(velocities[frame], dog, heading)
    return headings


@kernel
def _follow_target(goals: Floats, targets: Floats, when: int, env: int) -> None:
    """It writes only when the target has moved."""
    for axis in range(goals.shape[3]):
        if goals[when, env, 0, axis] != targets[when, env, axis]:
            for sheep in range(goals.shape[2]):
                goals[when, env, sheep, axis] = targets[when, env, axis]


@compiled
def move_on(
    motion: Floats,
    kept_targets: Floats,
    goals: Floats,
    has_goals: Flags,
    headings: Floats,
    kept_actions: Floats,
    times: Floats,
    steps: Integers,
    statistics: Records,
    period: float,
    positions: Floats,
    velocities: Floats,
    targets: Floats,
    actions: Floats,
) -> None:
    """What was now becomes what was before, and the last four arguments become what is now."""
    copy_array(motion[NOW], motion[BEFORE])
    copy_array(kept_targets[NOW], kept_targets[BEFORE])
    copy_array(positions, motion[NOW, 0])
    copy_array(velocities, motion[NOW, 1])
    copy_array(targets, kept_targets[NOW])
    copy_array(actions, kept_actions)
    copy_array(headings[NOW], headings[BEFORE])
    size, dogs = goals.shape[2], headings.shape[2]
    every_velocity = velocities.reshape(-1, velocities.shape[2])
    for env in range(len(steps)):
        for when in range(0 if has_goals[env] else 2):
            _follow_target(goals, kept_targets, when, env)
        for dog in range(dogs):
            row = env * (size + dogs) + size + dog
            headings[NOW, env, dog] = _heading(every_velocity, row, headings[NOW, env, dog])
        steps[env] += 1
        times[BEFORE, env], times[NOW, env] = times[NOW, env], steps[env] * period
        statistics[env].last_route_length = length(statistics[env].route)


@compiled
def place(
    motion: Floats,
    kept_targets: Floats,
    goals: Floats,
    has_goals: Flags,
    headings: Floats,
    torus: float,
    steps: Integers,
    envs: Integers,
    positions: Floats,
    velocities: Floats,
    targets: Floats,
) -> None:
    """The last three arguments become what is now and, at an episode's start, what was before."""
    for row, env in enumerate(envs):
        for when in range(2 if steps[env] == 0 else 1):
            copy_array(positions[row], motion[when, 0, env])
            copy_array(velocities[row], motion[when, 1, env])
            copy_array(targets[row], kept_targets[when, env])
            if not has_goals[env]:
                _follow_target(goals, kept_targets, when, env)
            for dog, animal in enumerate(range(goals.shape[2], positions.shape[1])):
                if math.isnan(headings[when, env, dog]):
                    at_rest = _facing(positions[row], animal, targets[row], torus)
                    headings[when, env, dog] = _heading(velocities[row], animal, at_rest)


@kernel
def hide(x: Floats, v: Floats, seen: Flags, target: Floats, torus: float) -> None:
    """Puts the sheep that are not `seen` on the centre of the rest, or else on the target."""
    shown, hidden = np.flatnonzero(seen), np.flatnonzero(~seen)
    for axis in range(x.shape[1]):
        middle, speed = target[axis], 0.0
        if len(shown):
            middle, speed = x[shown, axis].mean(), v[shown, axis].mean()
        if len(shown) and torus:
            centre = centre_of(x[shown], torus)
            middle = centre.imag if axis else centre.real
        for sheep in hidden:
            x[sheep, axis], v[sheep, axis] = middle, speed


@compiled
def hide_absent(
    motion: Floats, targets: Floats, present: Flags, torus: float, steps: Integers, envs: Integers
) -> None:
    for env in envs:
        if not present[env, -1]:
            for when in range(2 if steps[env] == 0 else 1):
                x, v = motion[when, 0, env], motion[when, 1, env]
                hide(x, v, present[env], targets[when, env], torus)
