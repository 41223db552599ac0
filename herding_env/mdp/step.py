"""What every plug-in is given."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Flags, Floats, Integers, Records
from herding_env.config import Config
from herding_env.state import State

Value = TypeVar("Value")


class Packed(NamedTuple):
    """A step's arrays as compiled code takes them, each in one block of memory."""

    positions: Floats
    """(envs, sheep + dogs, dimensions), with the sheep first."""
    velocities: Floats
    targets: Floats
    statistics: Records
    walls: Floats
    """(envs, pieces, 5). Unused rows have radius 0."""
    goals: Floats
    dog_headings: Floats
    present: Flags


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """The latest step of a batch of episodes. Every array has the env as its first axis.

    The arrays are read-only, and change in place at the next step: copy any that you keep.
    """

    config: Config
    state: State
    """After the step."""
    previous: State
    """Before it. At the start of an episode it equals `state`."""
    actions: Floats
    """(envs, dogs, dimensions): those that took effect, cut back to their limit."""
    measures: Mapping[str, NDArray[Any]]
    """The flock's statistics, such as `centre` and `distance`, and the task's own measures."""
    seen: Flags
    """(envs, sheep): which sheep the dogs see. In the true world, all that are present."""
    seen_by: Flags
    """(envs, dogs, sheep + dogs): which animals each dog sees, for a view that is one dog's own."""
    first_target: Floats
    """(envs, dimensions): where the target was at the start of the episode."""
    packed: Packed = dataclasses.field(repr=False)
    _constants: dict[object, Any] = dataclasses.field(default_factory=dict, init=False, repr=False)

    def constant(self, make: Callable[["Step"], Value]) -> Value:
        """`make(step)`, called only once for a batch: for a table, or an array to reuse."""
        try:
            value: Value = self._constants[make]
        except KeyError:
            value = self._constants[make] = make(self)
        return value

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_constants": {}}  # They may hold machine code.

    def __getitem__(self, rows: slice | Integers) -> "Step":
        """Some of the envs."""
        return Step(
            self.config,
            self.state[rows],
            self.previous[rows],
            self.actions[rows],
            {name: values[rows] for name, values in self.measures.items()},
            self.seen[rows],
            self.seen_by[rows],
            self.first_target[rows],
            Packed._make(np.ascontiguousarray(array[rows]) for array in self.packed),
        )
