"""Flocks that start in groups, and sheep with goals of their own."""

from contextlib import closing

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from envs import make, make_vec, ring
from herding_env import ConfigError, InputError


@pytest.mark.parametrize("scenario", ["random", "clutter"])
@pytest.mark.parametrize(("groups", "size"), [(2, 30), (5, 32), (3, 3)])
def test_the_sheep_start_in_that_many_even_groups(scenario, groups, size):
    with closing(make_vec(8, scenario, {"start.groups": groups, "flock.size": size})) as envs:
        envs.reset(seed=0)
        for sheep in envs.unwrapped.state.sheep_positions:
            count, labels = connected_components(cdist(sheep, sheep) < 100)
            assert count == groups
            assert np.ptp(np.bincount(labels)) <= 1
            assert pdist(sheep).min() >= 6


def test_each_group_is_within_the_range_of_its_nearest_neighbour():
    start = {"groups": 5, "group_distance": [150, 200], "radius": 1e-6, "spacing": 0}
    with closing(make_vec(20, config={"start": start, "flock.size": 5})) as envs:
        envs.reset(seed=0)
        for sheep in envs.unwrapped.state.sheep_positions:
            nearest = np.sort(cdist(sheep, sheep))[:, 1]
            assert ((nearest > 149.99) & (nearest < 200.01)).all()
            assert np.hypot(*sheep.T).min() > 99.99


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("random", {"start.groups": 31}, "more than flock.size"),
        ("random", {"start.groups": 101, "flock.size": 200}, "100"),
        ("random", {"start.groups": 2, "start.group_distance": 30}, "would overlap; raise .* 70"),
        ("random", {"start.group_distance": 300}, "start.groups is 1"),
        ("random", {"start.groups": 2, "start.sheep": ring(30, 40).tolist()}, "overrules"),
        ("gather", {"start.groups": 2}, "task.start_distance"),
        ("netlogo", {"start.groups": 2}, "torus"),
    ],
)
def test_impossible_groups_are_refused(scenario, settings, message):
    with pytest.raises(ConfigError, match=message):
        make(scenario, settings)


def test_gather_judges_each_sheep_by_its_own_goal():
    sheep = ring(4, 15)
    with make("gather", {"flock.size": 4}) as env:
        for goals, share in [(sheep + 1, 1), (sheep[[1, 0, 2, 3]], 0.5), (None, 0)]:
            _, info = env.reset(seed=0, options={"sheep": sheep, "goals": goals})
            assert (info["share_gathered"], info["is_penned"]) == (share, share == 1)


@pytest.mark.parametrize(
    "options", [{"goals": [[0, 0]]}, {"goals": np.full((30, 2), np.nan)}, {"dog_headings": [0, 1]}]
)
def test_bad_goals_and_headings_are_refused(options):
    with make() as env, pytest.raises(InputError, match=next(iter(options))):
        env.reset(options=options)
