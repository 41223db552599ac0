"""The world as the dogs perceive it: the sheep that any of them sees, at positions with errors.

A sheep that no dog sees is put at the centre of those that are seen, with their mean velocity, so
that it gives nothing away. If none is seen, all are put at rest on the target.
"""

import dataclasses

import numpy as np

from herding_env.arrays import Flags, Floats, Integers, Records, read_only
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.random import seeded_normal_pair
from herding_env.mdp.measures import centre_of
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.tracker import Tracker, copy_array
from herding_env.sensing.sight import mark_seen, rules_of_sight

# Two streams for each pair of coordinates, below those of the engine.
_NOISE_STREAM = -20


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
    noise: float,
    torus: float,
    x: Floats,
    v: Floats,
    seen_by: Flags,
    seen: Flags,
    statistics: Records,
    true: Packed,
    seeds: Integers,
    steps: Integers,
    envs: Integers,
) -> None:
    """Sets the perceived positions `x` and velocities `v`, and which sheep are `seen` by any."""
    for env in envs:
        copy_array(true.positions[env], x[env])
        copy_array(true.velocities[env], v[env])
        for dog in range(seen_by.shape[1]):
            for sheep in range(seen.shape[1]):
                seen[env, sheep] = seen_by[env, dog, sheep] | (seen[env, sheep] & (dog > 0))
        for sheep in range(seen.shape[1]):
            for first in range(0, x.shape[2] if noise else 0, 2):
                errors = seeded_normal_pair(seeds[env], steps[env], sheep, _NOISE_STREAM + first)
                for axis in range(first, min(first + 2, x.shape[2])):
                    x[env, sheep, axis] += noise * errors[axis - first]
        statistics[env].sheep_seen = seen[env].sum()
        if statistics[env].sheep_seen < seen.shape[1]:
            _hide(x[env], v[env], seen[env], true.targets[env], torus)


class Sensor(Tracker):
    """Tracks the world that the dogs perceive, so that no measure can give the true one away.

    The errors are fixed by each episode's seed and its count of steps. Without `measures`, it takes
    none of the flock or the task.
    """

    def __init__(self, config: Config, count: int, measures: bool = True) -> None:
        super().__init__(config, count)
        self._takes_measures, sensing = measures, config.sensing
        self._x, self._v = np.zeros((2, *self.step.packed.positions.shape))
        self._mark_seen, seen_by = None, np.ones((count, 0, 0), bool)
        if sensing.hides_sheep:
            self.seen[:], seen_by = False, np.ones(self.step.seen_by.shape, bool)
            self.step = dataclasses.replace(self.step, seen_by=read_only(seen_by))
            self._mark_seen = BoundCall(mark_seen, *rules_of_sight(config), seen_by)
        arrays = self._x, self._v, seen_by, self.seen, self.statistics
        self._perceive = BoundCall(_perceive, sensing.noise, config.terrain.torus, *arrays)

    def sense(self, true: Step, seeds: Integers, steps: Integers) -> Step:
        """The step just made, as it is seen."""
        self._look(true, seeds, steps, self._everyone)
        packed = true.packed
        return self.measure(self._x, self._v, packed.targets, true.actions, packed.dog_headings)

    def look_again(self, true: Step, seeds: Integers, steps: Integers, envs: Integers) -> None:
        """Takes in a jump of the animals or the target in these envs."""
        self._look(true, seeds, steps, np.ascontiguousarray(envs))
        self.jump(envs, self._x[envs], self._v[envs], true.packed.targets[envs])

    def _look(self, true: Step, seeds: Integers, steps: Integers, envs: Integers) -> None:
        if self._mark_seen:
            self._mark_seen.run_on(true.packed, envs)
        self._perceive.run_on(true.packed, seeds, steps, envs)

    def _update(self, envs: Integers) -> None:
        if self._takes_measures:
            super()._update(envs)

    def _increments(self) -> list[tuple[Floats, Floats]]:
        return super()._increments() if self._takes_measures else []

    def _is_at_goal(self) -> Flags:
        if not self._takes_measures:
            return self._at_goal
        return super()._is_at_goal() & (self.statistics["sheep_seen"] > 0)
