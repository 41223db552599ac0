"""NetLogo's Flocking in live LAMMPS."""

import numpy as np
import pytest

import flock_rules as rules
from flock_rules import as_complex
from flock_runs import watch
from herding_env import load_config
from herding_env.recording.order_parameters import polarisation


def turns(states):
    velocities = as_complex(states.sheep_velocities)
    return rules.degrees_between(velocities[:-1], velocities[1:])


@pytest.fixture(scope="module")
def eight_seeds():
    return watch(load_config("netlogo"), range(8))


@pytest.mark.slow
def test_disorder_turns_into_a_common_heading_by_tick_500(eight_seeds):
    order = polarisation(eight_seeds.sheep_velocities)
    medians = np.median(order, axis=1)
    print(f"median at 0, 500, 1000: {medians[::500].round(3)}; each at 500: {order[500].round(3)}")
    assert order.shape == (1001, 8)
    assert medians[0] < 0.1
    assert medians[500:].min() >= 0.95
    assert order[500].min() >= 0.9


@pytest.mark.slow
def test_no_bird_turns_more_than_its_limits_or_changes_speed(eight_seeds):
    assert abs(turns(eight_seeds)).max() == pytest.approx(5 + 3, abs=1e-9)
    np.testing.assert_allclose(abs(as_complex(eight_seeds.sheep_velocities)), 1, atol=1e-12)
    assert abs(eight_seeds.sheep_positions).max() <= 71 / 2


@pytest.mark.parametrize(
    ("scenario", "changes"),
    [
        ("netlogo", {}),
        ("netlogo", {"engine.timestep": 0.2, "flock": {"speed": 2.5, "vision": 6, "size": 40}}),
        ("netlogo-hawk", {"dogs.count": 2, "start.dogs": [[34, 0], [34, 10]]}),
    ],
)
def test_each_tick_follows_the_rules(scenario, changes):
    config = load_config(scenario, changes, {"task.horizon": 60})
    states = watch(config, [0])
    x, v, dogs = (
        as_complex(pairs[:, 0])
        for pairs in (states.sheep_positions, states.sheep_velocities, states.dog_positions)
    )
    for tick in (0, 1, 59):
        headings = v[tick] / abs(v[tick])
        turned = [
            rules.netlogo_heading(config, x[tick], headings, dogs[tick], b) for b in range(len(x.T))
        ]
        moves = config.flock.speed * np.array(turned)
        np.testing.assert_allclose(v[tick + 1], moves, atol=1e-11)
        np.testing.assert_allclose(rules.short(x[tick + 1] - x[tick], 71), moves, atol=1e-11)


@pytest.mark.parametrize(
    ("others", "headings", "turn"),
    [
        pytest.param([3.1j], [90], 0, id="none in sight"),
        pytest.param([0.5j], [40], -1.5, id="separates from the heading, not the place"),
        pytest.param([-0.5j, 2j], [-1, 90], 1, id="separates by the difference, and only that"),
        pytest.param([2j], [90], 8, id="aligns, then coheres"),
        pytest.param([-2j], [90], 2, id="the two turns oppose"),
        pytest.param([1.5j, -2.9j], [90, -90], 0, id="zero sums, of unit bearings"),
        pytest.param([69j], [0], -3, id="sees across the edge"),
    ],
)
def test_one_birds_turn(others, headings, turn):
    config = load_config("netlogo", {"flock.size": 1 + len(others), "task.horizon": 1})
    velocities = np.exp(1j * np.radians([0, *headings]))
    states = watch(config, [0], sheep=np.array([0, *others]) - 35j, sheep_velocities=velocities)
    assert turns(states)[0, 0, 0] == pytest.approx(turn, abs=1e-9)


def test_birds_at_rest_set_off_in_all_directions():
    states = watch(load_config("netlogo", {"start.speed": 0, "task.horizon": 1}), [0])
    np.testing.assert_allclose(abs(as_complex(states.sheep_velocities[1])), 1)
    assert polarisation(states.sheep_velocities[1]) < 0.2


def test_noise_is_a_normal_turn_at_each_tick():
    changes = {"flock": {"noise": 0.1, "vision": 1e-6}, "task.horizon": 50}
    radians = np.radians(turns(watch(load_config("netlogo", changes), [0])))
    assert radians.std() == pytest.approx(0.1, rel=0.03)
    assert radians.mean() == pytest.approx(0, abs=0.003)
