"""A unicycle that holds one action, against the closed form of its circle."""

from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics.validation.simulator import Check, Simulator, largest
from herding_env import HerdingEnv
from herding_env.arrays import as_complex

_SPEED, _TURN_RATE = 12.0, 0.8
_PLACE, _HEADING = 300 + 40j, 1.0
_STEPS = 50


def check_unicycle(sim: Simulator) -> Iterator[Check]:
    robot = {"dogs.model": "unicycle", "dogs.max_speed": _SPEED, "dogs.max_turn_rate": _TURN_RATE}
    config = sim.config("random", robot)
    start = {"dogs": [_PLACE.real, _PLACE.imag], "dog_headings": [_HEADING]}
    times = np.arange(1, _STEPS + 1) * config.engine.control_period
    with HerdingEnv(config=config, lammps_commands=sim.lammps_commands) as env:
        for name, action in [("Forwards and left", (1, 0.5)), ("Backwards and right", (-0.5, -1))]:
            env.reset(seed=0, options=start)
            states = []
            for _ in times:
                env.step(np.array(action, np.float32))
                states.append(env.state)
            speed, turn_rate = _SPEED * action[0], _TURN_RATE * action[1]
            ahead = np.exp(1j * (_HEADING + turn_rate * times))
            circle = _PLACE + speed / (1j * turn_rate) * (ahead - np.exp(1j * _HEADING))
            places = as_complex([state.dog_positions[0] for state in states])
            velocities = as_complex([state.dog_velocities[0] for state in states])
            headings = np.exp(1j * np.array([state.dog_headings[0] for state in states]))
            yield Check(f"{name}: off the circle", 0, largest(places - circle), 1e-9)
            yield Check(f"{name}: velocity", 0, largest(velocities - speed * ahead), 1e-9)
            yield Check(f"{name}: heading", 0, largest(np.angle(headings / ahead)), 1e-9)
