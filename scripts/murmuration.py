#!/usr/bin/env python3
"""Measures simulated flocks of starlings as real ones have been measured."""

import numpy as np
import tyro

from herding_agents import simulate
from herding_agents.terminal import print_table
from herding_env import Trajectory, load_config
from herding_env.recording.order_parameters import largest_group, polarisation, principal_axes

SETTLING_TIME = 30


def figures_of(run: Trajectory) -> dict[str, str]:
    """Means over the states after the flock has settled."""
    settled = run.states.time >= SETTLING_TIME
    states = run.states[settled]
    curves = {name: values[settled] for name, values in (run.order | run.reported).items()}
    width, length = (np.mean(curves[name] / curves["thickness"]) for name in ("width", "length"))
    measured = []
    for positions, velocities in zip(states.sheep_positions, states.sheep_velocities, strict=True):
        group = largest_group(positions, run.config)
        thin_axis = principal_axes(positions[group])[:, 0]
        measured.append([group.mean(), polarisation(velocities[group]), abs(thin_axis[2])])
    share, polarised, level = np.mean(measured, axis=0)
    return {
        "Spacing": f"{curves['nearest_neighbour'].mean():.2f}",
        "Speed": f"{np.linalg.norm(states.sheep_velocities, axis=-1).mean():.1f}",
        "Neighbours": f"{curves['neighbours'].mean():.1f}",
        "Polarisation of all": f"{curves['polarisation'].mean():.2f}",
        "Largest group": f"{100 * share:.0f} %",
        "Its polarisation": f"{polarised:.2f}",
        "Its proportions": f"1 : {width:.1f} : {length:.1f}",
        "Its thin axis · up": f"{level:.2f}",
    }


def main(
    sizes: tuple[int, ...] = (200, 2000), seeds: int = 3, height_pull: float | None = None
) -> None:
    """Prints a row for each flock.

    Args:
        sizes: The numbers of birds.
        seeds: How many flocks of each size fly.
        height_pull: In place of the scenario's `flock.height_pull`.
    """
    changes = {} if height_pull is None else {"flock.height_pull": height_pull}
    rows = []
    for size in sizes:
        config = load_config("starlings", {"flock.size": size, "engine.control_period": 1}, changes)
        for seed in range(seeds):
            figures = figures_of(simulate("idle", config, seed))
            rows.append({"Birds": f"{size:,}", "Seed": str(seed), **figures})
    title = f"Starlings from {SETTLING_TIME} s to {config.task.horizon:g} s"
    print_table(title, list(rows[0]), [list(row.values()) for row in rows])


if __name__ == "__main__":
    tyro.cli(main)
