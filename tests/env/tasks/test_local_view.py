"""The observation `local`, against a search of every pair."""

import numpy as np
import pytest

from envs import make, random_actions

GRID = {"dogs.count": 40, "flock.size": 2000}


def offsets(to, start, torus):
    gaps = to - start
    return gaps - torus * np.round(gaps / torus) if torus else gaps


def expected_view(state, dog, config):
    torus, sight, own = config.terrain.torus, config.sensing.sight or 1e9, state.dog_positions[dog]

    def distances(to, start):
        return np.linalg.norm(offsets(to, start, torus), axis=-1)

    sheep, mates = state.sheep_positions, np.delete(state.dog_positions, dog, axis=0)
    radii, ranges = distances(sheep, state.target), distances(sheep, own)
    is_own = distances(sheep[:, None], state.dog_positions).argmin(axis=1) == dog
    view = {"position": offsets(own, state.target, torus), "velocity": state.dog_velocities[dog]}
    for name, animals, ranks, allowed, count in [
        ("sheep", sheep, ranges, True, 5),
        ("strays", sheep, ranges, radii > config.task.target_radius, 4),
        ("farthest", sheep, -radii, is_own, 1),
        ("dogs", mates, distances(mates, own), True, 4),
    ]:
        candidates = np.flatnonzero(allowed & (distances(animals, own) <= sight))
        chosen = candidates[ranks[candidates].argsort()][:count]
        padding = (0, count - len(chosen)), (0, 0)
        view[name] = np.pad(offsets(animals[chosen], own, torus), padding)
        view[f"{name}_mask"] = np.arange(count) < len(chosen)
        if name == "sheep":
            view["sheep_velocities"] = np.pad(state.sheep_velocities[chosen], padding)
    return view


def assert_views_are_right(env):
    env = env.unwrapped
    observation = env.step(random_actions(env, 1)[0])[0]
    parts = env.batch.observer.decode(observation)
    for dog in range(env.config.dogs.count):
        expected = expected_view(env.state, dog, env.config)
        assert expected.keys() == parts.keys()
        for name, values in expected.items():
            np.testing.assert_allclose(parts[name][dog], values, 1e-6, 1e-6, err_msg=name)
    return parts


@pytest.mark.parametrize(
    ("scenario", "config"),
    [
        ("gather", {}),
        ("gather", {"dogs.count": 1, "flock.size": 2}),
        ("gather", {"task.start_distance": [0, 7], "start.target": [3, -1]}),
        ("gather", GRID),
        ("gather", {**GRID, "sensing.sight": 1}),
        ("gather-blind", {}),
        ("three-dogs", {"task.observation": "local", "sensing.sight": 60}),
        ("netlogo-hawk", {"task.observation": "local", "dogs.count": 3}),
    ],
)
def test_each_list_has_the_right_animals_and_masks(scenario, config):
    env = make(scenario, config)
    env.reset(seed=0)
    assert env.observation_space.shape == (env.unwrapped.config.dogs.count * 56,)
    assert assert_views_are_right(env)["sheep_mask"].any()


@pytest.mark.parametrize("shape", [(0.01, 0.01), (24, 0.001), (3, 3)])
def test_far_dogs_find_a_flock_of_any_shape_and_its_stragglers(shape):
    env, random = make("gather", {**GRID, "flock.noise": 0}), np.random.default_rng(0)
    sheep = random.uniform(-1, 1, (2000, 2)) * shape
    sheep[:2] = [24, 24], [-9, 13]
    env.reset(seed=0, options={"sheep": sheep})
    assert assert_views_are_right(env)["sheep_mask"].all()


def test_a_sheep_that_only_another_dog_sees_leaves_no_trace():
    env, views = make("gather-blind", {"dogs.count": 2, "flock.size": 2}), []
    for place in ([20, 3], [15, -4]):
        options = {"sheep": [[-20, 3], place], "dogs": [[-20, 0], [20, 0]]}
        views.append(env.reset(seed=0, options=options)[0].reshape(2, -1))
    assert (views[0] == views[1]).all(axis=1).tolist() == [True, False]
