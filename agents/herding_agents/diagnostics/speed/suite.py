"""What `herding speed` measures: each part gives one table."""

import statistics
from collections.abc import Callable
from typing import Any

from herding_agents.diagnostics.speed.features import features, resets
from herding_agents.diagnostics.speed.gathering import gathering
from herding_agents.diagnostics.speed.processes import checkouts, footprint, memory, start, training
from herding_agents.diagnostics.speed.starlings import starlings
from herding_agents.diagnostics.speed.stepping import Case, frames_per_second, measure
from herding_agents.diagnostics.speed.timing import Effort, Table, microseconds, ratio
from herding_env import load_config
from herding_env.engine.sizing import core_count


def engines(effort: Effort) -> Table:
    cases = [
        Case("native, timestep 0.01", {"engine": {"forces": "native", "timestep": 0.01}}),
        Case("native", {"engine": {"forces": "native"}}),
        Case("1 env"),
        *(Case(f"{envs:,} envs", envs=envs) for envs in (16, 64, 256, 1024, 4096)),
    ]
    costs = measure(cases, effort)
    rows = [
        [case.name, *map(microseconds, own), *(ratio(base.step, own.step) for base in costs[:2])]
        for case, own in zip(cases, costs, strict=True)
    ]
    columns = ["Case", "µs a step", "µs a reset", "× the article's way", "× native"]
    return Table("One core, 30 sheep: cost for each env", columns, rows)


def cores(effort: Effort) -> Table:
    counts = sorted({1, min(2, core_count()), core_count()})
    cases = [Case(str(count), {"engine": {"threads": count}}, 1024) for count in counts]
    costs = measure(cases, effort)
    rows = [
        [case.name, microseconds(own.step), ratio(costs[0].step, own.step)]
        for case, own in zip(cases, costs, strict=True)
    ]
    return Table("1,024 envs: cost for each env", ["Cores", "µs a step", "× one core"], rows)


def sheep(effort: Effort) -> Table:
    sizes = (30, 100, 300, 1000, 3000)
    costs = measure([Case(str(size), {"flock": {"size": size}}) for size in sizes], effort)
    timesteps = load_config().engine.chunk_steps
    rows = []
    for size, own in zip(sizes, costs, strict=True):
        each = statistics.median(own.step) / (timesteps * size * (size - 1) / 2)
        rows.append([f"{size:,}", *map(microseconds, own), f"{1e9 * each:.2f}"])
    return Table("One env", ["Sheep", "µs a step", "µs a reset", "ns a pair and timestep"], rows)


def boids(effort: Effort) -> Table:
    sizes = (1000, 10_000, 100_000)
    cases = [Case(f"{size:,}", _boids(size)) for size in sizes]
    # Boids clump as they fly, so every size is timed over the same first steps.
    costs = measure(cases, effort._replace(seconds=float("inf")))
    each = [[step / size for step in own.step] for size, own in zip(sizes, costs, strict=True)]
    rows = []
    for case, own in zip(cases, each, strict=True):
        cost, megabytes = 1e6 * statistics.median(own), footprint(case).megabytes
        rows.append([case.name, f"{cost:.2f}", ratio(own, each[0]), f"{megabytes:.0f}"])
    columns = ["Boids", "µs a step for each", "× that of 1,000", "MB"]
    return Table("Boids at constant density", columns, rows)


def frames(effort: Effort) -> Table:
    rate = statistics.median(frames_per_second(300) for _ in range(effort.rounds))
    return Table(
        "Stepping and drawing", ["Mode", "Frames a second"], [["rgb_array", f"{rate:.0f}"]]
    )


def _boids(size: int) -> dict[str, Any]:
    return {
        "flock": {"model": "boids", "size": size, "cruise_speed": 1},
        "terrain": {"torus": 20 * size**0.5},
        "start": {"speed": 1},
        "task": {"horizon": 5},
    }


PARTS: dict[str, Callable[[Effort], Table]] = {
    part.__name__: part
    for part in (
        engines,
        features,
        resets,
        cores,
        sheep,
        boids,
        gathering,
        starlings,
        start,
        frames,
        memory,
        training,
        checkouts,
    )
}
