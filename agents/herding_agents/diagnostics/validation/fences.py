"""Dogs at full speed in a crowded field, with every timestep's move tested against every wall."""

import contextlib
from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics.validation.simulator import Check, Simulator
from herding_env import HerdingVectorEnv
from herding_env.arrays import Complexes, Floats, as_complex, as_pairs

_EDGE = 160
_TIMESTEP = 0.1
# The pen, in a field so small that the dogs keep pressing the sheep against its fences.
_YARD = {
    "dogs.count": 3,
    "start.flock_centre": [-112, 0],
    "start.radius": 35,
    "start.dog_distance": [45, 90],
    "terrain.field": [-_EDGE, -_EDGE, _EDGE, _EDGE],
    "terrain.fences": [[-160, 160, -40, 140], [90, -120, 140, -60], [90, -60, 140, -120]],
    "terrain.obstacles": [[-110, -100, 25], [110, 100, 3]],
    "engine.timestep": _TIMESTEP,
    "engine.control_period": _TIMESTEP,  # So that each step shows one straight move.
}
_TURNS_PER_TIME = 0.2
_BATCH = 100


def check_fences(sim: Simulator) -> Iterator[Check]:
    config = sim.config("pen", _YARD)
    fences, obstacles = config.terrain.fence_lines(), np.array(config.terrain.obstacles)
    crossed = entered = 0
    touched = np.zeros(config.flock.size + config.dogs.count, bool)
    for first in range(0, sim.episodes, _BATCH):
        seeds = range(first, min(first + _BATCH, sim.episodes))
        envs = HerdingVectorEnv(len(seeds), config=config, lammps_commands=sim.lammps_commands)
        with contextlib.closing(envs):
            for before, after in _moves(envs, seeds):
                crossed += crossings(before, after, fences)
                entered += entries(before, after, obstacles)
                touched |= (np.maximum(abs(after.real), abs(after.imag)) > _EDGE - 1).any(axis=0)
    yield Check(f"Moves across a fence, n = {sim.episodes:,}", 0, crossed, 0)
    yield Check(f"Moves into an obstacle, n = {sim.episodes:,}", 0, entered, 0)
    # Without this, animals that never came near a fence would pass.
    kinds = sum(bool(animals.any()) for animals in np.split(touched, [config.flock.size]))
    yield Check("Kinds of animal that hit the outer fence", 2, kinds, 0)


def crossings(before: Complexes, after: Complexes, fences: Floats) -> int:
    """How many straight moves intersect a fence, given as a row of x1, y1, x2, y2."""
    count = 0
    for start, end in as_complex(fences.reshape(-1, 2, 2)):
        # In these coordinates the fence runs from 0 to 1.
        first, last = ((points - start) * (1 / (end - start)) for points in (before, after))
        over = (first.imag > 0) != (last.imag > 0)
        first, last = first[over], last[over]
        where = (first + (last - first) * first.imag / (first - last).imag).real
        count += int(((where >= 0) & (where <= 1)).sum())
    return count


def entries(before: Complexes, after: Complexes, obstacles: Floats) -> int:
    """How many straight moves pass inside a circle, given as a row of x, y, radius."""
    count, move = 0, after - before
    squared = (move.real**2 + move.imag**2).clip(1e-300)
    for x, y, radius in obstacles:
        offset = complex(x, y) - before
        share = ((offset * move.conj()).real / squared).clip(0, 1)
        count += int((abs(offset - share * move) < radius - 1e-6).sum())
    return count


def _moves(envs: HerdingVectorEnv, seeds: range) -> Iterator[tuple[Complexes, Complexes]]:
    """Every animal's position before and after each timestep of one episode per seed."""

    def positions() -> Complexes:
        state = envs.state
        return as_complex(np.concatenate([state.sheep_positions, state.dog_positions], axis=1))

    config, random = envs.config, np.random.default_rng(seeds[0])
    envs.reset(seed=list(seeds))
    shape = (envs.num_envs, config.dogs.count)
    turns, after = random.random(shape), positions()
    for _ in range(round(config.task.horizon)):
        turns = np.where(random.random(shape) < _TURNS_PER_TIME, random.random(shape), turns)
        actions = as_pairs(np.exp(2j * np.pi * turns)).reshape(envs.num_envs, -1).astype(np.float32)
        for _ in range(round(1 / _TIMESTEP)):
            envs.step(actions)
            before, after = after, positions()
            yield before, after
