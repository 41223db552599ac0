"""The options of a reset, each of which replaces a part of the start."""

from collections.abc import Mapping

import numpy as np

from herding_env.arrays import Floats, coordinates
from herding_env.config import Config
from herding_env.errors import InputError, suggest
from herding_env.starts.start import Start


def start_shapes(config: Config) -> dict[str, tuple[int, ...]]:
    """The shape of each field of a `Start`."""
    point = (config.dimensions,)
    sheep, dogs = (config.flock.size, *point), (config.dogs.count, *point)
    return dict(zip(Start._fields, [sheep, dogs, point, sheep, dogs, sheep, dogs[:1]], strict=True))


def read_options(config: Config, options: object, count: int | None = None) -> dict[str, Floats]:
    """Checked reset options. For `count` envs, each may be given once or once per env."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"reset options must be a dict, got {options!r:.60}")
    shapes, checked = start_shapes(config) | {"difficulty": ()}, {}
    for key, value in options.items():
        if key not in shapes:
            raise InputError(f"unknown reset option '{key}'; {suggest(key, shapes)}")
        if value is None:
            continue
        shape = shapes[key]
        whole = shape if count is None else (count, *shape)
        lone_animal = [shape[1:]] if shape[:1] == (1,) else []
        allowed = dict.fromkeys([shape, whole, *lone_animal])
        array = coordinates(f"the reset option '{key}'", value, *allowed)
        checked[key] = np.broadcast_to(array, whole)
    _check_for_levels(config, checked)
    return checked


def _check_for_levels(config: Config, options: Mapping[str, Floats]) -> None:
    if (difficulty := options.get("difficulty")) is not None:
        if not config.has_levels:
            raise InputError("the reset option 'difficulty' needs a config with a section easiest")
        if not 0 <= difficulty.min() <= difficulty.max() <= 1:
            raise InputError(f"a difficulty must be from 0 to 1, got {difficulty!s:.60}")
    for key in ("sheep", "sheep_velocities", "goals"):
        if key in options and "size" in config.easiest.flock:
            raise InputError(
                f"the reset option '{key}' needs a flock of one size; set flock.size to fix it"
            )
