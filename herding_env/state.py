"""The state of the world, in model units."""

import dataclasses
from typing import Any, Self

from herding_env.arrays import Floats


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """N sheep, M dogs and a target, in D dimensions.

    Every field may have leading axes, for envs or for time.
    """

    sheep_positions: Floats
    """(..., N, D)"""
    sheep_velocities: Floats
    dog_positions: Floats
    """(..., M, D)"""
    dog_velocities: Floats
    target: Floats
    """(..., D)"""
    time: Any
    """A float, or an array with the leading axes."""

    def __getitem__(self, index: Any) -> Self:
        """Indexes the leading axis of every field."""
        return type(self)(**{name: value[index] for name, value in vars(self).items()})

    def copy(self) -> Self:
        """With arrays of its own, which can be written to."""
        return type(self)(**{name: value.copy() for name, value in vars(self).items()})
