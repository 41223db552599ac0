"""Intervals against published values, and their coverage in seeded simulations.

`pytest -s` prints the coverage that docs/benchmarking.md gives.
"""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from herding_agents.evaluation.intervals import (
    UNBOUNDED,
    estimate,
    mean_interval,
    median_interval,
    seeds_interval,
)

STUDIES = 2000
SHARE, POSITIVE, TIME = (0, 1), (0, math.inf), (0, 900)


def time(seed, start, noise, log_odds=9.0):
    """A failure counts as the horizon."""
    taken = np.minimum(300 * np.exp(0.2 * seed + 0.2 * start + 0.3 * noise), 900)
    return np.where(noise < (log_odds + seed - start) / 1.7, taken, 900)


def skewed(seed, start, noise):
    return np.exp(0.5 * seed + 0.7 * start + 0.7 * noise)


def rare_disasters(seed, start, noise):
    """A hold error near 0.4, but of about 150 in one episode of 40."""
    return 0.4 + 0.02 * start + 150 * np.exp(0.5 * start) * (noise + 0.2 * seed > 2)


# Each is a function of three standard normal effects: the seed's, the start's and the episode's.
# The last entry is the baseline's score, if the interval is that of a difference.
CASES = {
    "share": (lambda a, b, e: 1.0 * (e < 0.3 + 0.6 * (a + b)), "mean", SHARE, None),
    "share, rare failures": (lambda a, b, e: 1.0 * (e < 2.6 + 0.5 * (a + b)), "mean", SHARE, None),
    "share, difference": (
        lambda a, b, e: 1.0 * (e < 1.8 + 0.6 * (a + b)),
        "mean",
        SHARE,
        lambda b: 1.0 * (b > -1.5),
    ),
    "mean": (lambda a, b, e: 50 + a + b + e, "mean", POSITIVE, None),
    "mean, skewed": (skewed, "mean", POSITIVE, None),
    "mean, skewed, no bound": (lambda *effects: -skewed(*effects), "mean", UNBOUNDED, None),
    "mean, rare failures": (rare_disasters, "mean", POSITIVE, None),
    "mean, difference": (skewed, "mean", POSITIVE, lambda b: np.exp(0.3 * b)),
    "median": (time, "median", TIME, None),
    "median, 40 % at the horizon": (lambda *each: time(*each, 0.6), "median", TIME, None),
    "median, 55 % at the horizon": (lambda *each: time(*each, -0.3), "median", TIME, None),
    "median, difference": (
        lambda *effects: time(*effects, 2.0),
        "median",
        TIME,
        lambda b: np.minimum(600 * np.exp(0.4 * b), 900),
    ),
}


def simulate(case, seeds, starts):
    """The truth, and each study's estimate and interval. One seed's truth is that policy's own."""
    score, statistic, bounds, baseline_of = CASES[case]
    random, spread = np.random.default_rng(0), seeds > 1
    seed, start, noise = random.standard_normal((3, 400_000))
    population = score(seed * spread, start, noise) - (baseline_of(start) if baseline_of else 0)
    seed = random.standard_normal((STUDIES, seeds, 1)) * spread
    start = random.standard_normal((STUDIES, 1, starts))
    scores = score(seed, start, random.standard_normal((STUDIES, seeds, starts), np.float32))
    baseline = baseline_of(start) if baseline_of else None
    interval = median_interval if statistic == "median" else mean_interval
    sum_up = getattr(np, statistic)
    values = sum_up(scores - (baseline if baseline_of else 0), axis=(1, 2))
    return sum_up(population), values, *interval(scores, bounds, baseline)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_an_interval_covers_the_truth_and_stays_in_bounds(case):
    _, _, (least, most), is_paired = CASES[case]
    coverage = {}
    # 20 starts often show no rare failure at all, and then no unbounded mean can be covered.
    sizes = [200] if case == "mean, rare failures" else [20, 200]
    for seeds, starts in itertools.product([1, 2, 3, 5, 10], sizes):
        truth, values, low, high = simulate(case, seeds, starts)
        coverage[seeds, starts] = round(100 * np.mean((low <= truth) & (truth <= high)).item(), 1)
        assert np.all((low <= values + 1e-9) & (values <= high + 1e-9))
        assert low.min() >= (least - most if is_paired else least)
        assert high.max() <= most
    print(case, coverage)
    assert min(coverage.values()) >= 93


@pytest.mark.parametrize("starts", [5, 20, 200])
def test_paired_success_is_covered_at_any_rates(starts):
    """Exactly: every count of starts that only one of the two policies solves has its chance."""
    wins, losses = np.array(
        [(w, lost) for w in range(starts + 1) for lost in range(starts + 1 - w)]
    ).T
    order = np.arange(starts)
    mine, baseline = order < wins[:, None, None], order >= starts - losses[:, None, None]
    low, high = mean_interval(1.0 * mine, SHARE, 1.0 * baseline)
    counts = np.stack([wins, losses, starts - wins - losses], axis=1)
    rates = [0, 0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.98]
    coverage = [
        stats.multinomial.pmf(counts, starts, [win, loss, 1 - win - loss])
        @ ((low <= win - loss) & (win - loss <= high))
        for win, loss in itertools.combinations_with_replacement(rates, 2)
        if win + loss <= 1
    ]
    print(starts, f"{100 * min(coverage):.1f}")
    assert min(coverage) >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("case", ["mean", "share", "median"])
@pytest.mark.parametrize(("seeds", "most"), [(1, 1.15), (5, 1.5), (10, 1.35)])
def test_an_interval_is_not_needlessly_wide(case, seeds, most):
    """The yardstick is Student's interval, with the estimate's true standard error."""
    _, values, low, high = simulate(case, seeds, 200)
    yardstick = 2 * stats.t.ppf(0.975, seeds - 1 or 199) * values.std()
    assert np.median(high - low) <= most * yardstick


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_the_interval_of_seeds_alone_covers_the_truth(seeds):
    random = np.random.default_rng(0)
    times = np.minimum(random.lognormal(5, 0.7, (4 * STUDIES, seeds)), 900)
    shares = random.binomial(32, random.beta(18, 1, times.shape)) / 32
    for values, bounds, starts in [(times, TIME, 0), (shares, SHARE, 32)]:
        low, high = seeds_interval(values, bounds, starts)
        assert np.mean((low <= values.mean()) & (values.mean() <= high)) >= 0.93
        assert bounds[0] <= low.min() <= high.max() <= bounds[1]


@pytest.mark.parametrize(("successes", "starts"), [(81, 263), (0, 20), (1, 29), (200, 200), (1, 1)])
def test_one_policys_success_has_the_exact_binomial_interval(successes, starts):
    found = estimate(np.arange(starts) < successes, "share", SHARE)
    exact = stats.binomtest(successes, starts).proportion_ci(method="exact")
    assert (found["low"], found["high"]) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("starts", [6, 7, 20, 49, 200])
def test_one_policys_median_has_the_exact_interval(starts):
    scores = np.random.default_rng(starts).exponential(size=starts)
    found = estimate(scores, "median", POSITIVE)
    assert (found["low"], found["high"]) == stats.quantile_test(scores).confidence_interval()


def test_too_few_starts_claim_nothing():
    assert list(estimate([3, 4, 5, 6, 7], "median", TIME).values())[1:] == [5, 0, 900]
    assert list(estimate([3], "mean", POSITIVE).values())[1:] == [3, 0, math.inf]
