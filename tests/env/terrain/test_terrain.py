"""Walls, pens, routes and moving targets. `herding validate` has the random test of the fences."""

import numpy as np
import pytest

from envs import assert_same, make, play, ring
from herding_env import ConfigError, InputError

SEALED = [[-50, -50], [50, -50], [50, 50], [-50, 50], [-50, -50]]


@pytest.mark.parametrize("force", [120, 1e6])
@pytest.mark.parametrize(
    ("terrain", "stop"),
    [
        ({"fences": [[400, -9, 400, 9]]}, 399.5),
        ({"field": [-400, -400, 400, 400]}, 399.5),
        ({"obstacles": [[400, 0, 0.1]]}, 399.9),
    ],
)
def test_a_dog_at_any_speed_stops_at_a_wall(terrain, stop, force):
    with make(config={"terrain": terrain, "dogs.max_acceleration": force}) as env:
        env.reset(seed=0, options={"dogs": [350, 0]})
        play(env, [[1, 0]] * 5)
        assert env.state.dog_positions[0] == pytest.approx([stop, 0])


def test_a_dog_slides_along_a_fence_and_leaves_it_freely():
    with make(config={"terrain.fences": [[400, -900, 400, 900]]}) as env:
        env.reset(seed=0, options={"dogs": [399, 0]})
        play(env, [[0.8, 0.6]] * 5)
        assert env.state.dog_velocities[0, 1] == pytest.approx(0.6 * 24)
        env.step([-1, 0])
        assert env.state.dog_positions[0, 0] == pytest.approx(399.5 - 24 * 0.8, abs=1.5)


def test_walls_that_are_never_met_change_nothing():
    with (
        make("article") as plain,
        make("article", {"terrain.field": [-999] * 2 + [999] * 2}) as env,
    ):
        for each in (plain, env):
            each.reset(seed=0)
            play(each, [[0.2, -0.1]] * 20)
        assert_same(vars(env.state) | {"walls": None}, vars(plain.state) | {"walls": None})


@pytest.mark.parametrize("scenario", ["obstacles", "pen"])
def test_no_start_is_in_a_wall(scenario):
    with make(scenario) as env:
        terrain = env.config.terrain
        for seed in range(60):
            env.reset(seed=seed)
            animals = np.vstack([env.state.sheep_positions, env.state.dog_positions])
            assert (terrain.field[:2] < animals).all()
            assert (animals < terrain.field[2:]).all()
            for *centre, radius in terrain.obstacles:
                assert np.linalg.norm(animals - centre, axis=1).min() >= radius


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"terrain.obstacles": [[3, 0, 10]]}, r"target at \(0, 0\) is inside an obstacle"),
        ({"terrain.field": [10, 10, 900, 900]}, "target .* is outside the field"),
        ({"terrain.obstacles": [[99, 0, 9]], "task.waypoints": [[99, 1]]}, r"\(99, 1\) is inside"),
        ({"terrain.obstacles": [[99, 0, 9]], "task.waypoints": [[150, 1]]}, "walk through a wall"),
        ({"terrain.fences": [[9, -9, 9, 9]], "task.waypoints": [[50, 1]]}, "walk through a wall"),
        ({"terrain.pen": SEALED, "start.flock_distance": 200}, "cannot be reached"),
        ({"terrain.pen": [*SEALED[:-1], [-50, -45]]}, "cannot be reached .*terrain.clearance"),
        ({"terrain.field": [-40, -40, 40, 40]}, "no possible start: a sheep .* outside the field"),
        ({"terrain.obstacles": [[200, 0, 9]], "start.dogs": [[200, 0]]}, "a dog .* inside"),
        ({"terrain.field": [9, 0, 0, 9]}, r"\[left, bottom, right, top\]"),
        ({"terrain.pen": [[0, 0], [9, 9]]}, "at least 3 corners"),
        ({"terrain.obstacles": [[99, 0, -1]]}, "terrain.obstacles"),
    ],
)
def test_impossible_terrain_is_refused(config, message):
    with pytest.raises(ConfigError, match=message):
        make(config=config).reset(seed=0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda env: env.reset(options={"dogs": [115, 30]}), "a dog .* inside an obstacle"),
        (lambda env: env.reset(options={"sheep": ring(30, 9, (115, 30))}), "a sheep .* inside"),
        (lambda env: env.reset(seed=3, options={"target": [999, 0]}), "outside the field"),
        (lambda env: env.set_target([115, 30]), "target .* inside an obstacle"),
    ],
)
def test_a_start_or_target_in_a_wall_changes_nothing(mistake, message):
    with make("obstacles") as env, make("obstacles") as untouched:
        env.reset(seed=0)
        untouched.reset(seed=0)
        with pytest.raises(InputError, match=message):
            mistake(env)
        assert_same([env.step([1, 0]), env.reset()], [untouched.step([1, 0]), untouched.reset()])


