"""The `sweep` section, which turns a config file into a grid of jobs."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from herding_agents.evaluation.seeds import (
    MAX_EPISODES,
    MAX_SEED,
    benchmark_seeds,
    validation_seeds,
)
from herding_agents.policies.loading import policy_names
from herding_agents.sweep.running.jobs import TRAIN
from herding_env import Config, ConfigError
from herding_env.config.schema.fields import Count, Section, Whole
from herding_env.mdp.task import task_of

MAX_JOBS = 10_000
MAX_ROWS = 2_000_000


def _as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | np.ndarray) else [value]


def dotted_axes(grid: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"flock": {"size": [9]}} as {"flock.size": [9]}, in the order given."""
    axes: dict[str, Any] = {}
    for key, values in grid.items():
        name = f"{prefix}{key}"
        if values is None or not _as_list(values):
            raise ConfigError(f"sweep.grid: '{name}' has no values")
        found = dotted_axes(values, f"{name}.") if isinstance(values, Mapping) else {name: values}
        for twice in found.keys() & axes.keys():
            raise ConfigError(f"sweep.grid: '{twice}' is given twice")
        axes |= found
    return axes


ONE_OR_MORE = BeforeValidator(_as_list)
Seed = Annotated[Whole, Field(le=MAX_SEED)]


class SweepConfig(Section):
    """Every combination of the grid's values meets every policy on the same starts."""

    title: Annotated[str, BeforeValidator(str)] = "Sweep"
    """The report's heading."""
    grid: dict[str, Annotated[tuple[Any, ...], ONE_OR_MORE]] = Field(default_factory=dict)
    """A list of values for any config key, for scenario, or for policy.SETTING."""
    policies: Annotated[tuple[str, ...], ONE_OR_MORE] = ("heuristic",)
    """As for herding benchmark. The name train stands for a policy trained at each point."""
    seeds: Annotated[tuple[Seed, ...], ONE_OR_MORE] = ()
    """The seeds that train is run with. By default training.seed."""
    episodes: Annotated[Count, Field(le=MAX_EPISODES)] = 32
    """How many starts each job meets."""
    starts: Literal["benchmark", "validation"] = "benchmark"
    """Which starts: benchmark, or validation if the sweep is to choose a setting."""
    metrics: Annotated[tuple[str, ...], ONE_OR_MORE] = ("success", "delivery_time")
    """What the heat maps show: by default the task's first two. results.csv has every metric."""
    least_team: bool = False
    """Run only enough of a grid of flock.size and dogs.count to find the least team for each."""

    @property
    def start_seeds(self) -> list[int]:
        return (benchmark_seeds if self.starts == "benchmark" else validation_seeds)(self.episodes)

    def shown_metrics(self, config: Config) -> tuple[str, ...]:
        """`metrics` or, if that was not given, the task's first two."""
        return self.metrics if "metrics" in self.model_fields_set else task_of(config).metrics[:2]

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {key: value for key, value in given.items() if value is not None}

    @field_validator("policies")
    @classmethod
    def _any_case(cls, policies: tuple[str, ...]) -> tuple[str, ...]:
        known = [TRAIN, *policy_names()]
        return tuple(name.lower() if name.lower() in known else name for name in policies)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("policies", "metrics", "seeds"):
            values = getattr(self, key)
            if len(set(values)) < len(values) or not (values or key == "seeds"):
                raise ValueError(f"{key} must name at least one, and each only once")
        for key, home in [("policy", "policies"), ("training.seed", "seeds")]:
            if key in self.grid:
                raise ValueError(f"'{key}' is no axis of the grid; list those in sweep.{home}")
        trains = TRAIN in self.policies
        if not trains and (self.seeds or any(key.startswith("training") for key in self.grid)):
            raise ValueError(
                f"seeds and training settings need '{TRAIN}' among the policies; "
                "the number of starts is sweep.episodes"
            )
        if self.least_team and (set(self.grid) != {"flock.size", "dogs.count"} or self.seeds[1:]):
            raise ValueError(
                "least_team needs a grid of just flock.size and dogs.count, and at most one seed"
            )
        runs = len(self.policies) + (max(len(self.seeds) - 1, 0) if trains else 0)
        jobs = runs * math.prod(map(len, self.grid.values()))
        if jobs > MAX_JOBS:
            raise ValueError(f"the grid is over the limit of {MAX_JOBS:,} jobs")
        if jobs * self.episodes > MAX_ROWS:
            raise ValueError(f"{jobs:,} such jobs are over the limit of {MAX_ROWS:,} episodes")
        return self
