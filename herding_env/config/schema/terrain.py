"""The `terrain` section of a config, and the walls that it describes."""

import itertools
import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from herding_env.arrays import Floats
from herding_env.config.schema.fields import Count, NonNegative, Point, Positive, Real, Section
from herding_env.config.schema.reasons import Reason
from herding_env.plugins import Registry

MAX_PIECES = 32
MAX_LAYOUT_PIECES = 1000
MAX_CELLS = 30
SCALED = ("clearance", "fence_radius")
LAYOUT_KEYS = ("pieces", "cells", "gap")


class WallLayout(NamedTuple):
    """What `register_layout` was given."""

    function: Callable[..., Any]
    pieces: int | Callable[["Terrain"], int]
    reads: tuple[str, ...]
    places_flock: bool


LAYOUTS: Registry[WallLayout] = Registry("layout")


class Terrain(Section):
    """What stands in the plane. Nothing, by default."""

    field: tuple[Real, Real, Real, Real] | None = None
    """A fenced rectangle that holds every animal: [left, bottom, right, top]."""
    obstacles: Annotated[tuple[tuple[Real, Real, Positive], ...], Field(max_length=MAX_PIECES)] = ()
    """Round obstacles: [x, y, radius] each."""
    fences: Annotated[tuple[tuple[Real, Real, Real, Real], ...], Field(max_length=MAX_PIECES)] = ()
    """Straight fences: [x1, y1, x2, y2] each."""
    pen: Annotated[tuple[Point, ...], Field(max_length=MAX_PIECES)] = ()
    """A pen's corners. The gate is from the last to the first. Penned means all sheep inside."""
    clearance: Positive = 30.0
    """How far the route for the flock's centre keeps from walls. By default it follows `scale`."""
    fence_radius: Positive = 0.5
    """Half a fence's thickness. By default it follows `scale`."""
    torus: NonNegative = 0.0
    """The side of a periodic square centred on the origin, or 0 for the open plane."""
    layout: str | None = None
    """Draws more walls for each episode: clutter, maze, rectangles, course or a registered name."""
    pieces: Annotated[Count, Field(le=MAX_LAYOUT_PIECES)] = 12
    """How many discs and fences `clutter` has, or how many `rectangles` there are."""
    cells: Annotated[Count, Field(ge=2, le=MAX_CELLS)] = 3
    """How many cells each side of a `maze` has."""
    gap: Positive | None = None
    """The least room between a layout's walls. Unset: the layout's own, which follows `scale`."""

    @field_validator("layout", mode="before")
    @classmethod
    def _known(cls, name: object) -> str | None:
        return None if name is None else LAYOUTS.find(name)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.field and not (self.field[0] < self.field[2] and self.field[1] < self.field[3]):
            raise ValueError(f"field is [left, bottom, right, top], got {list(self.field)}")
        if 0 < len(self.pen) < 3:
            raise ValueError(f"a pen needs at least 3 corners, got {len(self.pen)}")
        if self.torus and self.has_walls:
            raise ValueError("a torus cannot have a field, obstacles, fences, a pen or a layout")
        if not 1 <= (room := self.layout_pieces) <= MAX_LAYOUT_PIECES and self.layout:
            raise ValueError(
                f"the layout '{self.layout}' asks for {room:,} pieces; "
                f"it may have from 1 to the limit of {MAX_LAYOUT_PIECES:,}"
            )
        return self

    @property
    def has_walls(self) -> bool:
        return bool(self.field or self.obstacles or self.fences or self.pen or self.layout)

    @property
    def layout_pieces(self) -> int:
        """The most walls that the layout may draw."""
        pieces = LAYOUTS[self.layout].pieces if self.layout else 0
        return int(pieces(self) if callable(pieces) else pieces)

    @property
    def max_pieces(self) -> int:
        """The rows of `State.walls`."""
        return len(self.walls()) + self.layout_pieces

    def at_scale(self, length: float) -> Self:
        """With the lengths that were not given as they are at this `scale.length`, not at 100."""
        lengths, unused = {}, self.unused_keys()
        for key in SCALED:
            factor = 1 if f"terrain.{key}" in unused else length / 100
            lengths[key] = type(self).model_fields[key].default * factor
        gate = math.dist(self.pen[0], self.pen[-1]) if self.pen else math.inf
        if gate < 2.15 * lengths["clearance"]:  # No route would pass through it.
            lengths["clearance"] = max(gate, lengths["clearance"]) / 3
        given = self.model_fields_set
        scaled = self.model_copy(update={key: lengths[key] for key in lengths.keys() - given})
        scaled.model_fields_set.intersection_update(given)
        return scaled

    def unused_keys(self) -> dict[str, str]:
        fenced, unused = ("terrain.field", "terrain.fences", "terrain.pen"), dict[str, str]()
        if self.layout:
            return self._unused_by(self.layout)
        no_layout = Reason("there is no {}", "terrain.layout")
        unused |= {f"terrain.{key}": no_layout for key in LAYOUT_KEYS}
        if not self.has_walls:
            why = Reason("there is no {}, {}, {} or {}", *fenced, "terrain.obstacles")
            unused["terrain.clearance"] = why
        if not (self.field or self.fences or self.pen):
            unused["terrain.fence_radius"] = Reason("there is no {}, {} or {}", *fenced)
        return unused

    @staticmethod
    def _unused_by(name: str) -> dict[str, str]:
        layout = LAYOUTS[name]
        why = Reason(f"{{}} is '{name}', which does not list it in `reads`", "terrain.layout")
        unused: dict[str, str] = {f"terrain.{k}": why for k in LAYOUT_KEYS if k not in layout.reads}
        if layout.places_flock:
            why = Reason(f"{{}} is '{name}', which places the flock", "terrain.layout")
            unused["start.flock_distance"] = why
        return unused

    def fence_lines(self) -> Floats:
        """Every straight fence, the field's and the pen's included: rows of x1, y1, x2, y2."""
        lines = [*self.fences, *(start + end for start, end in itertools.pairwise(self.pen))]
        if self.field:
            left, bottom, right, top = self.field
            corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
            lines += [start + end for start, end in itertools.pairwise(corners)]
        return np.array(lines, dtype=np.float64).reshape(-1, 4)

    def walls(self) -> Floats:
        """The fixed walls: rows of x1, y1, x2, y2, radius. Each is all that near its segment."""
        rows: list[tuple[float, ...]] = [(x, y, x, y, radius) for x, y, radius in self.obstacles]
        rows += [(*line, self.fence_radius) for line in self.fence_lines()]
        return np.array(rows, dtype=np.float64).reshape(-1, 5)

    def pen_corners(self) -> Floats:
        return np.array(self.pen, dtype=np.float64).reshape(-1, 2)