def test_penned_means_every_sheep_inside_the_pen():
    with make("pen") as env:
        for stray, penned in [((-69, 0), True), ((-71, 0), False), ((0, 72), False)]:
            _, info = env.reset(options={"sheep": [*ring(29, 20, (30, 0)), stray]})
            assert info["is_penned"] == penned


def test_the_route_round_an_obstacle_is_two_tangents_and_an_arc():
    with make(config={"terrain.obstacles": [[150, 0, 20]], "terrain.clearance": 30}) as env:
        observation, _ = env.reset(options={"sheep": ring(30, 20, (300, 0))})
    shortest = 2 * np.sqrt(150**2 - 50**2) + 2 * 50 * np.arcsin(50 / 150)
    assert shortest <= 100 * np.hypot(*observation[11:13]) < 1.01 * shortest


def targets(env, steps):
    return np.array([state["target"] for *_, state in play(env, [[0, 0]] * steps)])


def test_the_target_walks_its_waypoints_and_stays_at_the_last():
    config = {"task.waypoints": [[3, 0], [3, 0], [3, 4]], "task.target_speed": 2}
    with make(config=config) as env:
        for _ in range(2):
            env.reset(seed=0)
            assert targets(env, 5) == pytest.approx(
                np.array([[2, 0], [3, 1], [3, 3], *[[3, 4]] * 2])
            )
        observation, *_, info = env.step([0, 0])
        offset = env.state.sheep_positions.mean(axis=0) - (3, 4)
        assert observation[4:6] == pytest.approx(offset / 100)
        assert info["distance"] == pytest.approx(np.hypot(*offset))


def test_a_new_target_holds_for_the_episode_and_its_jump_is_no_progress():
    with make("waypoints", {"reward.progress": 1}) as env:
        env.reset(seed=0, options={"sheep": ring(30, 20, (200, 0)), "dogs": [2000, 0]})
        env.set_target([190, 0])
        observation, *_, info = env.step([0, 0])
        assert observation[4:6] == pytest.approx([0.1, 0], abs=1e-6)
        assert info["reward_progress"] == pytest.approx(0, abs=1e-9)
        assert (targets(env, 2) == [190, 0]).all()
        env.reset()
        assert targets(env, 1).tolist() == [[0.5, 0]]


@pytest.mark.parametrize(
    ("places", "pressing", "walled_off"),
    [
        ([100, 140, 180, 220], 0, 0),
        ([100, 140, 180, 294], (1 - 5.5 / 15) / 4, 0),
        ([100, 140, 180, 340], 0, 1 / 4),
    ],
)
def test_the_rewards_for_sheep_at_a_fence_and_beyond_it(places, pressing, walled_off):
    config = {
        "terrain.fences": [[300, -900, 300, 900]],  # Its faces are 0.5 from that line.
        "flock": {"model": "brownian", "size": 4, "noise": 0},
        "reward": {"pressing": 1, "walled_off": 1},
    }
    with make(config=config) as env:
        env.reset(seed=0, options={"sheep": [[x, 0] for x in places], "dogs": [-800, 0]})
        info = env.step([0, 0])[4]
    found = info["reward_pressing"], info["reward_walled_off"]
    assert found == pytest.approx((-pressing, -walled_off))
