"""The parts of `herding speed` that time envs in this process."""

import contextlib
import dataclasses
import functools
import math
from statistics import median
from typing import Any

import numpy as np

from herding_agents.diagnostics import scenario_of
from herding_agents.diagnostics.speed.plain_numpy import NumpyBatch, NumpyGathering
from herding_agents.diagnostics.speed.probe import make_env
from herding_agents.diagnostics.speed.processes import footprint
from herding_agents.diagnostics.speed.timing import (
    Case,
    Effort,
    Table,
    measure,
    microseconds,
    ratio,
    time_calls,
)
from herding_env import HerdingEnv, Step, load_config, register_reward
from herding_env.arrays import Floats
from herding_env.cores import core_count
from herding_env.mdp.rewards import REWARD_TERMS

_ENVS = 256
_ENDLESS = {"task.horizon": 1e6}
# Starlings start as a ball, and take about this many steps to find their shape and density.
_SETTLING_STEPS = 200


def engines(effort: Effort) -> Table:
    cases = [
        Case("native, timestep 0.01", {"engine.forces": "native", "engine.timestep": 0.01}),
        Case("native", {"engine.forces": "native"}),
        Case("1 env"),
        *(Case(f"{envs:,} envs", envs=envs) for envs in (16, 64, 256, 1024, 4096)),
    ]
    costs, rows = measure(cases, effort), []
    for cost in costs:
        rows.append(cost.row() | {"µs a reset": microseconds(cost.reset)})
        rows[-1]["× the article's way"] = ratio(costs[0].step, cost.step)
        rows[-1]["× native"] = ratio(costs[1].step, cost.step)
    return "One core, 30 sheep: cost for each env", rows


def timed_stress(step: Step) -> Floats:
    """A reward term as a user would write it: a penalty for sheep near the first dog."""
    gaps = step.state.sheep_positions - step.state.dog_positions[:, :1]
    return np.asarray(-np.exp(-(gaps**2).sum(axis=2) / 50**2).mean(axis=1))


def features(effort: Effort) -> Table:
    from herding_agents.vec_env import HerdingVecEnv  # It imports torch, which is slow.

    circle = [(100 * math.cos(turn / 50), 100 * math.sin(turn / 50)) for turn in range(1000)]
    cases = [
        Case("default", {}, _ENVS),
        Case("flock.noise 0.5", {"flock.noise": 0.5}, _ENVS),
        *(Case(name, {"scenario": name}, _ENVS) for name in ("pen", "obstacles", "boid-sheep")),
        Case("1,000 waypoints", {"task.waypoints": circle}, _ENVS),
        Case("a reward term in NumPy", {"reward.timed_stress": 0.1}, _ENVS),
        Case("HerdingVecEnv", {}, _ENVS, HerdingVecEnv),
        Case("plain NumPy, physics alone", {}, _ENVS, NumpyBatch),
    ]
    register_reward(timed_stress)
    try:
        costs = measure(cases, effort)
    finally:
        del REWARD_TERMS["timed_stress"]
    rows = [cost.row() | {"× the default": ratio(cost.step, costs[0].step)} for cost in costs]
    return f"{_ENVS} envs of 30 sheep: cost for each env", rows


def resets(effort: Effort) -> Table:
    action, mask = np.array([0.1, 0.0]), {"reset_mask": np.arange(_ENVS) == 100}
    with make_env(1, _ENDLESS) as single, contextlib.closing(make_env(_ENVS)) as batch:
        calls = {
            "A step of a single env": functools.partial(single.step, action),
            "Its reset": single.reset,
            f"A reset of one env among {_ENVS}": lambda: batch.reset(options=dict(mask)),
        }
        times = time_calls(calls.values(), effort)
    return "Resets, with their observations", [
        {"Case": name, "µs": microseconds(samples), "× that step": ratio(samples, times[0])}
        for name, samples in zip(calls, times, strict=True)
    ]


def cores(effort: Effort) -> Table:
    counts = sorted({1, min(2, core_count()), core_count()})
    costs = measure([Case(str(count), {"engine.threads": count}, 1024) for count in counts], effort)
    rows = [cost.row("Cores") | {"× one core": ratio(costs[0].step, cost.step)} for cost in costs]
    return "1,024 envs: cost for each env", rows


