import numpy as np
import pytest
from scipy.integrate import solve_ivp

from herding_agents import simulate
from herding_agents.tracks import Drive, forecast
from herding_agents.tracks.statistics import measure
from herding_agents.tracks.tracking_error import tracking_error
from herding_agents.tracks.windows import Timing, cut_windows
from herding_env import InputError, load_config

SHEEP, VELOCITIES = np.random.default_rng(0).uniform(-1, 1, (2, 5, 2))
TRACK = np.linspace([[-6, 0]], [[1, 2]], 21)


@pytest.mark.slow
@pytest.mark.parametrize("dt", [0.25, 0.01])
def test_a_lone_sheep_flees_as_an_independent_integration_says(dt):
    config = load_config("real-sheep", {"engine.timestep": 0.02, "flock.noise": 0})
    flock, times, run = config.flock, np.arange(0, 5.001, dt), np.array([2.0, 0.0])

    def slope(time, state):
        offset = state[:2] - ([-8, 1] + time * run)
        away = offset / (r := np.linalg.norm(offset))
        zone = flock.separation_distance + flock.anticipation * max(run @ away, 0)
        push = config.dogs.repulsion_strength * np.exp(-((r / zone) ** 2)) * away
        return [*state[2:], *(push - flock.friction * state[2:])]

    expected = solve_ivp(slope, (0, 5), [0, 0, 0, 1], t_eval=times, rtol=1e-9).y[:2].T
    found = forecast(config, [[0, 0]], [[0, 1]], ([-8, 1] + times[:, None] * run)[:, None], dt)
    assert np.linalg.norm(expected[-1]) > 3
    np.testing.assert_allclose(found[:, 0], expected, atol=1e-3)


@pytest.mark.slow
def test_a_forecast_has_the_spread_that_the_flock_has_in_the_env():
    config = load_config("real-sheep", {"start.dog_distance": 500, "task.horizon": 300})
    states = simulate("idle", config).states
    sheep = states.sheep_positions
    path = forecast(config, sheep[0], states.sheep_velocities[0], states.dog_positions, 0.2)
    found, expected = (own[50:].std(axis=1).mean() for own in (path, sheep))
    assert found == pytest.approx(expected, rel=0.1)


@pytest.mark.slow
def test_a_seed_draws_the_noise():
    first, again, other = (
        forecast("real-sheep", SHEEP, VELOCITIES, TRACK, 0.1, seed=seed) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert abs(first - other).max() > 0.1


@pytest.mark.slow
def test_sheep_do_not_take_a_trackers_error_for_a_dogs_lunges():
    track = np.linspace([[-9, 0]], [[-6, 0]], 51)
    shaken = track + np.random.default_rng(0).normal(0, 0.1, track.shape)
    config = load_config("real-sheep", {"flock.noise": 0})
    true, found = (forecast(config, SHEEP, 0 * SHEEP, own, 0.1) for own in (track, shaken))
    assert abs(found - true).max() < 0.3


@pytest.mark.slow
def test_the_noise_can_be_off_and_map_coordinates_change_nothing():
    found = forecast("real-sheep", SHEEP, VELOCITIES, TRACK, 0.1, noise=False)
    corner = np.array([5e5, 5.4e6])
    noisier = load_config("real-sheep", {"flock.noise": 3})
    far = forecast(noisier, SHEEP + corner, VELOCITIES, TRACK + corner, 0.1, noise=False)
    np.testing.assert_allclose(far - corner, found, atol=1e-6)
    np.testing.assert_array_equal(forecast("real-sheep", SHEEP, VELOCITIES, TRACK[:1], 1), [SHEEP])


@pytest.mark.slow
def test_a_forecast_on_a_torus_goes_on_past_the_edge():
    found = forecast("netlogo-hawk", [[1000, 0]], [[1, 0]], np.full((101, 1, 2), 25), 1)
    np.testing.assert_allclose(found[:, 0], [[1000 + tick, 0] for tick in range(101)], atol=1e-9)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sheep": SHEEP[0]}, r"sheep must have shape \(N, 2\), got \(2,\)"),
        ({"sheep": [[0, 0], [0]]}, "rows differ in length"),
        ({"sheep_velocities": VELOCITIES[1:]}, r"sheep_velocities must have shape \(5, 2\)"),
        ({"dog_track": TRACK[:, 0]}, r"dog_track must have shape \(T, dogs, 2\)"),
        ({"dog_track": TRACK * np.nan}, "dog_track must be finite"),
        ({"dt": 0}, "dt must be a positive number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"dt": 1e9}, "over the limit"),
        ({"scenario": "falcon"}, "tracks are planar"),
    ],
)
def test_unusable_arguments_are_refused(changes, cause):
    arguments = {"sheep": SHEEP, "sheep_velocities": VELOCITIES, "dog_track": TRACK, "dt": 0.1}
    with pytest.raises(InputError, match=cause):
        forecast(**{"scenario": "real-sheep", **arguments, **changes})


def test_the_baselines_and_statistics_of_a_flock_that_accelerates():
    """Two sheep 2 apart, at x = t², before a dog at x = t − 4."""
    t, timing = np.arange(71)[:, None, None] / 10, Timing.of(5, 0.1)
    drive = Drive("a", "a", t**2 * [1, 0] + [[0, 1], [0, -1]], (t - 4) * [1, 0])
    (windows,) = cut_windows([drive], timing)  # They start at 0.5 and 1.5.
    ends = {name: centres[:, -1, 0].tolist() for name, centres in windows.baselines().items()}
    assert ends == {
        "stays": pytest.approx([0.25, 2.25]),
        "coasts": pytest.approx([0.25 + 5 * 0.5, 2.25 + 5 * 2.5]),
        "keeps its offset": pytest.approx([5.25, 7.25]),
    }
    assert measure(drive.sheep, drive.dogs, np.array(20), timing) == pytest.approx(
        {"cohesion": 1, "polarisation": 1, "speed": 3.5, "dog_distance": 6, "jostling": 0}
    )
    shaken = drive.sheep.repeat(50, axis=1) + np.random.default_rng(0).normal(0, 0.1, (71, 100, 2))
    assert tracking_error([Drive("", "", shaken, drive.dogs)]) == pytest.approx(0.1, rel=0.05)
