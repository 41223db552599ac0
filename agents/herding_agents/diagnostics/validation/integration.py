"""The engine against an independent integration, under a dog that dashes about at random."""

import math
from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics.validation import reference
from herding_agents.diagnostics.validation.simulator import Check, Simulator, largest
from herding_env.arrays import Complexes, as_complex

_DURATION = 30


def violent_actions(dogs: int = 1) -> Complexes:
    """Full force, in a new direction at each time unit: (time, dogs)."""
    turns = np.random.default_rng(0).random((_DURATION, dogs))
    return np.asarray(reference.MAX_ACCELERATION * np.exp(2j * np.pi * turns))


def violent_start(sim: Simulator, dogs: int = 1) -> Complexes:
    """The article's flock, with the dogs at its edge."""
    sheep = as_complex(sim.config("article").start.sheep or ())
    return np.append(sheep, sheep.mean() + 55 * np.exp(1j * np.arange(dogs)))


def violent_run(sim: Simulator, dogs: int = 1, timestep: float = 0.1, chunks: int = 1) -> Complexes:
    """The positions after each action, which is held in `chunks` pieces."""
    path = []
    with sim.flock("random", {"dogs.count": dogs, "engine.timestep": timestep}) as flock:
        flock.place(violent_start(sim, dogs))
        for action in violent_actions(dogs):
            for _ in range(chunks):
                flock.advance(action, 1 / chunks)
            path.append(flock.positions)
    return np.array(path)


def check_integration(sim: Simulator) -> Iterator[Check]:
    exact = reference.integrate(violent_start(sim), violent_actions())
    default = sim.config("random").engine.timestep
    coarse, half, quarter = (violent_run(sim, 1, default / cut) - exact for cut in (1, 2, 4))
    sheep, dog = np.s_[:, :-1], np.s_[:, -1:]
    name = f"Position error at timestep {default:g}"
    # A fiftieth of the distance within which the flock counts as on target.
    yield Check(f"{name}: sheep", 0, largest(coarse[sheep]), 0.4)
    yield Check(f"{name}: centre", 0, largest(coarse[sheep].mean(axis=1)), 0.4)
    yield Check(f"{name}: dog", 0, largest(coarse[dog]), 0.4)
    for animals, columns in [("sheep", sheep), ("dog", dog)]:
        order = math.log2(largest(half[columns]) / largest(quarter[columns]))
        yield Check(f"Order of convergence: {animals}", 2, order, 0.1)


def check_consistency(sim: Simulator) -> Iterator[Check]:
    """Results that must not depend on how the engine is run."""
    other = Simulator("native" if sim.forces == "compiled" else "compiled")
    for dogs, name in [(1, "one dog"), (3, "three dogs")]:
        whole = violent_run(sim, dogs)
        difference = largest(whole - violent_run(other, dogs))
        yield Check(f"Against the other forces, {name}", 0, difference, 1e-3)
        difference = largest(whole - violent_run(sim, dogs, chunks=10))
        yield Check(f"In chunks of 1 and of 10 timesteps, {name}", 0, difference, 0)
