"""Flocks in LAMMPS whose dogs run along recorded tracks."""

import contextlib
import math
import numbers
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.tracks.tracking_error import shake, smoothed
from herding_env import Config, InputError
from herding_env.arrays import Floats, coordinates
from herding_env.config.config import MAX_EPISODE_STEPS
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.engine import Engine


def forecast(
    scenario: ConfigLike,
    sheep: ArrayLike,
    sheep_velocities: ArrayLike,
    dog_track: ArrayLike,
    dt: float,
    *,
    noise: bool = True,
    seed: int = 0,
) -> Floats:
    """Where the sheep go while the dogs run along a track.

    Args:
        scenario: A scenario's name, its file, or a config. It gives the flock model and its
            parameters, while the arrays decide how many animals there are.
        sheep: Their positions at time 0, (N, 2).
        sheep_velocities: Their velocities then, (N, 2).
        dog_track: The dogs' positions at the times 0, dt, 2·dt and so on, (T, dogs, 2). If it
            shakes with a tracker's error it is smoothed, since sheep may react to a dog's speed.
        dt: The time between two rows. It need not be a multiple of the scenario's timestep.
        noise: Keeps the model's noise, which is part of what spreads a flock.
        seed: Draws that noise. Forecasts with several seeds show how much is left to chance.

    Returns:
        The sheep's positions at those same times, (T, N, 2). The first row is `sheep`.
    """
    positions = _points("sheep", sheep, "N")
    velocities = coordinates("sheep_velocities", sheep_velocities, positions.shape)
    track = _points("dog_track", dog_track, "T", "dogs")
    if not (isinstance(dt, numbers.Real) and 0 < dt < math.inf):
        raise InputError(f"dt must be a positive number, got {dt!r:.60}")
    if not (isinstance(seed, numbers.Integral) and 0 <= seed < 2**31):
        raise InputError(f"seed must be a whole number from 0 to {2**31 - 1}, got {seed!r:.60}")
    track = smoothed(track, shake(track), max(round(0.5 / dt), 1))
    start = positions[None], velocities[None]
    flocks = LedFlocks(resolve_config(scenario), *start, track[None], dt, noise)
    return np.asarray(flocks.run_once(seed=int(seed))[0])


def with_counts(config: Config, sheep: int, dogs: int) -> Config:
    """`config` with these numbers of animals, and without positions for other numbers."""
    changes: dict[str, object] = {"flock.size": sheep, "dogs.count": dogs}
    if sheep != config.flock.size:
        changes["start.sheep"] = None
    if dogs != config.dogs.count:
        changes["start.dogs"] = None
    return config.replace(changes)


class LedFlocks:
    """A batch of flocks that can be run again and again from their starts.

    Args:
        config: The physics.
        sheep: (flocks, N, 2), at the start.
        velocities: Likewise.
        dog_tracks: (flocks, T, dogs, 2).
        dt: The time between the tracks' frames.
        noisy: Keeps the noise on.
    """

    def __init__(
        self,
        config: Config,
        sheep: Floats,
        velocities: Floats,
        dog_tracks: Floats,
        dt: float,
        noisy: bool = False,
    ) -> None:
        if config.dimensions != 2:
            raise InputError(
                f"tracks are planar, and the flock model '{config.flock.model}' has "
                f"{config.dimensions} dimensions"
            )
        count, frames, dogs, _ = dog_tracks.shape
        self._size, timestep = sheep.shape[1], config.engine.timestep
        changes: dict[str, object] = {"engine.forces": "compiled"}
        if not noisy:
            changes["variation.noise"] = None
        self._engine = Engine(with_counts(config, self._size, dogs).replace(changes), count)
        self._fixed = {} if noisy else {"flock.noise": 0.0}
        if (steps := math.ceil((frames - 1) * dt / timestep - 1e-6)) > MAX_EPISODE_STEPS:
            raise InputError(f"the track is over the limit of {MAX_EPISODE_STEPS:,} timesteps")
        self._frames_in_steps = np.arange(frames) * dt / timestep
        steps_in_frames = np.arange(steps + 2) * timestep / dt
        self._dogs = _interpolate(dog_tracks.swapaxes(0, 1), steps_in_frames)
        dog_velocities = (self._dogs[1] - self._dogs[0]) / timestep
        self._positions = np.concatenate([sheep, self._dogs[0]], axis=1)
        self._velocities = np.concatenate([velocities, dog_velocities], axis=1)

    def run(self, parameters: Mapping[str, float] | None = None, seed: int = 0) -> Floats:
        """The sheep at each frame, (flocks, T, N, 2).

        `parameters` take the place of the config's, by dotted key, and `seed` fixes the noise.
        """
        engine, envs = self._engine, np.arange(len(self._positions))
        values = {}
        for dotted, value in {**(parameters or {}), **self._fixed}.items():
            section, key = dotted.split(".")
            values[section, key] = np.full(len(envs), value)
        engine.place(envs, self._positions, self._velocities, (seed << 32) + envs, values)
        sheep = np.empty((len(self._dogs) - 1, len(envs), self._size, 2))
        sheep[0] = self._positions[:, : self._size]
        for step in range(1, len(sheep)):
            engine.lead_dogs(self._dogs[step])
            sheep[step] = engine.positions[:, : self._size]
        if torus := engine.config.terrain.torus:
            sheep = np.unwrap(sheep, period=torus, axis=0)
        return _interpolate(sheep, self._frames_in_steps).swapaxes(0, 1)

    def run_once(self, parameters: Mapping[str, float] | None = None, seed: int = 0) -> Floats:
        with contextlib.closing(self):
            return self.run(parameters, seed)

    def close(self) -> None:
        self._engine.close()


def _interpolate(rows: Floats, places: Floats) -> Floats:
    """`rows` at fractional indices. Beyond the last row, it stays there."""
    places = places.round(6).clip(0, len(rows) - 1)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    if (below == above).all():
        return rows if np.array_equal(below, np.arange(len(rows))) else rows[below]
    shares = (places - below).reshape(-1, *[1] * (rows.ndim - 1))
    return np.asarray(rows[below] + shares * (rows[above] - rows[below]))


def _points(name: str, value: ArrayLike, *axes: str) -> Floats:
    """A checked array with these leading axes, of which the first is not empty."""
    wanted = f"{name} must have shape ({', '.join(axes)}, 2)"
    try:
        shape = np.shape(value)
    except ValueError:
        raise InputError(f"{wanted}, but its rows differ in length") from None
    if shape[len(axes) :] != (2,) or not shape[0]:
        raise InputError(f"{wanted}, got {shape}")
    return coordinates(name, value, shape)
