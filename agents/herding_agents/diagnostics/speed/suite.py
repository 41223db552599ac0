"""What `herding speed` measures: each part gives one table."""

import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

from herding_agents.diagnostics.speed.processes import footprint
from herding_agents.diagnostics.speed.stepping import Case, Cost, frames_per_second, measure
from herding_agents.terminal import progress_bar
from herding_env import load_config
from herding_env.engine.engine import core_count


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


class Effort(NamedTuple):
    rounds: int
    seconds: float
    """How long each case steps in each round."""


def engines(effort: Effort) -> Table:
    cases = [
        Case("native, timestep 0.01", {"engine": {"forces": "native", "timestep": 0.01}}),
        Case("native", {"engine": {"forces": "native"}}),
        Case("1 env"),
        *(Case(f"{envs:,} envs", envs=envs) for envs in (16, 64, 256, 1024, 4096)),
    ]
    costs = _measure(cases, effort)
    rows = [
        [case.name, *_microseconds(cost), *(f"{base.step / cost.step:.1f}" for base in costs[:2])]
        for case, cost in zip(cases, costs, strict=True)
    ]
    columns = ["Case", "µs a step", "µs a reset", "× the article's way", "× native"]
    return Table("One core, 30 sheep: cost for each flock", columns, rows)


def cores(effort: Effort) -> Table:
    counts = sorted({1, min(2, core_count()), core_count()})
    cases = [Case(str(count), {"engine": {"threads": count}}, 1024) for count in counts]
    costs = _measure(cases, effort)
    rows = [
        [case.name, _microseconds(cost)[0], f"{costs[0].step / cost.step:.2f}"]
        for case, cost in zip(cases, costs, strict=True)
    ]
    return Table("1,024 envs: cost for each flock", ["Cores", "µs a step", "× one core"], rows)


def sheep(effort: Effort) -> Table:
    sizes = (30, 100, 300, 1000, 3000)
    costs = _measure([Case(str(size), {"flock": {"size": size}}) for size in sizes], effort)
    timesteps = load_config().engine.chunk_steps
    rows = []
    for size, cost in zip(sizes, costs, strict=True):
        pairs = timesteps * size * (size - 1) / 2
        rows.append([f"{size:,}", *_microseconds(cost), f"{1e9 * cost.step / pairs:.2f}"])
    return Table("One env", ["Sheep", "µs a step", "µs a reset", "ns a pair and timestep"], rows)


def boids(effort: Effort) -> Table:
    sizes = (1000, 10_000, 100_000)
    cases = [Case(f"{size:,}", _boids(size)) for size in sizes]
    # Boids clump as they fly, so every size is timed over the same first steps.
    costs = _measure(cases, Effort(effort.rounds, float("inf")))
    each = [cost.step / size for size, cost in zip(sizes, costs, strict=True)]
    rows = [
        [case.name, f"{1e6 * own:.2f}", f"{own / each[0]:.2f}", f"{footprint(case).megabytes:.0f}"]
        for case, own in zip(cases, each, strict=True)
    ]
    columns = ["Boids", "µs a step for each", "× that of 1,000", "MB"]
    return Table("Boids at constant density", columns, rows)


def start(effort: Effort) -> Table:
    cases = [Case("1 env"), Case("4,096 envs", envs=4096)]
    footprint(cases[0])  # Fills the cache of compiled kernels.
    rows = []
    for case in cases:
        samples = [footprint(case) for _ in range(effort.rounds)]
        seconds, megabytes = map(statistics.median, zip(*samples, strict=True))
        rows.append([case.name, f"{seconds:.2f}", f"{megabytes:.0f}"])
    return Table("A new process", ["Case", "Seconds to the first step", "MB"], rows)


def frames(effort: Effort) -> Table:
    rate = statistics.median(frames_per_second(300) for _ in range(effort.rounds))
    return Table(
        "Stepping and drawing", ["Mode", "Frames a second"], [["rgb_array", f"{rate:.0f}"]]
    )


PARTS: dict[str, Callable[[Effort], Table]] = {
    part.__name__: part for part in (engines, cores, sheep, boids, start, frames)
}


def _boids(size: int) -> dict[str, Any]:
    return {
        "flock": {"model": "boids", "size": size, "cruise_speed": 1},
        "terrain": {"torus": 20 * size**0.5},
        "start": {"speed": 1, "spacing": 0},
        "task": {"horizon": 5},
    }


def _measure(cases: list[Case], effort: Effort) -> list[Cost]:
    with progress_bar("Timing", len(cases) * effort.rounds) as advance:
        return measure(cases, effort.rounds, effort.seconds, advance)


def _microseconds(cost: Cost) -> list[str]:
    return [f"{1e6 * seconds:,.1f}" for seconds in cost]
