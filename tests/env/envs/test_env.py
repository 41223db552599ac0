"""The single env: actions, reset options, starts, sizes and the heuristic's published run."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env as gymnasium_check
from scipy.spatial.distance import pdist
from stable_baselines3.common.env_checker import check_env as sb3_check

from envs import assert_same, make, no_warnings, play, random_actions, ring
from herding_agents import load_policy

FORCES = ["compiled", "native"]


@no_warnings
@pytest.mark.parametrize("observation", ["centre", "summary", "full"])
@pytest.mark.parametrize("forces", FORCES)
def test_both_checkers_pass_without_a_warning(forces, observation):
    config = {"engine.forces": forces, "task.observation": observation}
    with make(config=config) as env:
        gymnasium_check(env, skip_render_check=True)
        sb3_check(env)


@no_warnings
def test_both_checkers_pass_with_their_checks_of_rendering(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)  # Gymnasium's would open a window.
    with make(render_mode="rgb_array") as env:
        gymnasium_check(env)
        sb3_check(env, skip_render_check=False)


@pytest.mark.parametrize("forces", FORCES)
def test_the_heuristic_gives_the_articles_run(forces):
    with make("article", {"engine.forces": forces}) as env:
        policy = load_policy("heuristic", env)
        observation, info = env.reset()
        distances, truncated = [info["distance"]], False
        while not truncated:
            observation, _, _, truncated, info = env.step(policy.predict(observation)[0])
            distances.append(info["distance"])
    assert len(distances) == 901
    assert np.argmax(np.array(distances) <= 20) == pytest.approx(400, abs=1)
    assert np.argmin(distances) == pytest.approx(442, abs=2)
    assert min(distances) == pytest.approx(0.79, abs=0.02)
    assert info["is_success"]


@pytest.mark.parametrize(
    ("action", "cut"),
    [
        ([0.3, -0.4], [0.3, -0.4]),
        ([1, 1], [0.5**0.5, 0.5**0.5]),
        ([-7, 0], [-1, 0]),
        ([1e300, 0.75], [0.8, 0.6]),
    ],
)
def test_an_action_is_clipped_to_the_square_then_cut_to_the_disc(action, cut):
    given = np.array(action, float)
    with make() as env:
        env.reset(seed=0)
        play(env, [given] * 10)
        assert env.state.dog_velocities[0] == pytest.approx(np.multiply(cut, 120 / 5))
    assert given.tolist() == action


def test_each_dog_takes_its_own_pair_of_the_action():
    with make(config={"dogs.count": 2}) as env:
        env.reset(seed=0, options={"dogs": [[0, 1000], [0, -1000]]})
        play(env, [[1, 0, -0.5, 0]] * 5)
        assert env.state.dog_velocities[:, 0] == pytest.approx([24, -12], abs=0.01)


@pytest.mark.parametrize("forces", FORCES)
def test_a_dog_that_runs_for_a_whole_episode_is_not_lost(forces):
    with make(config={"engine.forces": forces, "flock.size": 3}) as env:
        env.reset(seed=0, options={"dogs": [0, 0]})
        for _ in range(900):
            observation, *_ = env.step([1, 0])
        # x = v·(t − 1/friction), once it has reached its top speed v.
        assert env.state.dog_positions[0] == pytest.approx([24 * 899.8, 0], abs=0.4)
        assert observation in env.observation_space


def test_what_the_env_returns_is_the_callers_own():
    with make() as env:
        observation, _ = env.reset(seed=0)
        state, kept = env.state, observation.copy()
        state.sheep_positions[:] = state.target[:] = np.nan
        assert np.isfinite(env.step([1, 0])[0]).all()
        assert_same(observation, kept)


@pytest.mark.parametrize("forces", FORCES)
def test_reset_options_set_the_state(forces):
    options = {
        "sheep": ring(30, 40, (100, 0)),
        "sheep_velocities": ring(30, 1),
        "dogs": [[1, 2], [3, 4]],
        "dog_velocities": [[5, 6], [7, 8]],
        "target": [-9, 10],
    }
    with make(config={"dogs.count": 2, "engine.forces": forces}) as env:
        env.reset(options=options)
        state = env.state
    fields = ["sheep_positions", "sheep_velocities", "dog_positions", "dog_velocities", "target"]
    assert_same([getattr(state, field) for field in fields], list(map(np.array, options.values())))


def test_what_is_not_given_is_drawn_round_what_is():
    with make() as env:
        env.reset(seed=0)
        plain = env.state
        env.reset(seed=0, options={"target": [500, -300], "dogs": None})
        assert env.state.sheep_positions == pytest.approx(
            np.add(plain.sheep_positions, (500, -300))
        )
        env.reset(seed=0, options={"sheep": ring(30, 40, (1000, 0))})
        assert 90 <= np.hypot(*env.state.dog_positions[0] - (1000, 0)) <= 150
        env.reset(seed=0)
        assert_same(vars(env.state), vars(plain))


def starts(scenario, config=None, count=150):
    """Sheep and dogs as complex numbers, (count, animals) each."""
    with make(scenario, config) as env:
        states = [(env.reset(seed=seed), env.state)[1] for seed in range(count)]
    assert not any(state.sheep_velocities.any() or state.dog_velocities.any() for state in states)
    return (
        np.array([getattr(state, field) @ [1, 1j] for state in states])
        for field in ("sheep_positions", "dog_positions")
    )


@pytest.mark.parametrize(
    ("scenario", "radius", "near", "far", "bearings"),
    [
        ("random", 45, 90, 150, (0, 180)),
        ("wrong-side", 45, 90, 150, (165, 180)),
        ("scattered", 120, 140, 200, (0, 180)),
    ],
)
def test_starts_fill_their_ranges(scenario, radius, near, far, bearings):
    sheep, dogs = starts(scenario, {"start.flock_centre": [200, 0]})
    for values, low, high in [
        (abs(sheep - 200), 0, radius),
        (abs(dogs - 200), near, far),
        (abs(np.angle(dogs - 200, deg=True)), *bearings),
    ]:
        slack = (high - low) / 15
        assert low <= values.min() < low + slack
        assert high - slack < values.max() <= high
    assert min(pdist(np.column_stack([row.real, row.imag])).min() for row in sheep) >= 6


def test_the_flock_starts_on_any_side_of_the_target():
    sheep, _ = starts("random", {"flock.size": 1, "start.radius": 1e-3})
    assert (abs(sheep).min(), abs(sheep).max()) == pytest.approx((100, 250), abs=5)
    assert np.histogram(np.angle(sheep), 4, (-np.pi, np.pi))[0].min() > 25


def test_three_dogs_start_on_an_arc_behind_the_flock():
    sheep, dogs = starts("three-dogs", count=2)
    centre = -170 + 110j
    assert sheep.shape[1] == 200
    assert abs(sheep - centre).max() <= 45
    arc = 80 * centre / abs(centre) * np.exp([-0.6j, 0, 0.6j])
    assert dogs[0] == pytest.approx(centre + arc)


@pytest.mark.parametrize("size", [1, 2, 10, 89, 90, 200, 1000, 3000])
def test_a_flock_of_any_size_starts_apart_and_stays_finite(size):
    with make(config={"flock.size": size, "task.observation": "full"}) as env:
        env.reset(seed=0)
        start = env.state
        assert pdist(start.sheep_positions).min(initial=6) >= 0.7 * 6
        assert np.linalg.norm(start.sheep_positions - start.dog_positions, axis=1).min() >= 45
        observation, *_ = play(env, random_actions(env, 2))[-1]
        assert observation.shape == (11 + 4 * size,)
        assert observation in env.observation_space


@pytest.mark.parametrize(("size", "radius"), [(2, 4.6), (3, 6), (4, 6.4), (9, 9.6), (200, 45)])
def test_the_tightest_discs_still_give_spaced_starts(size, radius):
    config = {"flock.size": size, "start.radius": radius, "start.flock_centre": [200, 0]}
    sheep, _ = starts("random", config, count=40)
    assert abs(sheep - 200).max() <= radius
    assert min(pdist(np.column_stack([row.real, row.imag])).min() for row in sheep) >= 0.7 * 6


@pytest.mark.parametrize("size", [1, 10, 100, 300])
def test_a_flock_of_any_size_at_rest_on_the_target_is_penned(size):
    with make(config={"flock.size": size, "dogs.count": 0}) as env:
        env.reset(seed=0)
        env.set_target(env.state.sheep_positions.mean(axis=0))
        for _ in range(300):
            *_, info = env.step([])
        assert info["farthest"] < 0.6 * env.config.pen_radius
        assert info["is_success"]
