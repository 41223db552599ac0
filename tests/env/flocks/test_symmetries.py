"""Turning, mirroring, shifting or relabelling a start does the same to the run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from herding_agents.diagnostics.validation import Simulator, reference
from herding_agents.diagnostics.validation.simulator import largest

SHEEP, DOGS = 19, 2
seeds = st.integers(0, 2**32)
quick = settings(derandomize=True, deadline=None, max_examples=20, database=None)


@pytest.fixture(scope="module", params=["compiled", pytest.param("native", marks=pytest.mark.slow)])
def run(request):
    with Simulator(request.param).flock(
        "random", {"flock.size": SHEEP, "dogs.count": DOGS}
    ) as flock:

        def final_positions(positions, velocities, actions):
            flock.place(positions, velocities)
            for action in actions:
                flock.advance(action, 1)
            return flock.positions

        yield final_positions


def vectors(random, scale, *shape):
    return scale * (random.normal(size=shape) + 1j * random.normal(size=shape))


def draw(seed):
    random = np.random.default_rng(seed)
    return (
        vectors(random, 25, SHEEP + DOGS),
        vectors(random, 1, SHEEP + DOGS),
        vectors(random, 40, 4, DOGS),
    )


@quick
@given(seed=seeds, angle=st.floats(0, 2 * np.pi))
def test_rotation(run, seed, angle):
    start, turn = draw(seed), np.exp(1j * angle)
    assert largest(run(*(turn * part for part in start)) - turn * run(*start)) < 1e-9


@quick
@given(seed=seeds)
def test_reflection(run, seed):
    start = draw(seed)
    assert largest(run(*map(np.conj, start)) - run(*start).conj()) < 1e-9


@quick
@given(seed=seeds, shift=st.complex_numbers(max_magnitude=3e4))
def test_translation(run, seed, shift):
    positions, *rest = draw(seed)
    assert largest(run(positions + shift, *rest) - shift - run(positions, *rest)) < 1e-8


@quick
@given(seed=seeds, sheep=st.permutations(range(SHEEP)), dogs=st.permutations(range(DOGS)))
def test_relabelling(run, seed, sheep, dogs):
    positions, velocities, actions = draw(seed)
    order = [*sheep, *(SHEEP + dog for dog in dogs)]
    relabelled = run(positions[order], velocities[order], actions[:, dogs])
    # With native forces each animal has a tiny height, which goes by its number.
    assert largest(relabelled - run(positions, velocities, actions)[order]) < 1e-7


@pytest.mark.parametrize("size", [*range(1, 19), 31, 32, 33, 200, 1000])
def test_the_kernel_matches_plain_numpy_however_its_vectors_are_filled(size):
    random = np.random.default_rng(size)
    # A shaken grid, since the formula does not hold for animals closer than the core radius.
    grid = 8.0 * (np.arange(1600) % 40 + 1j * (np.arange(1600) // 40))
    positions = random.permutation(grid)[: size + 3] + vectors(random, 0.5, size + 3)
    with Simulator().flock("random", {"flock.size": size, "dogs.count": 3}) as flock:
        flock.place(positions, vectors(random, 2, size + 3))
        flock.advance(actions := vectors(random, 40, 3), 0.1)
        expected = reference.accelerations(flock.positions, flock.velocities, actions)
        assert largest(flock.accelerations - expected) < 1e-11
