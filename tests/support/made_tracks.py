"""Tracks that the project simulates, as a tracker would record them."""

import contextlib

import numpy as np

from herding_agents.tables import write_csv
from herding_agents.tracks import Drive, Tracks
from herding_env import HerdingVectorEnv
from herding_env.arrays import as_complex, as_pairs

TRUTH = {
    "flock.friction": 0.7,
    "flock.noise": 0.3,
    "flock.alignment": 1.5,
    "flock.cohesion": 0.3,
    "flock.separation_distance": 1.6,
    "flock.anticipation": 2.5,
    "dogs.repulsion_strength": 1.5,
}
TRACKED = {"engine.control_period": 0.1, "start.dog_distance": [3, 6], "flock.size": 6}


def simulate_tracks(config, drives, frames, error=0.1, seed=0):
    """A dog weaves behind each flock, and by turns presses it and hangs back."""
    dt, length = config.engine.control_period, config.scale.length
    random = np.random.default_rng(seed)
    phases = random.uniform(0, 2 * np.pi, (3, drives, 1))
    sheep, dogs = [], []
    with contextlib.closing(HerdingVectorEnv(drives, config=config)) as env:
        env.reset(seed=1000 * seed)
        for frame in range(frames):
            state, pace = env.state.copy(), frame * dt * config.scale.sheep_speed / length
            sheep.append(state.sheep_positions)
            dogs.append(state.dog_positions)
            centre = as_complex(state.sheep_positions).mean(axis=1, keepdims=True)
            spoke = as_complex(state.dog_positions) - centre
            distance = length * (0.25 + 0.25 * np.sin(4 * pace + phases[0]))
            place = distance * spoke / abs(spoke) * np.exp(0.5j * np.sin(7 * pace + phases[1]))
            env.step(as_pairs(1.2 * (place - spoke) / length).reshape(drives, -1).clip(-1, 1))
    sheep, dogs = (np.swapaxes(own, 0, 1) for own in (sheep, dogs))
    sheep, dogs = (own + random.normal(0, error, own.shape) for own in (sheep, dogs))
    return Tracks([Drive(str(n + 1), str(n + 1), sheep[n], dogs[n]) for n in range(drives)], dt)


def rows_of(tracks):
    return [
        {"drive": drive.name, "time": round(frame * tracks.dt, 6), "id": number + 1, "kind": kind}
        | {"x": round(x, 3), "y": round(y, 3)}
        for drive in tracks.drives
        for frame in range(len(drive.sheep))
        for kind, animals in [("sheep", drive.sheep), ("dog", drive.dogs)]
        for number, (x, y) in enumerate(animals[frame].tolist())
    ]


def write_tracks(path, tracks):
    write_csv(path, rows_of(tracks))
    return path