def sheep(effort: Effort) -> Table:
    sizes, rows = (30, 100, 300, 1000, 3000), []
    costs = measure([Case(f"{size:,}", {"flock.size": size}) for size in sizes], effort)
    for size, cost in zip(sizes, costs, strict=True):
        pairs = load_config().engine.chunk_steps * math.comb(size, 2)
        rows.append(cost.row("Sheep") | {"µs a reset": microseconds(cost.reset)})
        rows[-1]["ns a pair and timestep"] = f"{1e9 * median(cost.step) / pairs:.2f}"
    return "One env", rows


def boids(effort: Effort) -> Table:
    shared = {"flock.model": "boids", "flock.cruise_speed": 1, "start.speed": 1, "task.horizon": 5}
    sizes = (1000, 10_000, 100_000)
    cases = [Case("", shared | {"flock.size": n, "terrain.torus": 20 * n**0.5}) for n in sizes]
    # Boids clump as they fly, so every size is timed over the same first steps.
    costs = measure(cases, dataclasses.replace(effort, seconds=math.inf))
    rows = _for_each_animal("Boids", sizes, [cost.step for cost in costs])
    for row, case in zip(rows, cases, strict=True):
        row["MB"] = f"{footprint(case)[1]:.0f}"
    return "Boids at constant density", rows


def starlings(effort: Effort) -> Table:
    sizes, steps = (200, 2000, 20_000), []
    with contextlib.ExitStack() as undo:
        for size in sizes:
            env = undo.enter_context(make_env(1, {"scenario": "starlings", "flock.size": size}))
            steps.append(functools.partial(env.step, np.zeros(0, np.float32)))
            for _ in range(_SETTLING_STEPS):
                steps[-1]()
        rows = _for_each_animal("Birds", sizes, time_calls(steps, effort))
    return "Starlings: a step is 0.1 s of flight", rows


def _for_each_animal(heading: str, sizes: tuple[int, ...], times: Any) -> list[dict[str, str]]:
    each, first = np.divide(times, np.reshape(sizes, (-1, 1))), f"× that of {sizes[0]:,}"
    return [
        {heading: f"{n:,}", "µs a step for each": microseconds(row, 2), first: ratio(row, each[0])}
        for n, row in zip(sizes, each, strict=True)
    ]


def gathering(effort: Effort) -> Table:
    teams = [  # Who steps, how it is made, and the envs, dogs and sheep.
        ("herding", make_env, _ENVS, 10, 100),
        ("plain NumPy", NumpyGathering, _ENVS, 10, 100),
        ("plain NumPy", NumpyGathering, 1, 10, 100),
        *(("herding", make_env, 2 * part, 256 // part, 10_000 // part) for part in (16, 4, 1)),
    ]
    scenario, cases, rows = scenario_of("brownian"), [], []
    for name, make, envs, dogs, size in teams:
        config = {"scenario": scenario, "dogs.count": dogs, "flock.size": size}
        cases.append(Case(f"{name}: {envs} × {dogs} dogs, {size:,} sheep", config, envs, make))
    costs = measure(cases, effort)
    for (*_, size), cost in zip(teams, costs, strict=True):
        rows.append(cost.row() | {"× the first": ratio(cost.step, costs[0].step)})
        rows[-1]["ns for each sheep"] = f"{1e9 * median(cost.step) / size:.0f}"
    return "Gathering, with local views: cost for each env", rows


def frames(effort: Effort) -> Table:
    with HerdingEnv(config=_ENDLESS, render_mode="rgb_array") as env:
        env.reset(seed=0)
        env.render()
        (times,) = time_calls([lambda: (env.step(np.zeros(2, np.float32)), env.render())], effort)
    row = {"Mode": "rgb_array", "Frames a second": f"{1 / median(times):.0f}"}
    return "Stepping and drawing", [row]


PARTS = engines, features, resets, cores, sheep, boids, gathering, starlings, frames
