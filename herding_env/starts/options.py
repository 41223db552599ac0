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
    shapes, checked = start_shapes(config), {}
    for key, value in options.items():
        if key not in shapes:
            raise InputError(f"unknown reset option '{key}'; {suggest(key, shapes)}")
        if value is None:
            continue
        shape = shapes[key]
        whole = shape if count is None else (count, *shape)
        lone_animal = [shape[1:]] if shape[0] == 1 else []
        allowed = dict.fromkeys([shape, whole, *lone_animal])
        array = coordinates(f"the reset option '{key}'", value, *allowed)
        checked[key] = np.broadcast_to(array, whole)
    return checked
