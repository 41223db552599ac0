"""What every plug-in is given, and the check of what it gives back."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Flags, Floats, Records
from herding_env.config import Config
from herding_env.errors import PluginError
from herding_env.state import State


class Packed(NamedTuple):
    """A step's arrays as compiled code takes them, each in one block of memory."""

    positions: Floats
    """(envs, sheep + dogs, dimensions), with the sheep first."""
    velocities: Floats
    targets: Floats
    statistics: Records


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
    """(envs, sheep): which sheep the dogs see. Only an observation is ever given a false one."""
    packed: Packed = dataclasses.field(repr=False)

    def __getitem__(self, rows: slice) -> "Step":
        """Some of the envs."""
        return Step(
            self.config,
            self.state[rows],
            self.previous[rows],
            self.actions[rows],
            {name: values[rows] for name, values in self.measures.items()},
            self.seen[rows],
            Packed(*(array[rows] for array in self.packed)),
        )


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def view_as_state(
    config: Config, positions: Floats, velocities: Floats, targets: Floats, times: Floats
) -> State:
    """A read-only `State` that follows these arrays as they change."""
    sheep, dogs = np.s_[:, : config.flock.size], np.s_[:, config.flock.size :]
    fields = positions[sheep], velocities[sheep], positions[dogs], velocities[dogs], targets, times
    return State(*map(read_only, fields))


def checked_values(source: str, values: object, shape: tuple[int, ...]) -> NDArray[Any]:
    """What a plug-in returned, if that is finite numbers of this `shape`. `source` names it."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise PluginError(f"{source} must give an array of shape {shape}: {error}") from None
    if array.dtype.kind not in "fiub":
        raise PluginError(f"{source} must give real numbers, got {values!r:.60}")
    if array.shape != shape:
        raise PluginError(f"{source} must give the shape {shape}, got {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise PluginError(f"{source} gave NaN or infinity, first at {place}")
    return array
