"""The published figures of the run in Oroya's article."""

from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics.validation.reference import push_and_turn
from herding_agents.diagnostics.validation.simulator import Check, Simulator
from herding_env.arrays import Complexes

# The article's timestep. The heuristic acts anew at each.
_TIMESTEP = 0.01
_HORIZON = 900
_SAMPLES_PER_TIME = 10
_CRUISE, _CYCLE = (200, 300), (700, 900)


def check_article(sim: Simulator) -> Iterator[Check]:
    positions = _run(sim)
    time = np.arange(len(positions)) / _SAMPLES_PER_TIME
    sheep, dog = positions[:, :-1], positions[:, -1]
    centre = sheep.mean(axis=1)
    distance = np.abs(centre)
    dispersion = np.square(np.abs(sheep - centre[:, None])).mean(axis=1)
    cruise, cycle = ((start <= time) & (time <= end) for start, end in (_CRUISE, _CYCLE))
    speed = np.abs(np.gradient(centre, time))
    arrival, closest = np.argmax(distance <= 20), np.argmin(distance)

    yield Check("Distance at t = 0", 202.16, distance[0], 0.005)
    yield Check("Dispersion at t = 0", 1006.1, dispersion[0], 0.05)
    yield Check("Dispersion at t = 45", 512.6, dispersion[45 * _SAMPLES_PER_TIME], 0.05)
    yield Check("Cruising: dispersion", 567, dispersion[cruise].mean(), 3)
    yield Check("Cruising: dog to centre", 88, np.abs(dog - centre)[cruise].mean(), 0.5)
    yield Check("Cruising: speed", 0.47, speed[cruise].mean(), 0.005)
    yield Check("Arrival time", 400, time[arrival], 1)
    yield Check("Closest approach", 0.79, distance[closest], 0.005)
    yield Check("Closest approach: time", 442, time[closest], 2)
    yield Check("Rebound", 5.7, distance[closest:].max(), 0.05)
    yield Check("After arrival: distance", 4.0, distance[arrival:].mean(), 0.1)
    yield Check("After arrival: dispersion", 418, dispersion[arrival:].mean(), 3)
    yield Check("Limit cycle: radius", 3.34, distance[cycle].mean(), 0.05)
    yield Check("Limit cycle: dispersion", 399, dispersion[cycle].mean(), 3)
    # A centre that circles at the rate ω, pushed straight away from the dog, has
    # tan φ ≈ friction/ω. That is about 76° here, so these equations cannot give the published 39°.
    phi = np.abs(np.angle((dog - centre)[cycle] / centre[cycle], deg=True)).mean()
    yield Check("Limit cycle: φ in degrees", 39, phi, 1, is_known_miss=True)


def _run(sim: Simulator) -> Complexes:
    """Every animal's position at each sample."""
    with sim.flock("article", {"engine.timestep": _TIMESTEP}) as flock:
        samples = [flock.positions]
        for _ in range(_HORIZON * _SAMPLES_PER_TIME):
            for _ in range(round(1 / (_SAMPLES_PER_TIME * _TIMESTEP))):
                *sheep, dog = flock.positions.tolist()
                flock.advance(push_and_turn(dog, sum(sheep) / len(sheep)), _TIMESTEP)
            samples.append(flock.positions)
    return np.array(samples)
