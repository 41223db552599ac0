"""The world as the dogs perceive it: sheep within their sight, at positions with errors.

A sheep that no dog sees is put at the centre of those that are seen, with their mean velocity, so
that it gives nothing away. If none is seen, all are put at rest on the target.
"""

import dataclasses

import numpy as np

from herding_env.arrays import Flags, Floats, Integers
from herding_env.config import Config
from herding_env.kernels.grid import SLOT_BITS, find_nearest_to_each, key_of, sort_into_grid
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.random import seeded_normal_pair
from herding_env.state import State
from herding_env.tasks.measures import FlockStatistics, centre_of, real_fields
from herding_env.tasks.step import Packed, Step, read_only, view_as_state

# Two streams for each pair of coordinates, below those of the engine.
_NOISE_STREAM = -20


@kernel
def _mark_in_sight(animals: Floats, sight: float, torus: float, seen: Flags) -> None:
    """A sheep is seen if its nearest dog sees it."""
    grid = sort_into_grid(animals, np.arange(len(seen)), torus)
    find_nearest_to_each(grid, animals[len(seen) :])
    for slot in range(len(seen)):
        seen[grid.order[slot]] = grid.keys[slot] <= key_of(sight * sight, SLOT_BITS)


@kernel
def _hide(x: Floats, v: Floats, seen: Flags, target: Floats, torus: float) -> None:
    shown, hidden = np.flatnonzero(seen), np.flatnonzero(~seen)
    for axis in range(x.shape[1]):
        place, speed = target[axis], 0.0
        if len(shown):
            place, speed = x[shown, axis].mean(), v[shown, axis].mean()
        if len(shown) and torus:
            centre = centre_of(x[shown], torus)
            place = centre.imag if axis else centre.real
        for sheep in hidden:
            x[sheep, axis], v[sheep, axis] = place, speed


@compiled
def _perceive(
    x: Floats,
    v: Floats,
    targets: Floats,
    seeds: Integers,
    steps: Integers,
    rules: tuple[float, float, float],
    seen: Flags,
) -> None:
    """Changes the true positions `x` and velocities `v` into the perceived ones."""
    sight, noise, torus = rules
    for env in range(len(x)):
        seen[env] = True
        if sight < np.inf:
            _mark_in_sight(x[env], sight, torus, seen[env])
        for sheep in range(seen.shape[1]):
            for axis in range(0, x.shape[2] if noise else 0, 2):
                errors = seeded_normal_pair(seeds[env], steps[env], sheep, _NOISE_STREAM + axis)
                for own in range(axis, min(axis + 2, x.shape[2])):
                    x[env, sheep, own] += noise * errors[own - axis]
        if not seen[env].all():
            _hide(x[env], v[env], seen[env], targets[env], torus)


class _Perception:
    """A state as it is perceived, in arrays that change in place."""

    def __init__(self, config: Config, true: State) -> None:
        self._true = true
        self._rules = config.sensing.sight or np.inf, config.sensing.noise, config.terrain.torus
        count, animals = len(true.time), config.flock.size + config.dogs.count
        self.positions, self.velocities = np.zeros((2, count, animals, config.dimensions))
        self.seen = np.zeros((count, config.flock.size), bool)
        self.state = view_as_state(config, self.positions, self.velocities, true.target, true.time)

    def update(self, seeds: Integers, steps: Integers) -> None:
        true, x, v = self._true, self.positions, self.velocities
        np.concatenate([true.sheep_positions, true.dog_positions], axis=1, out=x)
        np.concatenate([true.sheep_velocities, true.dog_velocities], axis=1, out=v)
        _perceive(x, v, true.target, seeds, steps, self._rules, self.seen)


class Sensor:
    """Applies `sensing.sight` and `sensing.noise` to `step`, as that changes."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._now, self._before = (
            _Perception(step.config, own) for own in (step.state, step.previous)
        )
        arrays = (
            read_only(self._now.positions),
            read_only(self._now.velocities),
            step.packed.targets,
        )
        self._flock = FlockStatistics(step.config, *arrays)
        self._packed = Packed(*arrays, self._flock.values)
        self._statistics = real_fields(read_only(self._flock.values))

    def perceive(self, seeds: Integers, steps: Integers, with_previous: bool) -> Step:
        """The step as it is seen. The errors are fixed by each episode's seed and step count."""
        self._now.update(seeds, steps)
        if with_previous:
            self._before.update(seeds, np.maximum(steps - 1, 0))
        self._flock.update()
        seen = self._now.seen
        # The hidden sheep stand on the centre, and must not make the flock look tighter.
        self._flock.values["dispersion"] *= seen.shape[1] / np.maximum(seen.sum(axis=1), 1)
        return dataclasses.replace(
            self._step,
            state=self._now.state,
            previous=self._before.state,
            measures={**self._step.measures, **self._statistics},
            seen=read_only(seen),
            packed=self._packed,
        )
