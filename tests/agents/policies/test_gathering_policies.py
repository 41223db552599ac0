"""The policies that gather: the two published rules, a function for one dog, and `gather-team`."""

import numpy as np
import pytest

from envs import make, ring
from herding_agents import PolicyError, for_each_dog, load_policy, run_benchmark
from herding_env.arrays import as_complex


def first_action(policy, scenario, config, **start):
    env = make(scenario, {"flock.size": len(start["sheep"]), **config})
    observation, _ = env.reset(seed=0, options=start)
    return load_policy(policy, env).predict(observation)[0].reshape(-1, 2)


def test_farthest_first_takes_its_own_farthest_sheep_in_sight_or_goes_home():
    dogs, sheep = [[11, 0.5], [0, -20], [-12, 16], [1, 1]], [[8, 0], [10, 0], [0, -12], [24, 0]]
    actions = first_action(
        "farthest-first", "gather-blind", {"dogs.count": 4}, dogs=dogs, sheep=sheep
    )
    expected = [[5 * 0.25 / 8, -5 * 0.5 / 8], [0, 1], [0.6, -0.8], [0, 0]]
    np.testing.assert_allclose(actions, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("stray", "dog", "place"),
    [
        ([100, 4], [100, 50], 100 + 0.5j + 2 * 8**0.5 * (100 + 0.5j) / abs(100 + 0.5j)),
        ([100, 24], [50, 50], 100 + 26j),
        ([100, 24], [100, 29], 100 + 29j),
    ],
    ids=["drives", "collects", "waits"],
)
def test_stromboms_shepherd(stray, dog, place):
    start = {"sheep": [*ring(7, 3, (100, 0)), stray], "dogs": dog}
    action = first_action("strombom:noise=0", "strombom", {"task.observation": "full"}, **start)
    way = place - complex(*dog)
    assert as_complex(action)[0] == pytest.approx(way / (abs(way) or 1), abs=1e-5)


@pytest.mark.slow
def test_a_function_for_one_dog_runs_a_team_as_the_rule_does():
    @for_each_dog
    def fetch(view):
        dog = view["position"]
        if not view["farthest_mask"][0]:
            return -dog / np.linalg.norm(dog) * (np.linalg.norm(dog) > 5)
        sheep = dog + view["farthest"][0]
        return 5 * (sheep + 1.25 * sheep / np.linalg.norm(sheep) - dog) / 8

    config = {"scenario": "gather", "dogs.count": 3, "flock.size": 3, "task.observation": "summary"}
    rows = run_benchmark([fetch, "farthest-first"], config, 2).rows()
    assert [row["policy"] for row in rows] == ["fetch"] * 2 + ["farthest-first"] * 2
    assert all(row["success"] and row["share_gathered"] == 1 for row in rows)
    for metric in ("gathering_time", "path_length"):
        assert rows[0][metric] == pytest.approx(rows[2][metric], rel=1e-4)


def test_a_dogs_function_that_gives_no_action_is_named():
    def lost(view):
        return [0, 0, 0]

    with pytest.raises(PolicyError, match="action of lost"):
        run_benchmark([for_each_dog(lost)], "gather", 1)


@pytest.mark.slow
@pytest.mark.parametrize(("dogs", "sheep", "horizon"), [(2, 5, 30), (10, 100, 60), (40, 4, 10)])
def test_the_shipped_team_gathers_with_few_dogs_and_with_many(dogs, sheep, horizon):
    config = {
        "scenario": "gather",
        "dogs.count": dogs,
        "flock.size": sheep,
        "task.horizon": horizon,
    }
    assert all(row["success"] for row in run_benchmark(["gather-team"], config, 3).rows())


def test_the_shipped_team_turns_with_the_field():
    random = np.random.default_rng(0)
    start = {"sheep": random.uniform(-15, 15, (12, 2)), "dogs": random.uniform(-15, 15, (3, 2))}
    quarter = np.array([[0, 1], [-1, 0]])
    turned = {name: places @ quarter for name, places in start.items()}
    actions, turned_actions = (
        first_action("gather-team", "gather", {"dogs.count": 3}, **own) for own in (start, turned)
    )
    assert abs(actions).max() > 0.9
    np.testing.assert_allclose(turned_actions, actions @ quarter, atol=1e-4)
