"""The `easiest` section of a config, which gives its episodes a difficulty from 0 to 1."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from herding_env.config.schema.fields import Real, Section, choose

Values = dict[str, Real | tuple[Real, Real]]

# Beside the real-valued keys of `flock` and `dogs`, these can differ among the envs of one batch.
_VARIABLE = {
    "start": "flock_distance radius spacing groups group_distance speed dog_distance dog_bearing",
    "terrain": "pieces cells gap",
    "sensing": "sight field_of_view noise delay",
    "variation": "share wariness friction noise",
}
# A batch makes room for what the config itself asks, so no level may need more.
_AT_MOST = "flock.size terrain.pieces terrain.cells sensing.delay sensing.noise variation.share"
_AT_LEAST = "sensing.field_of_view"


class Easiest(Section):
    """Values at difficulty 0. The rest of the config is difficulty 1, and a level lies between."""

    flock: Values = Field(default_factory=dict)
    """For `size`, and any real-valued key of `flock`."""
    dogs: Values = Field(default_factory=dict)
    """For any real-valued key of `dogs`."""
    task: Values = Field(default_factory=dict)
    """For those keys of the task that it lists in `varied_keys`."""
    start: Values = Field(default_factory=dict)
    """For the groups, sizes, distances and bearings of `start`."""
    sensing: Values = Field(default_factory=dict)
    """For `sight`, `field_of_view`, `noise` and `delay`."""
    terrain: Values = Field(default_factory=dict)
    """For a layout's `pieces`, `cells` and `gap`."""
    variation: Values = Field(default_factory=dict)
    """For any key of `variation`."""

    @field_validator("*", mode="before")
    @classmethod
    def _allow_empty(cls, values: Any) -> Any:
        """A value of null is none, so that a later layer can remove one."""
        if not isinstance(values, Mapping | None):
            return values
        return {key: value for key, value in (values or {}).items() if value is not None}

    def dotted_keys(self) -> list[str]:
        return [f"{section}.{key}" for section, values in self for key in values]

    def changes(self, hardest: Any, difficulty: float) -> dict[str, dict[str, Any]]:
        """By section, the values that a level of the `Config` `hardest` has in place of its own."""
        return {
            section: {
                key: _between(value, getattr(getattr(hardest, section), key), difficulty)
                for key, value in values.items()
            }
            for section, values in self
            if values
        }

    def check(self, hardest: Any) -> None:
        """Raises `ValueError` for a value that cannot differ among the levels of this `Config`."""
        for name, values in self:
            section = getattr(hardest, name)
            allowed = _VARIABLE.get(name, "").split()
            if name in ("flock", "dogs"):
                allowed = [key for key, value in section if isinstance(value, float)]
            of_task = (key.partition(".") for key in hardest.task.varied_keys)
            allowed += [key for home, _, key in of_task if home == name]
            for key, value in values.items():
                if key not in allowed and key in type(section).model_fields:
                    raise ValueError(
                        f"{name}.{key} cannot change with the difficulty in the task "
                        f"'{hardest.task.kind}'; remove easiest.{name}.{key}"
                    )
                if choose(f"key in easiest.{name}", key, allowed) != key:
                    raise ValueError(f"easiest.{name}: write '{key}' in lower case")
                if key in getattr(hardest.randomise, name, ()):
                    raise ValueError(f"{name}.{key} is in both randomise and easiest; remove one")
                _check_ends(f"{name}.{key}", value, getattr(section, key))


def _check_ends(key: str, easiest: Any, hardest: Any) -> None:
    if hardest is None:
        raise ValueError(f"easiest.{key} needs {key} too, which is its value at difficulty 1")
    if np.ndim(easiest) > np.ndim(hardest) or (isinstance(hardest, int) and easiest % 1):
        kind = "a whole number" if isinstance(hardest, int) else "one number"
        raise ValueError(f"easiest.{key} must be {kind}, got {easiest}")
    if key in _AT_MOST.split() and easiest > hardest:
        raise ValueError(f"easiest.{key} must be at most {key}, {hardest:g}; got {easiest:g}")
    if key in _AT_LEAST.split() and easiest < hardest:
        raise ValueError(f"easiest.{key} must be at least {key}, {hardest:g}; got {easiest:g}")


def _between(easiest: Any, hardest: Any, difficulty: float) -> Any:
    """On a straight line. Each whole number gets an equal share of the difficulties."""
    if isinstance(hardest, tuple):
        ends = easiest if isinstance(easiest, tuple) else (easiest, easiest)
        return tuple(_between(*pair, difficulty) for pair in zip(ends, hardest, strict=True))
    if isinstance(hardest, int):
        span = abs(hardest - int(easiest))
        steps = min(math.floor(difficulty * (span + 1)), span)
        return int(easiest + math.copysign(steps, hardest - easiest))
    return (1 - difficulty) * easiest + difficulty * hardest
