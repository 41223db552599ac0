"""Which part of the world a picture shows, and from which side."""

import math
from typing import NamedTuple, Self

import numpy as np

from herding_env.arrays import Complexes, Flags, Floats, as_complex

ASPECT = 4 / 3

_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j])


class Viewport(NamedTuple):
    """A rectangle of the plane."""

    centre: complex
    width: float
    height: float
    level: float = 0.0
    """In three dimensions, the z at the middle of the view from the side."""

    @classmethod
    def around(cls, points: Complexes, margin: float) -> Self:
        """The rectangle that holds `points`, with `margin` times its longer side all round."""
        low = complex(points.real.min(), points.imag.min())
        size = complex(points.real.max(), points.imag.max()) - low
        extra = 2 * margin * max(size.real, size.imag)
        return cls(low + size / 2, size.real + extra, size.imag + extra)

    @classmethod
    def centred_on(cls, centre: Floats, width: float, aspect: float = ASPECT) -> Self:
        return cls(complex(*centre[:2]), width, width / aspect, *centre[2:])

    def holds(self, points: Complexes) -> Flags:
        """Whether each point is inside."""
        offsets = points - self.centre
        return (abs(offsets.real) <= self.width / 2) & (abs(offsets.imag) <= self.height / 2)

    def border(self) -> Complexes:
        """The corners, anticlockwise from the bottom left and back to it."""
        return np.asarray(
            self.centre + (_CORNERS.real * self.width + 1j * _CORNERS.imag * self.height) / 2
        )

    def widened_to(self, aspect: float) -> Self:
        """The smallest rectangle round this one whose width is `aspect` times its height."""
        width = max(self.width, self.height * aspect)
        return self._replace(width=width, height=width / aspect)

    def scale_bar(self) -> float:
        return round_length(self.width / 6)


class Projection(NamedTuple):
    """One way to look at the world: x runs to the right, and the axis `upward` runs up."""

    upward: int
    share: float
    """Of the picture's height."""
    label: str

    def of(self, vectors: Floats) -> Complexes:
        """(..., dimensions) as (...)."""
        return as_complex(vectors[..., : self.upward + 1 : self.upward])

    def of_view(self, view: Viewport) -> Viewport:
        """Its part of a whole picture's `view`."""
        centre = complex(view.centre.real, view.level) if self == SIDE else view.centre
        return Viewport(centre, view.width, self.share * view.height)


PLANE = Projection(1, 1.0, "")
ABOVE = Projection(1, 0.7, "from above")
SIDE = Projection(2, 0.3, "from the side")


def round_length(most: float) -> float:
    """The largest of …, 1, 2, 5, 10, … that is not over `most`."""
    decade = 10.0 ** math.floor(math.log10(most))
    return max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= most)
