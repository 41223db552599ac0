"""Tracks as a fit takes them."""

import dataclasses
import warnings

from herding_env.arrays import Floats


@dataclasses.dataclass(frozen=True, eq=False)
class Drive:
    """An unbroken stretch of time in which every animal's position is known."""

    name: str
    trial: str
    """Drives of one trial are left out of a fit together."""
    sheep: Floats
    """(frames, sheep, 2)"""
    dogs: Floats
    """(frames, dogs, 2)"""


@dataclasses.dataclass(frozen=True, eq=False)
class Tracks:
    """Drives whose frames are `dt` apart."""

    drives: list[Drive]
    dt: float
    source: str = "the tracks"
    """What messages and reports call them."""
    notes: tuple[str, ...] = ()
    """What was dropped, mended or cut."""

    def noting(self, *notes: str) -> "Tracks":
        """With these notes too, each of which is also given as a warning."""
        for note in notes:
            warnings.warn(f"{self.source}: {note}", stacklevel=3)
        return dataclasses.replace(self, notes=(*self.notes, *notes))
