"""Compares how policies drive a scenario's flock with how a tracked dog drove the real one."""

from pathlib import Path

import numpy as np
import tyro

from herding_agents import simulate
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.terminal import print_table
from herding_agents.tracks import Drive, Tracks, read_tracks
from herding_agents.tracks.statistics import measure_drives
from herding_agents.tracks.windows import Timing
from herding_env import Trajectory

COLUMNS = {
    "speed": "Sheep's speed",
    "dog_speed": "Dog's speed",
    "dog_distance": "Dog to centre",
    "cohesion": "Cohesion",
    "polarisation": "Polarisation",
}


def drive_of(run: Trajectory) -> Drive:
    """An episode until the flock first reaches its goal, since tracks are of drives alone."""
    frames = int(np.append(run.info["is_penned"], True).argmax()) + 1
    return Drive("", "", run.states.sheep_positions[:frames], run.states.dog_positions[:frames])


def row_of(name: str, tracks: Tracks) -> list[str]:
    measured = measure_drives(tracks.drives, Timing.of(5, tracks.dt))
    return [name, *(f"{measured[key].mean():.2f}" for key in COLUMNS)]


def main(
    table: Path, policies: tuple[str, ...], /, scenario: str = "real-sheep", episodes: int = 30
) -> None:
    """Prints the mean speeds and distances of tracked drives, and of each policy's.

    Args:
        table: A CSV file of tracks, as for `herding fit`.
        policies: Names or run folders, as for `herding benchmark`.
        scenario: A scenario's name or file.
        episodes: How many of the benchmark's starts each policy meets.
    """
    rows = [row_of("tracked", read_tracks(table))]
    for policy in policies:
        runs = [simulate(policy, scenario, seed) for seed in benchmark_seeds(episodes)]
        dt = runs[0].config.engine.control_period
        rows.append(row_of(policy, Tracks([drive_of(run) for run in runs], dt)))
    print_table("Means while the flock is driven", ["Dog", *COLUMNS.values()], rows)


if __name__ == "__main__":
    tyro.cli(main)
