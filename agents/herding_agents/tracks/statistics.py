"""What is measured of a flock, in the same way whether it is real or simulated."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.windows import Timing
from herding_env.arrays import Floats, Integers, as_complex

TITLES = {
    "cohesion": "Cohesion",
    "polarisation": "Polarisation",
    "speed": "Speed",
    "dog_distance": "Distance from the dog",
}

# Only so many sheep have their neighbours found, or the cost would grow as N².
_FOCAL_SHEEP = 20

Statistics = dict[str, Floats]


def measure(sheep: Floats, dogs: Floats, frames: Integers, timing: Timing) -> Statistics:
    """Each statistic of `sheep`, (..., T, N, 2), at `frames`, which are at least `timing.lag`.

    - `cohesion`: the sheep's mean distance from their centre.
    - `polarisation`: the length of their mean heading.
    - `speed`: their mean speed.
    - `dog_distance`: from their centre to the nearest dog.
    - `jostling`: their mean speed relative to their centre.
    """
    places = as_complex(sheep[..., frames, :, :])
    moves = places - as_complex(sheep[..., frames - timing.lag, :, :])
    velocities, centre = moves / (timing.lag * timing.dt), places.mean(axis=-1, keepdims=True)
    speeds = abs(velocities)
    return {
        "cohesion": abs(places - centre).mean(axis=-1),
        "polarisation": abs((velocities / speeds.clip(1e-12)).mean(axis=-1)),
        "speed": speeds.mean(axis=-1),
        "dog_distance": abs(as_complex(dogs[..., frames, :, :]) - centre).min(axis=-1),
        "jostling": abs(velocities - velocities.mean(axis=-1, keepdims=True)).mean(axis=-1),
    }


def matched_statistics(sheep: Floats, timing: Timing) -> Floats:
    """A row for each window of `sheep`, (W, T, N, 2).

    They are the cohesion, the polarisation, the distances to near neighbours, and how far a sheep
    moves within the flock in four spans of time. A window's first fifth is left out, since a
    simulation still remembers its start there.
    """
    frames = np.arange(timing.length, max(timing.stride, timing.lag) - 1, -timing.lag)
    places = as_complex(sheep[:, frames])
    offsets = places - places.mean(axis=2, keepdims=True)
    moves = places - as_complex(sheep[:, frames - timing.lag])
    gaps = np.sort(abs(places[:, ::4, :_FOCAL_SHEEP, None] - places[:, ::4, None]), axis=3)
    nearest, third = (gaps[..., min(rank, gaps.shape[3] - 1)] for rank in (1, 3))
    spans = (min(span, len(frames) - 1) for span in (1, 2, 4, 8))
    each = [
        abs(offsets),
        abs(offsets[:, 0]),
        abs((moves / abs(moves).clip(1e-12)).mean(axis=2)),
        nearest,
        nearest**2,
        third,
        *(abs(offsets[:, span:] - offsets[:, : len(frames) - span]) for span in spans),
    ]
    return np.column_stack([values.reshape(len(sheep), -1).mean(axis=1) for values in each])


def pool(parts: Iterable[Mapping[str, Floats]]) -> Statistics:
    """The arrays of each name, end to end."""
    listed = list(parts)
    return {name: np.concatenate([part[name] for part in listed]) for name in listed[0]}


def measure_drives(drives: Sequence[Drive], timing: Timing) -> Statistics:
    """`measure` throughout `drives`, with `dog_speed`, which is that of the fastest dog."""

    def of_drive(drive: Drive) -> Statistics:
        lag, dogs = timing.lag, as_complex(drive.dogs)
        dog_speeds = abs(dogs[lag:] - dogs[:-lag]).max(axis=1) / (lag * timing.dt)
        frames = np.arange(lag, len(dogs))
        return measure(drive.sheep, drive.dogs, frames, timing) | {"dog_speed": dog_speeds}

    return pool(of_drive(drive) for drive in drives if len(drive.dogs) > timing.lag)
