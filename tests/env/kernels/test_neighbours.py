"""The shared neighbour search against a look at every pair. Kernels also run as plain Python."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock_rules import as_complex, neighbours
from flock_runs import as_pairs, scatter
from herding_env.flocks import in_slots, in_view, nearest_in_view, sort_into_bins, within

LAYOUTS = {
    "even": lambda random, count: scatter(random, count, 50),
    "clumps": lambda random, count: (
        random.choice(scatter(random, 3, 1e4), count) + scatter(random, count, 10)
    ),
    "column": lambda random, count: 1j * scatter(random, count, 300).imag,
    "strays": lambda random, count: scatter(random, count, 1) * 10 ** random.uniform(0, 7, count),
}
cases = given(
    seed=st.integers(0, 2**32),
    count=st.sampled_from([1, 2, 5, 48, 49, 90]),
    torus=st.sampled_from([0, 0, 20, 100, 1000]),
    reach=st.floats(1, 40),
    view=st.sampled_from([60, 180, 300, 360]),
)
quickly = settings(max_examples=15, derandomize=True, deadline=None, database=None)


def sorted_flock(layout, seed, count, torus, reach):
    random = np.random.default_rng(seed)
    bins = sort_into_bins(as_pairs(LAYOUTS[layout](random, count)), reach, torus)
    return bins, np.exp(1j * random.uniform(0, 7, count))


@pytest.mark.parametrize("layout", LAYOUTS)
@quickly
@cases
def test_metric_neighbours_are_all_in_sight(layout, seed, count, torus, reach, view):
    bins, headings = sorted_flock(layout, seed, count, torus, reach)
    for slot, heading in enumerate(headings):
        found = np.sort(in_view(within(bins, slot), heading, view), order="squared")
        slots, offsets = neighbours(bins.points, slot, torus, reach, heading, view)
        assert found["slot"].tolist() == slots.tolist()
        np.testing.assert_allclose(found["offset"], offsets, atol=1e-8)


@pytest.mark.parametrize("layout", LAYOUTS)
@quickly
@cases
def test_topological_neighbours_are_the_nearest(layout, seed, count, torus, reach, view):
    bins, headings = sorted_flock(layout, seed, count, torus, reach)
    table, counts = nearest_in_view(bins, headings, 7, view)
    for slot, heading in enumerate(headings):
        slots, _ = neighbours(bins.points, slot, torus, heading=heading, view=view, most=7)
        assert table[slot, : counts[slot]]["slot"].tolist() == slots.tolist()


def test_slots_hold_every_animal_once():
    positions, velocities = np.random.default_rng(0).normal(0, 50, (2, 100, 2))
    bins = sort_into_bins(positions, 10, 0)
    assert sorted(bins.order) == list(range(100))
    assert (bins.points == as_complex(positions)[bins.order]).all()
    assert (in_slots(bins, velocities) == as_complex(velocities)[bins.order]).all()


@pytest.mark.parametrize("torus", [False, True])
def test_bins_stay_as_empty_in_a_flock_twenty_times_the_size(torus):
    """The work per animal is the crowding of its bins, so this is why the cost is linear."""

    def crowding(count):
        side = 20 * count**0.5
        positions = as_pairs(scatter(np.random.default_rng(0), count, side / 2))
        starts = sort_into_bins(positions, 40, side * torus).starts
        assert len(starts) <= 4 * count
        return (np.diff(starts) ** 2).sum() / count

    assert crowding(20_000) < 1.1 * crowding(1000) < 7


@pytest.mark.parametrize("spot", [3.0, np.nan])
def test_the_search_ends_for_a_flock_on_one_spot_or_diverged(spot):
    bins = sort_into_bins(np.full((60, 2), spot), 10, 0)
    _, counts = nearest_in_view(bins, np.ones(60, complex), 7, 360)
    assert (counts == (0 if np.isnan(spot) else 7)).all()
