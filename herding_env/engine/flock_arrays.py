"""Everything that decides how a batch of flocks moves on, as arrays with one row per flock."""

from typing import Any, NamedTuple, Self

import numpy as np

from herding_env.arrays import Floats, Records
from herding_env.config import Config
from herding_env.config.fields import Section

_FIELD_TYPES = {float: np.float64, int: np.int64, bool: np.bool_}

# A flock that is not running has no forces. One that is starting gets them at the next setup.
STOPPED, STARTING, RUNNING = range(3)


def _numbers(section: Section) -> dict[str, Any]:
    fields = type(section).model_fields
    return {key: value for key, value in section if fields[key].annotation in _FIELD_TYPES}


def _record_type(section: Section) -> np.dtype[Any]:
    fields = type(section).model_fields
    kinds: dict[Any, Any] = _FIELD_TYPES
    return np.dtype([(key, kinds[fields[key].annotation]) for key in _numbers(section)], align=True)


class FlockArrays(NamedTuple):
    """Shapes are for B flocks of N sheep followed by M dogs."""

    positions: Floats
    """(B, N + M, 2)"""
    velocities: Floats
    forces: Floats
    """As LAMMPS stores them between timesteps."""
    actions: Floats
    """(B, M, 2): the accelerations that `forces` include."""
    memory: Floats
    records: Records
    """(B,): each flock's status, step, noise seed and parameters."""

    @classmethod
    def allocate(cls, config: Config, count: int) -> Self:
        fields: list[tuple[str, Any]] = [
            ("status", np.int64),
            ("step", np.int64),
            ("seed", np.int64),
            ("flock", _record_type(config.flock)),
            ("dogs", _record_type(config.dogs)),
        ]
        records = np.zeros(count, np.dtype(fields, align=True))
        records["flock"] = tuple(_numbers(config.flock).values())
        records["dogs"] = tuple(_numbers(config.dogs).values())
        shape = (count, config.flock.size + config.dogs.count, 2)
        return cls(
            positions=np.zeros(shape),
            velocities=np.zeros(shape),
            forces=np.zeros(shape),
            actions=np.zeros((count, config.dogs.count, 2)),
            memory=np.zeros((count, config.flock.memory_size())),
            records=records,
        )

    def rows(self, rows: slice) -> Self:
        return type(self)(*(array[rows] for array in self))

    def copy(self) -> Self:
        return type(self)(*(array.copy() for array in self))
