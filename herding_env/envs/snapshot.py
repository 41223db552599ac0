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
    episodes: dict[str, NDArray[Any]]
    randoms: list[np.random.Generator | None]
    random_seeds: list[int | None]

    def of_env(self, env: int) -> Self:
        """That of one env of the batch, as if it ran alone."""
        row = slice(env, env + 1)
        episodes = {name: rows[row] for name, rows in self.episodes.items()}
        randoms, seeds = self.randoms[row], self.random_seeds[row]
        return copy.deepcopy(
            type(self)(self.config, self.flocks.rows(row), episodes, randoms, seeds)
        )

    def replace_env(self, env: int, single: Self) -> None:
        for own, row in zip(self.flocks, single.flocks, strict=True):
            own[env] = row[0]
        for name, row in single.episodes.items():
            rows = np.zeros((len(self.randoms), *row.shape[1:]), row.dtype)
            self.episodes.setdefault(name, rows)[env] = row[0]
        self.randoms[env], self.random_seeds[env] = single.randoms[0], single.random_seeds[0]


def check_fit(snapshot: object, config: Config, count: int) -> None:
    """Refuses anything but a snapshot that `count` envs with this config can go on from."""
    if not isinstance(snapshot, Snapshot):
        raise InputError(f"expected the result of get_state(), got {type(snapshot).__name__}")
    saved = snapshot.config
    for name in ("flock", "dogs", "terrain", "variation", "engine"):
        if dict(getattr(saved, name)) != dict(getattr(config, name)):
            raise InputError(f"the state is from an env with other '{name}' settings")
    if (saved.task.kind, saved.sensing.delay) != (config.task.kind, config.sensing.delay):
        raise InputError("the state is from an env with another task.kind or sensing.delay")
    if len(snapshot.randoms) != count:
        raise InputError(f"the state is of another number of envs: {len(snapshot.randoms)}")
