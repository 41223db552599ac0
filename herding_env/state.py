"""The state of the world, in model units."""

import dataclasses
from typing import Any, NamedTuple, Self

import numpy as np

from herding_env.arrays import Flags, Floats

_DERIVED: Any = None


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """N sheep, M dogs, a target and walls, in D dimensions.

    Every field may have leading axes, for envs or for time. The last four may be left out.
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
    walls: Floats = _DERIVED
    """(..., pieces, 5): x1, y1, x2, y2, radius. Unused rows have radius 0. By default, none."""
    goals: Floats = _DERIVED
    """(..., N, D): where each sheep should go. By default, the target."""
    dog_headings: Floats = _DERIVED
    """(..., M): radians anticlockwise from +x. A point dog's is its last direction of travel."""
    present: Flags = _DERIVED
    """(..., N): false for the rows that a level with fewer sheep leaves over, which come last.
    They stand on the flock's centre, with its velocity."""

    def __post_init__(self) -> None:
        fields = vars(self)
        if fields["walls"] is None:
            fields["walls"] = np.zeros((*np.shape(self.sheep_positions)[:-2], 0, 5))
        if fields["goals"] is None:
            target = np.expand_dims(self.target, -2)
            fields["goals"] = np.broadcast_to(target, np.shape(self.sheep_positions))
        if fields["present"] is None:
            fields["present"] = np.broadcast_to(True, np.shape(self.sheep_positions)[:-1])
        if fields["dog_headings"] is None:
            velocities = np.asarray(self.dog_velocities)
            fields["dog_headings"] = np.arctan2(velocities[..., 1], velocities[..., 0])

    def __getitem__(self, index: Any) -> Self:
        """Indexes the leading axis of every field."""
        return type(self)(**{name: value[index] for name, value in vars(self).items()})

    def first_sheep(self, count: int) -> Self:
        """With only so many sheep."""
        of_sheep = ("sheep_positions", "sheep_velocities", "goals")
        cut: dict[str, Any] = {name: vars(self)[name][..., :count, :] for name in of_sheep}
        return dataclasses.replace(self, **cut, present=self.present[..., :count])

    def copy(self) -> Self:
        """With arrays of its own, which can be written to."""
        return type(self)(**{name: value.copy() for name, value in vars(self).items()})


class DrawnStart(NamedTuple):
    """All that one episode begins with, checked."""

    positions: Floats
    """(N + M, D), with the sheep first."""
    velocities: Floats
    target: Floats
    goals: Floats | None = None
    """(N, D). None: they follow the target."""
    walls: Floats | None = None
    """(up to `Terrain.max_pieces`, 5), the config's fixed walls first. None: only those."""
    dog_headings: Floats | None = None
    """(M,). None: a dog faces the way that it moves or, at rest, the target."""
    difficulty: float = 1.0
    level: Any = None
    """If the config has levels, the `Config` of this one."""
