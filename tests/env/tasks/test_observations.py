"""Observations, `info` and reward terms, against plain numpy on the state."""

import numpy as np
import pytest

from envs import make, play, random_actions, ring
from herding_env import ConfigError, InputError, load_config
from herding_env.observations import Observer

TERMS = [term for term, _ in load_config().reward]


def expected_observation(state, mode):
    def motion(positions, velocities, speed):
        return np.hstack([(positions - state.target) / 100, velocities / speed]).ravel()

    centre = state.sheep_positions.mean(axis=0)
    spokes = state.sheep_positions - centre
    squares = np.square(spokes).sum(axis=1)
    parts = [
        motion(state.dog_positions, state.dog_velocities, 20),
        motion(centre, state.sheep_velocities.mean(axis=0), 2),
        [squares.mean() / 1000, *spokes[squares.argmax()] / 50],
        motion(state.sheep_positions, state.sheep_velocities, 2),
    ]
    return np.concatenate(parts[: {"centre": 2, "summary": 3, "full": 4}[mode]])


@pytest.mark.parametrize("dogs", [0, 1, 3])
@pytest.mark.parametrize("mode", ["centre", "summary", "full"])
def test_an_observation_is_the_scaled_state(mode, dogs):
    config = {"task.observation": mode, "dogs.count": dogs, "start.target": [40, -25]}
    with make(config=config) as env:
        env.reset(seed=0)
        observation, *_ = play(env, random_actions(env, 5))[-1]
        assert observation.dtype == np.float32
        assert observation == pytest.approx(expected_observation(env.state, mode), abs=1e-6)


def test_with_walls_it_adds_the_route_and_the_nearest_walls():
    config = {"terrain.obstacles": [[200, 100, 20], [0, -300, 50]], "dogs.count": 2}
    options = {"sheep": ring(30, 30, (200, 0)), "dogs": [[270, 100], [0, -150]]}
    with make(config=config) as env:
        observation, _ = env.reset(options=options)
    route, centre, first, second = observation[15:].reshape(4, 2)
    assert route == pytest.approx([-2, 0], abs=1e-6)
    assert centre == pytest.approx([0, np.exp(-80 / 50)], abs=1e-6)
    assert first == pytest.approx([-np.exp(-50 / 50), 0], abs=1e-6)
    assert second == pytest.approx([0, -np.exp(-100 / 50)], abs=1e-6)


def unweighted_terms(before, after, action, period):
    def distance_of(state):
        return np.linalg.norm(state.sheep_positions.mean(axis=0) - state.target)

    centre, distance = after.sheep_positions.mean(axis=0), distance_of(after)
    radii = np.linalg.norm(after.sheep_positions - centre, axis=1)
    dog_distance = np.linalg.norm(after.dog_positions - centre, axis=1).max()
    return {
        "distance": -distance / 200,
        "progress": (distance_of(before) - distance) / period,
        "near": np.exp([-distance / 8, -distance / 2]).mean() * (np.square(radii).mean() < 1000),
        "penned": float(distance <= 20 and radii.max() <= 60),
        "straggler": -np.clip(radii.max() - 50, 0, 100) / 50,
        "effort": -np.minimum(np.hypot(*np.reshape(action, (-1, 2)).T), 1).mean(),
        "dog_away": -np.clip(dog_distance - 150, 0, 300) / 200,
    }


@pytest.mark.parametrize("period", [0.5, 1])
@pytest.mark.parametrize(
    ("radius", "centre", "dog"),
    [(20, (5, 0), 80), (40, (5, 0), 200), (70, (5, 0), 200), (190, (90, 0), 900)],
)
def test_each_reward_term_follows_its_formula(radius, centre, dog, period):
    weights = {term: 1.0 + index for index, term in enumerate(TERMS)}
    config = {"reward": weights, "dogs.count": 2, "engine.control_period": period}
    action = [1, 1, 0.3, 0]
    with make(config=config) as env:
        env.reset(options={"sheep": ring(30, radius, centre), "dogs": [[dog, 0], [0, 70]]})
        before = env.state
        _, reward, _, _, info = env.step(action)
        terms = unweighted_terms(before, env.state, action, period)
    expected = {term: weights[term] * value * period for term, value in terms.items()}
    assert {term: info[f"reward_{term}"] for term in TERMS} == pytest.approx(expected)
    assert reward == pytest.approx(sum(expected.values()))


def test_info_of_the_articles_start():
    with make("article") as env:
        _, info = env.reset()
    assert (info["distance"], info["dispersion"]) == pytest.approx((202.16, 1006.1), abs=0.05)
    assert not any(info[f"reward_{term}"] for term in TERMS)


def test_success_needs_the_flock_penned_throughout_the_hold_time():
    def successes(steps):
        return [outcome[4]["is_success"] for outcome in play(env, [[0, 0]] * steps)]

    with make(config={"task.hold_time": 3}) as env:
        _, info = env.reset(options={"sheep": ring(30, 20), "dogs": [900, 0]})
        assert (info["is_penned"], info["is_success"]) == (True, False)
        assert successes(4) == [False, False, True, True]
        env.set_target([21, 0])
        assert successes(1) == [False]
        env.set_target([19, 0])
        assert successes(3) == [False, False, True]


def test_one_stray_sheep_unpens_the_flock():
    with make() as env:
        for stray, penned in [(61, True), (63, False)]:
            _, info = env.reset(options={"sheep": [*ring(29, 20), (stray, 0)]})
            assert info["farthest"] == pytest.approx(stray * 29 / 30)
            assert info["is_penned"] == penned


@pytest.mark.parametrize(
    ("config", "options", "error"),
    [
        ({"start.target": [200, 0]}, None, ConfigError),
        ({"task.waypoints": [[-100, 0]]}, None, ConfigError),
        ({}, {"target": [200, 0]}, InputError),
    ],
)
def test_a_target_outside_the_pen_is_refused(config, options, error):
    with pytest.raises(error, match=r"is outside terrain\.pen"):
        make("pen", config).reset(seed=0, options=options)


def test_the_manual_has_the_layout_that_the_parts_declare(request):
    layout = Observer(load_config("pen", {"task.observation": "full"})).layout
    assert layout.describe() in (request.config.rootpath / "docs/environment.md").read_text("utf-8")


def test_decoding_gives_the_state_back():
    with make(config={"task.observation": "full", "dogs.count": 2}) as env:
        env.reset(seed=0)
        parts, state = env.batch.observer.decode(env.step(np.ones(4))[0]), env.state
    for name, expected in [
        ("dogs", state.dog_positions),
        ("sheep_velocities", state.sheep_velocities),
    ]:
        assert parts[name] == pytest.approx(expected, abs=1e-4)
