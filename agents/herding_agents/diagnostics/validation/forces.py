"""Each force on its own, read from LAMMPS and compared with its formula."""

from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics.validation import reference
from herding_agents.diagnostics.validation.simulator import Check, Flock, Simulator, largest
from herding_env.arrays import Complexes, Floats

DISTANCES = np.linspace(5, 195, 60)
SHORT_DISTANCES = np.geomspace(0.5, 5, 60)
EXACT = 1e-12
# A hundredth of the 0.18 % of the article's table.
TABULATED = 1.8e-5


def check_forces(sim: Simulator) -> Iterator[Check]:
    yield from _cohesion(sim)
    yield from _dogs(sim)
    yield from _motion(sim)
    yield _on_one_spot(sim)


def _pulls(flock: Flock, distances: Floats, others: tuple[complex, ...] = ()) -> Complexes:
    """The pull on each of the last two animals, towards the other. Any imaginary part is sideways.

    Each distance has a direction of its own.
    """
    pulls = []
    for angle, distance in enumerate(distances):
        direction = np.exp(1j * angle)
        flock.place([*others, 0, distance * direction])
        pulls.append(flock.accelerations[-2:] / [direction, -direction])
    return np.transpose(pulls)


def _relative_error(measured: Complexes, expected: Floats) -> float:
    """Relative to the force's scale: its largest value at these distances."""
    return largest(measured - expected) / largest(expected)


def _cohesion(sim: Simulator) -> Iterator[Check]:
    tolerance = TABULATED if sim.forces == "native" else EXACT
    with sim.flock("random", {"flock.size": 2, "dogs.count": 0}) as flock:
        error = _relative_error(_pulls(flock, DISTANCES), reference.sheep_on_sheep(DISTANCES))
        yield Check("Sheep on sheep, r = 5 to 195", 0, error, tolerance)
        ratios = _pulls(flock, SHORT_DISTANCES) / reference.sheep_on_sheep(SHORT_DISTANCES)
        yield Check("Sheep on sheep, r = 0.5 to 5", 0, largest(ratios - 1), tolerance)
        beyond = _pulls(flock, 195.01 + DISTANCES)
        yield Check("Sheep on sheep, past the cutoff", 0, largest(beyond), 0)


def _dogs(sim: Simulator) -> Iterator[Check]:
    with sim.flock("random", {"flock.size": 1}) as flock:
        on_sheep, on_dog = _pulls(flock, DISTANCES)
    error = _relative_error(on_sheep, reference.dog_on_sheep(DISTANCES))
    yield Check("Dog on sheep, r = 5 to 195", 0, error, EXACT)
    yield Check("Sheep on dog: no reaction", 0, largest(on_dog), 0)
    with sim.flock("random", {"flock.size": 1, "dogs.count": 2}) as flock:
        error = _relative_error(_pulls(flock, DISTANCES, (1e4,)), reference.dog_on_dog(DISTANCES))
    yield Check("Dog on dog, r = 5 to 195", 0, error, EXACT)


def _motion(sim: Simulator) -> Iterator[Check]:
    velocity, action = 3 - 4j, 72 + 96j
    with sim.flock("random", {"flock.size": 1}) as flock:
        flock.place([0, 1e4], [velocity, velocity])
        flock.advance(0, 0.5)
        sheep, dog = -flock.accelerations / flock.velocities
        yield Check("Sheep's friction", reference.SHEEP_FRICTION, sheep.real, EXACT)
        yield Check("Dog's friction", reference.DOG_FRICTION, dog.real, EXACT)
        flock.advance(action, 10)
        top_speed = (flock.velocities[1] * abs(action) / action).real
        yield Check("Dog's top speed", abs(action) / reference.DOG_FRICTION, top_speed, EXACT)


def _on_one_spot(sim: Simulator) -> Check:
    with sim.flock("random", {"flock.size": 2, "dogs.count": 2}) as flock:
        flock.place([7 + 7j] * 4)
        flock.advance(np.zeros(2), 1)
        return Check("Two sheep, two dogs on one spot: force", 0, largest(flock.accelerations), 0)
