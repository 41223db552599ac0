"""Layouts: functions that draw the walls of one episode."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

import numpy as np

from herding_env.arrays import MAX_COORDINATE, Floats, checked_values
from herding_env.config import Config
from herding_env.config.schema.fields import SMALLEST
from herding_env.config.schema.terrain import LAYOUT_KEYS, LAYOUTS, Terrain, WallLayout
from herding_env.errors import PluginError, suggest

Function = TypeVar("Function", bound=Callable[[Config, np.random.Generator], Any])


@overload
def register_layout(function: Function, /) -> Function: ...
@overload
def register_layout(
    *,
    pieces: int | Callable[[Terrain], int] = ...,
    reads: Sequence[str] = ...,
    places_flock: bool = ...,
) -> Callable[[Function], Function]: ...
def register_layout(
    function: Any = None,
    /,
    *,
    pieces: int | Callable[[Terrain], int] = 64,
    reads: Sequence[str] = (),
    places_flock: bool = False,
) -> Any:
    """Makes `function(config, random)` available as `terrain.layout`, under its own name.

    It returns rows of x1, y1, x2, y2, radius, and takes every random number from `random`. It is
    called again if its walls leave the flock no start, or no way to the target.

    Args:
        function: The layout, when this is used as a decorator without arguments.
        pieces: The most rows that it returns, or a function that gives that from `config.terrain`.
        reads: Which of the keys `pieces`, `cells` and `gap` of `terrain` it reads.
        places_flock: It returns a pair: the rows, and the centre of the flock's starting disc.
    """
    if function is None:
        options: dict[str, Any] = {"pieces": pieces, "reads": reads, "places_flock": places_flock}
        return functools.partial(register_layout, **options)
    if not callable(function):
        raise TypeError(
            f"register_layout takes a function, and uses its name; got {function!r:.60}"
        )
    keys = (reads,) if isinstance(reads, str) else tuple(reads)
    for key in keys:
        if key not in LAYOUT_KEYS:
            raise PluginError(f"a layout cannot read '{key}'; {suggest(key, LAYOUT_KEYS)}")
    LAYOUTS.add(function.__name__, WallLayout(function, pieces, keys, places_flock), function)
    return function


def draw_layout(config: Config, random: np.random.Generator) -> tuple[Floats, Floats | None]:
    """The checked walls of the config's layout, and the flock's centre if it chose one."""
    name, centre = str(config.terrain.layout), None
    source, layout = f"the layout '{name}'", LAYOUTS[name]
    drawn = layout.function(config, random)
    if layout.places_flock:
        if not isinstance(drawn, tuple) or len(drawn) != 2:
            raise PluginError(f"{source} must give its walls and the flock's centre, as a pair")
        drawn, centre = drawn[0], checked_values(f"the centre of {source}", drawn[1], (2,))
    try:
        count = len(drawn)
    except TypeError:
        raise PluginError(
            f"{source} must give rows of x1, y1, x2, y2, radius, got {drawn!r:.60}"
        ) from None
    if count > config.terrain.layout_pieces:
        raise PluginError(
            f"{source} gave {count:,} walls, over its limit of {config.terrain.layout_pieces:,}; "
            "raise `pieces` in register_layout"
        )
    walls = checked_values(source, drawn, (count, 5)) if count else np.zeros((0, 5))
    walls = walls[walls[:, 4] != 0].astype(float)
    if walls[:, 4].min(initial=1) < SMALLEST or np.abs(walls).max(initial=0) > MAX_COORDINATE:
        raise PluginError(
            f"{source} must give radii of at least {SMALLEST:g}, or 0 for an unused row, "
            f"and numbers within ±{MAX_COORDINATE:g}"
        )
    return walls, centre
