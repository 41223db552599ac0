"""What a task shows of itself in every kind of picture: discs, lines and marks on animals.

A value that changes has the env as its first axis, like the `Step` that it comes from. One that is
the same throughout may leave that axis out. Pictures choose the colours from each item's `style`.
"""

from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

Style = Literal["goal", "limit", "guide", "keep_out", "marked"]
"""A place to reach, a dashed bound on it, a faint dashed aid to the eye, a place to avoid, or the
place of the sheep that stand out."""


class Disc(NamedTuple):
    """A circle on the ground. In three dimensions it is an upright cylinder."""

    centre: ArrayLike
    """(envs, dimensions) or (dimensions,)"""
    radius: ArrayLike
    """(envs,) or a number."""
    label: str = ""
    """What a picture's key calls it."""
    style: Style = "goal"


class Line(NamedTuple):
    """Straight lines from point to point on the ground."""

    points: ArrayLike
    """(envs, points, 2) or (points, 2)"""
    label: str = ""
    style: Style = "guide"


class Marks(NamedTuple):
    """Some of the sheep, drawn in another colour."""

    sheep: ArrayLike
    """(envs, sheep) or (sheep,): true for those that are marked."""
    label: str = ""
    style: Style = "goal"


class Ties(NamedTuple):
    """Which dog is working which sheep. Each dog gets a colour, and a line to its sheep."""

    dogs: ArrayLike
    """(envs, sheep): the index of each sheep's dog, or −1 for none."""
    label: str = ""


Scenery = Disc | Line | Marks | Ties
