"""The world as the dogs perceive it: sheep within their sight, at positions with errors.

A sheep that no dog sees is put at the centre of those that are seen, with their mean velocity, so
that it gives nothing away. If none is seen, all are put at rest on the target.
"""

import numpy as np

from herding_env.arrays import Flags, Floats, Integers, Records
from herding_env.config import Config
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.grid import SLOT_BITS, find_nearest_to_each, key_of, sort_into_grid
from herding_env.kernels.jit import compiled, kernel
from herding_env.kernels.random import seeded_normal_pair
from herding_env.mdp.measures import centre_of
from herding_env.mdp.step import Packed, Step
from herding_env.mdp.tracker import Tracker, copy_array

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
    sight: float,
    noise: float,
    torus: float,
    x: Floats,
    v: Floats,
    seen: Flags,
    statistics: Records,
    true: Packed,
    seeds: Integers,
    steps: Integers,
) -> None:
    """Sets the perceived positions `x` and velocities `v`, and which sheep are `seen`."""
    copy_array(true.positions, x)
    copy_array(true.velocities, v)
    for env in range(len(x)):
        if sight < np.inf:
            _mark_in_sight(x[env], sight, torus, seen[env])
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

    The errors are fixed by each episode's seed and its count of steps.
    """

    def __init__(self, config: Config, count: int) -> None:
        super().__init__(config, count)
        self._x, self._v = np.zeros((2, *self.step.packed.positions.shape))
        rules = config.sensing.sight or np.inf, config.sensing.noise, config.terrain.torus
        self._perceive = BoundCall(_perceive, *rules, self._x, self._v, self.seen, self.statistics)

    def sense(self, true: Step, seeds: Integers, steps: Integers) -> Step:
        """The step just made, as it is seen."""
        self._perceive.run_on(true.packed, seeds, steps)
        return self.measure(self._x, self._v, true.packed.targets, true.actions)

    def look_again(self, true: Step, seeds: Integers, steps: Integers, envs: Integers) -> None:
        """Takes in a jump of the animals or the target in these envs."""
        self._perceive.run_on(true.packed, seeds, steps)
        self.jump(envs, self._x[envs], self._v[envs], true.packed.targets[envs])

    def _is_at_goal(self) -> Flags:
        return super()._is_at_goal() & (self.statistics["sheep_seen"] > 0)
