"""A tracked drive and its simulation as trajectories, which every kind of picture takes."""

import numpy as np

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.forecasting import LedFlocks, with_counts
from herding_agents.tracks.windows import Timing
from herding_env import Config, State, Trajectory
from herding_env.arrays import Floats


def replay_drive(config: Config, drive: Drive, timing: Timing) -> tuple[Trajectory, Trajectory]:
    """The tracked flock, and one that starts as it does and is never corrected, with noise.

    Both have the tracked dogs. The target is where the tracked flock ends, and on open ground
    that becomes the origin, since map coordinates are too large to draw.

    Args:
        config: The flock model and its parameters.
        drive: One of `Tracks.drives`.
        timing: Gives the time between frames, and how many a velocity is measured over.
    """
    sheep, dogs, dt = drive.sheep[timing.lag :], drive.dogs[timing.lag :], timing.dt
    velocities = (sheep[0] - drive.sheep[0]) / (timing.lag * dt)
    flocks = LedFlocks(config, sheep[:1], velocities[None], dogs[None], dt, noisy=True)
    config, target = with_counts(config, sheep.shape[1], dogs.shape[1]), sheep[-1].mean(axis=0)
    origin = np.zeros(2) if config.terrain.has_walls else target

    def trajectory(name: str, positions: Floats) -> Trajectory:
        states = State(
            positions - origin,
            np.gradient(positions, dt, axis=0),
            dogs - origin,
            np.gradient(dogs, dt, axis=0),
            np.tile(target - origin, (len(dogs), 1)),
            dt * np.arange(len(dogs), dtype=float),
        )
        return Trajectory(config, states, np.zeros(dogs[1:].shape), name)

    return trajectory("tracked", sheep), trajectory("simulated", flocks.run_once()[0])
