"""Raising the difficulty of training episodes as the learner solves them."""

from collections.abc import Sequence

import numpy as np

from herding_agents.policies.networks import Arrays
from herding_env.arrays import Flags, Floats, Integers

_FIRST_CEILING = 0.1
# The ceiling is steady where half of the episodes end at their goal. Each moves it by this much.
_RATE = 0.002


class Curriculum:
    """Each variant draws its difficulties evenly from 0 up to a ceiling of its own."""

    def __init__(self, variant_of_env: Integers) -> None:
        self._variant_of_env = variant_of_env
        self.ceilings = np.full(variant_of_env.max() + 1, _FIRST_CEILING)
        # As it was when each env's episode began, so that a resumed run can play that again.
        self._of_envs = self.ceilings[variant_of_env]

    def note(self, ended: Flags, at_goal: Flags) -> None:
        np.add.at(self.ceilings, self._variant_of_env[ended], _RATE * (2 * at_goal[ended] - 1))
        self.ceilings.clip(_FIRST_CEILING, 1, out=self.ceilings)
        self._of_envs[ended] = self.ceilings[self._variant_of_env[ended]]

    def difficulties(self, seeds: Sequence[int], starting: Flags) -> Floats:
        shares = np.zeros(len(starting))
        for env in np.flatnonzero(starting).tolist():
            shares[env] = np.random.default_rng([seeds[env], 1]).random()
        return np.asarray(shares * self._of_envs)

    def state(self) -> Arrays:
        return {"curriculum/ceilings": self.ceilings, "curriculum/of_envs": self._of_envs}

    def restore(self, state: Arrays) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
