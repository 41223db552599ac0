"""Short stretches of the drives, each of which is one forecast, and the baselines' forecasts."""

import collections
import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from scipy.signal import savgol_filter

from herding_agents.tracks.drives import Drive, Tracks
from herding_agents.tracks.forecasting import LedFlocks
from herding_env import Config, InputError
from herding_env.arrays import Floats


@dataclasses.dataclass(frozen=True)
class Timing:
    """How drives are cut into windows, in frames that are `dt` apart."""

    dt: float
    length: int
    """Of a forecast."""
    stride: int
    """Between the starts of two windows: a fifth of a forecast."""
    lag: int
    """Over which a velocity is measured: a tenth of a forecast."""

    @classmethod
    def of(cls, horizon: float, dt: float) -> "Timing":
        """For forecasts that reach `horizon` ahead."""
        if not 2 * dt <= horizon < math.inf:
            raise InputError(
                f"the horizon, {horizon:g}, must span two frames or more, and the tracks have one "
                f"every {dt:g} s; give a longer --horizon, or --frame-rate if that is not so"
            )
        return cls(dt, *(max(round(horizon / part / dt), 1) for part in (1, 5, 10)))

    @property
    def shortest_drive(self) -> int:
        """The frames of a forecast, and of the run-up that a simulated one needs."""
        return self.length + self.stride + 2 * self.lag + 1


@dataclasses.dataclass(frozen=True, eq=False)
class Windows:
    """W windows of T frames, from drives with the same numbers of animals."""

    timing: Timing
    trials: list[str]
    past: Floats
    """(W, lag, N, 2): the sheep just before each window."""
    sheep: Floats
    """(W, T, N, 2)"""
    dogs: Floats
    """(W, T, dogs, 2)"""

    def velocities(self) -> Floats:
        """Each sheep's at the start, from the past alone."""
        return np.asarray(self.sheep[:, 0] - self.past[:, 0]) / (self.timing.lag * self.timing.dt)

    def flocks(self, config: Config, noisy: bool = False, hindsight: bool = False) -> LedFlocks:
        """A flock for each window, in the state in which the window starts.

        With `hindsight`, that state is from a parabola through the frames on both sides. It is
        less noisy and does not lag, which a fit needs. A forecast that is scored must do without.
        """
        sheep, velocities = self.sheep[:, 0], self.velocities()
        lag, dt = self.timing.lag, self.timing.dt
        if hindsight:
            around = np.concatenate([self.past, self.sheep[:, : lag + 1]], axis=1) - sheep[:, None]
            shift, velocities = (
                savgol_filter(around, 2 * lag + 1, 2, order, dt, axis=1, mode="nearest")[:, lag]
                for order in (0, 1)
            )
            sheep = sheep + shift
        return LedFlocks(config, sheep, velocities, self.dogs, dt, noisy)

    def baselines(self) -> dict[str, Floats]:
        """The flock's centre, (W, T, 2), by three rules that need no model."""
        start, dog = self.sheep[:, :1].mean(axis=2), self.dogs.mean(axis=2)
        times = self.timing.dt * np.arange(self.sheep.shape[1])[:, None]
        return {
            "stays": start + 0 * times,
            "coasts": start + times * self.velocities().mean(axis=1, keepdims=True),
            "keeps its offset": start + dog - dog[:, :1],
        }


def long_enough(tracks: Tracks, timing: Timing) -> Tracks:
    """Without the drives that hold no window."""
    needed = timing.lag + timing.length
    drives = [drive for drive in tracks.drives if len(drive.sheep) > needed]
    if max(len(drive.sheep) for drive in tracks.drives) < timing.shortest_drive:
        raise InputError(
            f"{tracks.source}: no drive lasts {timing.shortest_drive * timing.dt:g} s without a "
            "cut, which this horizon needs; give a shorter --horizon"
        )
    if short := [drive.name for drive in tracks.drives if drive not in drives]:
        tracks = tracks.noting(
            f"drives shorter than {needed * timing.dt:g} s hold no forecast, and are not used: "
            f"{', '.join(short):.200}"
        )
    return dataclasses.replace(tracks, drives=drives)


def in_trials(tracks: Tracks, timing: Timing, folds: int) -> Tracks:
    """A fit is scored on trials that it left out, so a single one is cut into about `folds`."""
    if len({drive.trial for drive in tracks.drives}) > 1:
        return tracks
    total, pieces = sum(len(drive.sheep) for drive in tracks.drives), []
    for drive in tracks.drives:
        frames = len(drive.sheep)
        count = max(min(round(folds * frames / total), frames // timing.shortest_drive), 1)
        parts = zip(
            *(np.array_split(both, count) for both in (drive.sheep, drive.dogs)), strict=True
        )
        for number, part in enumerate(parts, start=1):
            name = drive.name + f" ({number} of {count})" * (count > 1)
            pieces.append(Drive(name, name, *part))
    if len(pieces) < 2:
        raise InputError(
            f"{tracks.source}: a fit is scored on tracks that it left out, so it needs two drives, "
            f"or one of {2 * timing.shortest_drive * timing.dt:g} s; give a shorter --horizon"
        )
    note = f"there is one trial, so {len(pieces)} stretches of it are left out in turn"
    return dataclasses.replace(tracks, drives=pieces).noting(note)


def cut_windows(drives: Sequence[Drive], timing: Timing, most_sheep: float = 0) -> list[Windows]:
    """The drives' windows, in one batch for each number of sheep and dogs.

    With `most_sheep`, they are thinned evenly to about that many sheep in all, or else to 20.
    """
    starts = [
        (drive, start)
        for drive in drives
        for start in range(timing.lag, len(drive.sheep) - timing.length, timing.stride)
    ]
    if most_sheep and (total := sum(drive.sheep.shape[1] for drive, _ in starts)) > most_sheep:
        kept = min(max(round(len(starts) * most_sheep / total), 20), len(starts))
        starts = [starts[index * len(starts) // kept] for index in range(kept)]
    batches = collections.defaultdict(list)
    for drive, start in starts:
        past, ahead = slice(start - timing.lag, start), slice(start, start + timing.length + 1)
        window = drive.trial, drive.sheep[past], drive.sheep[ahead], drive.dogs[ahead]
        batches[drive.sheep.shape[1], drive.dogs.shape[1]].append(window)
    return [
        Windows(timing, list(trials), np.array(past), np.array(sheep), np.array(dogs))
        for trials, past, sheep, dogs in (zip(*rows, strict=True) for rows in batches.values())
    ]
