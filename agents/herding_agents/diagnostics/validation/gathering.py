"""The sheep of Lama and di Bernardo against closed forms, and their rule against their program."""

from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics import scenario_of
from herding_agents.diagnostics.validation.simulator import Check, Simulator

_DIFFUSION, _PUSH_RATE, _PUSH_RANGE, _TIMESTEP = 1.0, 3.0, 2.5, 0.05
# (dogs, sheep): the median gathering time in the authors' program, and how many starts are run
# here. With those, the standard error of each median is about 3 %.
_MEDIAN_TIMES = {(2, 5): (28, 300), (5, 25): (66, 100), (10, 100): (113, 40)}


def check_gathering(sim: Simulator) -> Iterator[Check]:
    yield _check_diffusion(sim)
    yield from _check_push(sim)
    for (dogs, sheep), (expected, episodes) in _MEDIAN_TIMES.items():
        config = sim.config(scenario_of("brownian"), {"dogs.count": dogs, "flock.size": sheep})
        (times,) = sim.scores("farthest-first", config, episodes, "gathering_time")
        name = f"Median time of farthest-first, {dogs} dogs, {sheep} sheep, n = {episodes}"
        yield Check(name, expected, float(np.median(times)), expected / 10)


def _check_diffusion(sim: Simulator) -> Check:
    """A squared distance has an exponential distribution, so the standard error is 1 %."""
    size, time = 10_000, 10.0
    settings = {"flock.size": size, "flock.half_width": None, "dogs.count": 0}
    with sim.flock(scenario_of("brownian"), settings) as flock:
        flock.place(np.zeros(size, complex))
        flock.advance([], time)
        measured, expected = float(np.mean(abs(flock.positions) ** 2)), 4 * _DIFFUSION * time
    return Check("Free sheep's mean squared distance, 4·D·t", expected, measured, 0.03 * expected)


def _check_push(sim: Simulator) -> Iterator[Check]:
    """From a dog that stands still, r' = k·(λ − r), so that λ − r decays exponentially."""
    first, time = 0.5, 0.5
    gap = _PUSH_RANGE - first
    in_steps = gap * (1 - _PUSH_RATE * _TIMESTEP) ** round(time / _TIMESTEP)
    for name, timestep, left, tolerance in [
        ("in the model's steps", _TIMESTEP, in_steps, 1e-12),
        ("in the limit of short steps", 1e-4, gap * np.exp(-_PUSH_RATE * time), 2e-4),
    ]:
        settings = {"flock.size": 1, "flock.noise": 0, "dogs.count": 1, "engine.timestep": timestep}
        with sim.flock(scenario_of("brownian"), settings) as flock:
            flock.place(np.array([first * (0.6 + 0.8j), 0]))
            flock.advance([0], time)
            measured = float(abs(flock.positions[0]))
        yield Check(f"A pushed sheep's distance, {name}", _PUSH_RANGE - left, measured, tolerance)
