"""Observations of dogs and a flock's centre as complex numbers, the form that planar rules read."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Complexes, Floats
from herding_env.observations.layout import Layout

NEEDED_PARTS = ("dogs", "dog_velocities", "centre", "centre_velocity")


class DecodedObservation(NamedTuple):
    """An observation in model units. Vectors are complex, x + iy, and the target is at 0.

    Fields of the flock have the observation's leading axes and a last axis of 1, so that they
    broadcast against those of the dogs, whose last axis is the dog. What it lacks is None.
    """

    dogs: Complexes
    dog_velocities: Complexes
    centre: Complexes
    centre_velocity: Complexes
    route: Complexes
    """From the centre to the target. With terrain: along the way round, and as long as it."""
    dispersion: Floats | None
    """0 if no sheep is in sight."""
    farthest_offset: Complexes | None
    centre_wall: Complexes | None
    dog_walls: Complexes | None
    sheep: Complexes | None
    """With the sheep as the last axis."""
    sheep_velocities: Complexes | None


class FlockReader:
    """Gathers a layout's vectors into one block, which can be viewed as complex numbers."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        known = {
            part.name: part for part in layout.parts if part.name in DecodedObservation._fields
        }
        self._dispersion = known.pop("dispersion", None)
        sizes = [math.prod(part.shape) for part in known.values()]
        self._gathered = np.concatenate([layout.columns[name].ravel() for name in known])
        self._scales = np.repeat([part.scale for part in known.values()], sizes)
        self._slices = {
            name: slice((end - size) // 2, end // 2)
            for name, size, end in zip(known, sizes, np.cumsum(sizes).tolist(), strict=True)
        }

    def read(self, observations: ArrayLike) -> DecodedObservation:
        values = self._layout.checked(observations)
        block = (values.take(self._gathered, axis=-1) * self._scales).view(np.complex128)
        fields = dict.fromkeys(DecodedObservation._fields)
        fields |= {name: block[..., columns] for name, columns in self._slices.items()}
        if "route" not in self._slices:
            fields["route"] = -block[..., self._slices["centre"]]
        if self._dispersion:
            at = self._layout.columns["dispersion"].item()
            fields["dispersion"] = np.maximum(values[..., at : at + 1], 0) * self._dispersion.scale
        return DecodedObservation(**fields)  # type: ignore[arg-type]
