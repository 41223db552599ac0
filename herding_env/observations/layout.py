"""An observation as a list of named parts. Its size, its decoding and its docs follow from that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats, Floats32, Integers
from herding_env.errors import InputError


class Part(NamedTuple):
    """Some numbers of an observation."""

    name: str
    shape: tuple[int, ...] = ()
    scale: float = 1.0
    """They are in model units divided by this, to be of order one."""
    meaning: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    """The least and the most that each can be, as it stands in the observation."""
    lists_dogs: bool = False
    """Its first axis is the dog. Each agent of a team then gets its own row first."""


# Parts in one inner list alternate: the first row of each, then the second row of each, and so on.
Parts = Sequence[Part | list[Part]]


class Layout:
    """Where each part lies. `columns` has, by name, an array of indices in the part's shape."""

    def __init__(self, parts: Parts) -> None:
        self.groups = [[item] if isinstance(item, Part) else item for item in parts]
        self.parts = [part for group in self.groups for part in group]
        self.columns: dict[str, Integers] = {}
        self.size = 0
        for group in self.groups:
            rows = group[0].shape[0] if len(group) > 1 else 1
            widths = [math.prod(part.shape[len(group) > 1 :]) for part in group]
            block = self.size + np.arange(rows * sum(widths)).reshape(rows, sum(widths))
            for part, columns in zip(group, np.hsplit(block, np.cumsum(widths)), strict=False):
                self.columns[part.name] = columns.reshape(part.shape)
            self.size += block.size

    def bounds(self) -> Floats32:
        """The least and the most of each number, (2, size)."""
        bounds = np.empty((2, self.size), np.float32)
        for part in self.parts:
            bounds[:, self.columns[part.name].ravel()] = np.reshape(part.bounds, (2, 1))
        return bounds

    def checked(self, observations: ArrayLike) -> Floats:
        values = np.asarray(observations, np.float64)
        if values.shape[-1:] != (self.size,):
            raise InputError(
                f"this env's observations have {self.size} numbers, got {values.shape}"
            )
        return values

    def decode(self, observations: ArrayLike) -> dict[str, Floats]:
        """Each part of one observation or of many, in model units and with their leading axes."""
        values = self.checked(observations)
        return {part.name: values[..., self.columns[part.name]] * part.scale for part in self.parts}

    def describe(self) -> str:
        """The parts in their order, as a Markdown table."""
        lines = ["| Part | Shape | Divided by | Meaning |", "|---|---|---|---|"]
        for group in self.groups:
            names = ", ".join(f"`{part.name}`" for part in group)
            scales = ", ".join(f"{part.scale:g}" for part in group)
            meaning = " ".join(part.meaning for part in group).strip()
            lines.append(f"| {names} | {group[0].shape} | {scales} | {meaning} |")
        return "\n".join(lines)
