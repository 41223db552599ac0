"""A lone starling against the closed forms of lift, and a falcon against its limits."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from herding_agents.diagnostics.validation.simulator import Check, Simulator, largest
from herding_env.engine import Engine
from herding_env.flocks.starlings import BANK_COSINE, BANK_SINE

_GRAVITY, _CRUISE_SPEED = 9.81, 10.0
_FALCON_SPEED, _FALCON_FORCE, _FALCON_FRICTION = 20.0, 20.0, 4.0
_FORWARD, _LEFT, _UP = np.array([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]])
# No force steers the bird, so lift alone must hold it up.
_UNSTEERED = {"flock": {"size": 1, "noise": 0, "height_pull": 0, "roost_turn": 0}}


def check_flight(sim: Simulator) -> Iterator[Check]:
    yield from _check_level_flight(sim)
    for degrees in (30, -60):
        yield from _check_bank(sim, degrees)
    yield from _check_falcon(sim)


@contextlib.contextmanager
def _flying(sim: Simulator, scenario: str, settings: dict[str, Any]) -> Iterator[Engine]:
    """The bird, and any falcon far above it, at their cruising speeds."""
    config = sim.config(scenario, settings)
    rows = slice(1 + config.dogs.count)
    with contextlib.closing(Engine(config, 1, sim.lammps_commands)) as engine:
        velocities = np.outer([_CRUISE_SPEED, _FALCON_SPEED], _FORWARD)
        engine.place([0], np.outer([0, 1000], _UP)[rows], velocities[rows])
        yield engine


def _advance(engine: Engine, time: float, *force: float) -> None:
    engine.advance(np.reshape(force, (1, -1, 3)), round(time / engine.config.engine.timestep))


def _check_level_flight(sim: Simulator) -> Iterator[Check]:
    with _flying(sim, "starlings", _UNSTEERED) as engine:
        heights = []
        for _ in range(60):
            _advance(engine, 1)
            heights.append(engine.positions[0, 0, 2])
        flown = float(engine.positions[0, 0] @ _FORWARD)
    yield Check("A lone bird's change of height in a minute", 0, largest(heights), 1e-9)
    yield Check("Its distance flown", 60 * _CRUISE_SPEED, flown, 1e-6)


def _check_bank(sim: Simulator, degrees: float) -> Iterator[Check]:
    """At cruising speed the lift is the weight, so a bank β leaves g·cos β of it upright."""
    bank, time = math.radians(degrees), 0.02
    fixed = {"flock.roll_in": 0, "flock.roll_out": 0}
    with _flying(sim, "starlings", _UNSTEERED | fixed) as engine:
        saved = engine.snapshot()
        saved.memory[0, [BANK_COSINE, BANK_SINE]] = math.cos(bank), math.sin(bank)
        engine.restore(saved)
        _advance(engine, engine.config.engine.timestep)  # Its stored force was that of no bank.
        now, before = engine.accelerations()[0, 0], engine.velocities[0, 0].copy()
        _advance(engine, time)
        flown = (engine.velocities[0, 0] - before) / time
    for name, axis, expected in [
        ("upwards, g·(cos β − 1)", _UP, _GRAVITY * (math.cos(bank) - 1)),
        ("to the left, g·sin β", _LEFT, _GRAVITY * math.sin(bank)),
    ]:
        what = f"Acceleration at a bank of {degrees:g}°, {name}"
        yield Check(what, expected, float(now @ axis), 1e-9)
        # Meanwhile its axes turn a little.
        yield Check(f"{what}, over {time:g} s", expected, float(flown @ axis), 1e-2)


def _check_falcon(sim: Simulator) -> Iterator[Check]:
    margin = _FALCON_FORCE / _FALCON_FRICTION
    for name, sign in [("greatest", 1), ("least", -1)]:
        with _flying(sim, "falcon", _UNSTEERED) as engine:
            _advance(engine, 10, *(sign * _FALCON_FORCE * _FORWARD))
            speed = float(engine.velocities[0, 1] @ _FORWARD)
        yield Check(f"A falcon's {name} speed", _FALCON_SPEED + sign * margin, speed, 1e-6)
    with _flying(sim, "falcon", _UNSTEERED) as engine:
        _advance(engine, time := 0.1, *(_FALCON_FORCE * _UP))
        ahead, up = engine.velocities[0, 1] @ _FORWARD, engine.velocities[0, 1, 2]
    rate = _FALCON_FORCE / _FALCON_SPEED
    yield Check("Its rate of turn, force/speed", rate, math.atan2(up, ahead) / time, 0.02 * rate)
