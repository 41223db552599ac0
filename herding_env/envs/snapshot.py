"""What `get_state` gives and `set_state` takes."""

import copy
import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from herding_env.config import Config
from herding_env.engine.flock_arrays import FlockArrays
from herding_env.errors import InputError


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """All that is needed to continue a run exactly. It can be pickled, but is no file format."""

    config: Config
    flocks: FlockArrays
    memories: list[dict[str, NDArray[Any]]]
    """What each part of a `Batch` keeps, with the env as the first axis."""
    generators: list[np.random.Generator | None]
    generator_seeds: list[int | None]

    def of_envs(self, envs: list[int]) -> Self:
        """That of a batch of these envs alone. One may be named several times."""
        flocks = FlockArrays(*(array[envs] for array in self.flocks))
        memories = [{key: rows[envs] for key, rows in memory.items()} for memory in self.memories]
        generators = [copy.deepcopy(self.generators[env]) for env in envs]
        seeds = [self.generator_seeds[env] for env in envs]
        return type(self)(self.config, flocks, memories, generators, seeds)

    def replace_env(self, env: int, single: Self) -> None:
        for rows, row in zip(self.flocks, single.flocks, strict=True):
            rows[env] = row[0]
        for memory, single_memory in zip(self.memories, single.memories, strict=True):
            for key, row in single_memory.items():
                rows = np.zeros((len(self.generators), *row.shape[1:]), row.dtype)
                memory.setdefault(key, rows)[env] = row[0]
        self.generators[env] = single.generators[0]
        self.generator_seeds[env] = single.generator_seeds[0]


def check_fit(snapshot: object, config: Config, count: int) -> None:
    """Refuses anything but a snapshot that `count` envs with this config can go on from."""
    if not isinstance(snapshot, Snapshot):
        raise InputError(f"expected the result of get_state(), got {type(snapshot).__name__}")
    saved = snapshot.config
    for name in ("flock", "dogs", "terrain", "variation", "easiest", "engine"):
        if dict(getattr(saved, name)) != dict(getattr(config, name)):
            raise InputError(f"the state is from an env with other '{name}' settings")
    if (saved.task.kind, saved.sensing.delay) != (config.task.kind, config.sensing.delay):
        raise InputError("the state is from an env with another task.kind or sensing.delay")
    if len(snapshot.generators) != count:
        raise InputError(f"the state is of another number of envs: {len(snapshot.generators)}")
