"""The world as the dogs perceive it: the sheep that any of them sees, at positions with errors.

A sheep that no dog sees is put at the centre of those that are seen, with their mean velocity, so
that it gives nothing away. If none is seen, all are put at rest on the target.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Flags, Floats, Integers, Records, read_only
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled
from herding_env.kernels.random import seeded_normal_pair
from herding_env.mdp.motion import copy_array, hide
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.tracker import Tracker
from herding_env.sensing.sight import mark_seen, senses_of
from herding_env.state import DrawnStart

# Two streams for each pair of coordinates, below those of the engine.
_NOISE_STREAM = -20


@compiled
def _perceive(
    senses: Records,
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
        noise = senses[env].noise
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
            hide(x[env], v[env], seen[env], true.targets[env], torus)


class Sensor(Tracker):
    """Tracks the world that the dogs perceive, so that no measure can give the true one away.

    The errors are fixed by each episode's seed and its count of steps. Without `measures`, it takes
    none of the flock or the task.
    """

    def __init__(self, config: Config, count: int, measures: bool = True) -> None:
        super().__init__(config, count)
        self._takes_measures, sensing = measures, config.sensing
        self._hide_absent = None  # They are never seen, and so are hidden with the rest.
        self._x, self._v = np.zeros((2, *self.step.packed.positions.shape))
        self._senses, torus = senses_of(sensing, count), float(config.terrain.torus)
        self._mark_seen = None
        seen_by: Flags = np.ones((count, 0, 0), bool)
        if sensing.hides_sheep:
            self.seen[:], seen_by = False, np.ones(self.step.seen_by.shape, bool)
            self.step = dataclasses.replace(self.step, seen_by=read_only(seen_by))
            self._mark_seen = BoundCall(mark_seen, self._senses, torus, sensing.occlusion, seen_by)
        arrays = self._x, self._v, seen_by, self.seen, self.statistics
        self._perceive = BoundCall(_perceive, self._senses, torus, *arrays)

    def sense(self, true: Step, seeds: Integers, steps: Integers, goals: Floats | None) -> Step:
        """The step just made, as it is seen. `goals` are given if they have moved."""
        self._look(true, seeds, steps, self._everyone)
        targets, headings = true.packed.targets, true.packed.dog_headings
        return self.measure(self._x, self._v, targets, true.actions, headings, goals)

    def restart(self, envs: Integers, starts: Sequence[DrawnStart]) -> None:
        super().restart(envs, starts)
        for env, start in zip(envs, starts, strict=True):
            if start.level:
                self._senses[env] = senses_of(start.level.sensing)[0]

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        super().restore(saved)
        config = self.step.config
        for env, difficulty in enumerate(self.difficulties if config.has_levels else ()):
            self._senses[env] = senses_of(config.at_difficulty(difficulty).sensing)[0]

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
