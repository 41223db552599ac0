"""The driver and the evader of Escobedo, Ibáñez and Zuazua (2016), against closed forms."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import fsolve

from herding_agents.diagnostics.validation.simulator import Check, Simulator, largest
from herding_env.arrays import Floats

_FIGURES = ("separation", "angular speed", "driver's speed", "evader's speed")
_COARSE, _FINE = 0.01, 0.005


def check_two_body(sim: Simulator) -> Iterator[Check]:
    separation, _, driver, evader = _settle(sim, 0, 80, _FINE)
    yield Check("Pursuit: separation", math.sqrt(2), separation, 1e-11)
    yield Check("Pursuit: driver's speed", 1 / math.sqrt(2), driver, 1e-11)
    yield Check("Pursuit: evader's speed", 1 / math.sqrt(2), evader, 1e-11)
    for sense in (1, -1):
        name, exact = f"Circling, κ = {sense:+}", rigid_rotation(sense)
        coarse, fine = (_settle(sim, sense, 200, timestep) for timestep in (_COARSE, _FINE))
        for figure, expected, measured in zip(_FIGURES, exact, fine, strict=True):
            yield Check(f"{name}: {figure}", expected, measured, 2e-5)
        order = math.log(largest(coarse - exact) / largest(fine - exact), _COARSE / _FINE)
        yield Check(f"{name}: order of convergence", 2, order, 0.1)


def rigid_rotation(sense: int) -> Floats:
    """The `_FIGURES` of the motion in which both circle one point at one angular speed ω.

    As complex numbers, v = iω·z and v' = −ω²·z there. Each equation of motion then gives that
    animal's z as a multiple of u = driver − evader, and the two multiples must differ by 1.
    """

    def multiples(r: float, omega: float) -> tuple[complex, complex]:
        on_driver = -3 * (1 - 4 / r**2) / r**2 - 0.5 * (2 / r) ** 4 * (1 - 2j * sense / r)
        return on_driver / (1j * omega - 0.4 * omega**2), -2 / r**2 / (2j * omega - omega**2)

    def imbalance(unknowns: Floats) -> tuple[float, float]:
        driver, evader = multiples(*unknowns)
        return (driver - evader).real - 1, (driver - evader).imag

    r, omega = fsolve(imbalance, [2.0, float(sense)], xtol=1e-12)
    return np.array([r, omega, *np.abs(np.multiply(multiples(r, omega), r * omega))])


def _settle(sim: Simulator, sense: int, time: float, timestep: float) -> Floats:
    """The `_FIGURES` after `time`."""
    with sim.flock("driver-evader", {"engine.timestep": timestep}) as flock:
        flock.advance(sense, time)
        (offset,), (drift,) = np.diff(flock.positions), np.diff(flock.velocities)
        evader, driver = np.abs(flock.velocities)
    return np.array([abs(offset), (drift / offset).imag, driver, evader])
