"""The suite's levels. Each is a family, a difficulty and a seed."""

import dataclasses
import functools
import numbers
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from herding_agents.evaluation.seeds import benchmark_seeds, fresh_seeds, validation_seeds
from herding_env import Config, InputError, load_config, scenario_names
from herding_env.config.schema.fields import choose

VERSION = 1
"""It goes up with any change to a level, or to what counts as solving one."""
TEST_LEVELS = 100
MAX_LEVELS = 10_000
BASELINE = "reflex"

_PREFIX = "suite-"
FAMILIES = tuple(
    name.removeprefix(_PREFIX) for name in sorted(scenario_names()) if name.startswith(_PREFIX)
)


class Level(NamedTuple):
    family: str
    difficulty: float
    seed: int


@functools.cache
def family_config(family: str) -> Config:
    return load_config(_PREFIX + family)


@dataclasses.dataclass(frozen=True)
class LevelSet:
    """The levels of one run of the suite."""

    by_family: dict[str, list[Level]]
    source: str
    """In words, where their seeds come from."""
    is_test_set: bool
    """In each of its families. Only that of all the families gives the suite's score."""

    @classmethod
    def of(
        cls,
        families: Iterable[str] | None = None,
        levels: int = TEST_LEVELS,
        seed: int | None = None,
        validation: bool = False,
    ) -> Self:
        """The arguments are those of `run_suite`."""
        if not isinstance(levels, numbers.Integral) or not 1 <= levels <= MAX_LEVELS:
            raise InputError(f"levels must be from 1 to {MAX_LEVELS:,}, got {levels!r}")
        if validation and seed is not None:
            raise InputError("validation levels take no seed; give one or the other")
        named = (
            [families] if isinstance(families, str) else FAMILIES if families is None else families
        )
        wanted = {choose("family", name.lower().removeprefix(_PREFIX), FAMILIES) for name in named}
        if not wanted:
            raise InputError(f"name at least one family of {', '.join(FAMILIES)}")
        room = len(FAMILIES) * MAX_LEVELS
        if validation:
            seeds, source = validation_seeds(room), "validation seeds"
        elif seed is None:
            seeds, source = benchmark_seeds(room), "test seeds"
        else:
            seeds, source = fresh_seeds(seed, room), f"seed {seed}"
        difficulties = np.linspace(0, 1, levels).tolist() if levels > 1 else [0.5]
        by_family = {
            family: [
                Level(family, difficulty, seeds[index * MAX_LEVELS + level])
                for level, difficulty in enumerate(difficulties)
            ]
            for index, family in enumerate(FAMILIES)
            if family in wanted
        }
        return cls(by_family, source, not validation and seed is None and levels == TEST_LEVELS)

    @property
    def per_family(self) -> int:
        return len(next(iter(self.by_family.values())))
