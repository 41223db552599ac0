"""Beams and occlusion, as `entities` shows them, against the geometry library Shapely.

A wall is all within its radius of a segment, so Shapely's distances to the segments are exact.
"""

import contextlib
from collections.abc import Iterator, Mapping

import numpy as np

from herding_agents.diagnostics.validation.simulator import Check, Simulator
from herding_env import HerdingVectorEnv, State
from herding_env.arrays import Floats, as_complex, as_pairs

_RAYS, _RANGE = 36, 300
_SENSES = {
    "task.observation": "entities",
    "dogs.model": "unicycle",
    "dogs.count": 2,
    "sensing.occlusion": True,
    "sensing.rays": _RAYS,
    "sensing.ray_range": _RANGE,
}
_ENVS, _LOOKS, _STEPS_BETWEEN = 6, 5, 6
_ROUNDING = 1e-4  # Observations have single precision.


def check_senses(sim: Simulator) -> Iterator[Check]:
    for scenario in ("clutter", "maze"):
        found = np.array([_compare(*look) for look in _looks(sim, scenario)])
        (depth, gap), (wrong, hits, hidden, shown) = found[:, :2].max(0), found[:, 2:].sum(0)
        beams, lines = f"{len(found) * _RAYS:,} beams", f"{hidden + shown:,.0f} lines of sight"
        yield Check(f"{scenario}, {beams}: deepest into a wall", 0, depth, _ROUNDING)
        yield Check(f"{scenario}, {beams}: farthest short of one", 0, gap, _ROUNDING)
        yield Check(f"{scenario}, {lines}: wrong", 0, wrong, 0)
        # Without this, dogs that never faced a wall would pass.
        met = int(np.count_nonzero([hits, hidden, shown]))
        yield Check(f"{scenario}: of hits, hidden and seen sheep, kinds met", 3, met, 0)


def _looks(sim: Simulator, scenario: str) -> Iterator[tuple[State, int, Mapping[str, Floats]]]:
    """The state, a dog and its view, now and then, as robots run about and into walls."""
    config, random = sim.config(scenario, _SENSES), np.random.default_rng(0)
    envs = HerdingVectorEnv(_ENVS, config=config, lammps_commands=sim.lammps_commands)
    with contextlib.closing(envs):
        envs.reset(seed=0)
        for _ in range(_LOOKS):
            actions = random.uniform((0.5, -0.2), (1, 0.2), (_ENVS, config.dogs.count, 2))
            for _ in range(_STEPS_BETWEEN):
                observations = envs.step(actions.reshape(_ENVS, -1).astype(np.float32))[0]
            parts, state = envs.batch.observer.decode(observations), envs.state
            for env, dog in np.ndindex(_ENVS, config.dogs.count):
                yield state[env], dog, {name: part[env, dog] for name, part in parts.items()}


def _compare(state: State, dog: int, view: Mapping[str, Floats]) -> tuple[float, ...]:
    """The beams' two largest errors, and how many sheep are wrong, beams hit, and sheep show."""
    place, ahead = as_complex(state.dog_positions[dog]), np.exp(1j * state.dog_headings[dog])
    tips = as_pairs(place + view["beams"] * ahead * np.exp(2j * np.pi * np.arange(_RAYS) / _RAYS))
    hits = tips[view["beams"] < _RANGE]
    depth = -_clearances(state.dog_positions[dog], tips, state.walls).min(initial=0)
    gap = _clearances(hits, hits, state.walls).max(initial=0)

    is_clear = _clearances(state.dog_positions[dog], state.sheep_positions, state.walls) > -1e-8
    listed = place + ahead * as_complex(view["sheep"][view["sheep_mask"] > 0])
    misses = abs(as_complex(state.sheep_positions)[:, None] - listed)
    is_listed = (misses < 10 * _ROUNDING).any(axis=1)
    wrong = (is_listed != is_clear).sum() + abs(len(listed) - is_listed.sum())
    return depth, gap, wrong, len(hits), (~is_clear).sum(), is_clear.sum()


def _clearances(starts: Floats, ends: Floats, walls: Floats) -> Floats:
    """How near each straight line comes to a wall. It is negative for one that enters a wall."""
    import shapely

    walls = walls[walls[:, 4] > 0]
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(starts, ends), axis=1))
    segments = shapely.linestrings(walls[:, :4].reshape(-1, 2, 2))
    return np.asarray((shapely.distance(lines[:, None], segments) - walls[:, 4]).min(axis=1))
