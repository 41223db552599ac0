"""What each option of the boids is for, beside the same flock without it."""

import numpy as np
import pytest

from flock_rules import as_complex
from flock_runs import advance, bolts_of, placed, watch
from herding_env import load_config
from herding_env.recording.order_parameters import measure_order, polarisation


def attack(flock, strengths):
    """A predator meets a school head on, at eight offsets for each of its `strengths`."""
    offsets, splits = np.linspace(0, 42, 8), 0
    for strength in strengths:
        config = load_config(
            "predator",
            {"flock": {"size": 100, "roost_radius": 0, **flock}, "task.horizon": 140},
            {"dogs": {"friction": 0, "repulsion_strength": strength}},
            {"start": {"radius": 30, "spacing": 3}},
        )
        start = {"dogs": 250 + 1j * offsets[:, None], "dog_velocities": [-3]}
        states = watch(config, range(8), 35, sheep_velocities=np.full(100, 1.5), **start)
        splits += (measure_order(states[-1], load_config("predator"))["groups"] > 1).sum()
    before = as_complex(states.sheep_positions[1])
    in_sight = abs(before[:, None] - before[..., None]) <= config.flock.sight
    return splits, in_sight.sum(axis=-1).mean() - 1


@pytest.mark.slow
def test_a_predator_splits_a_topological_school_less_often_than_a_metric_one():
    strengths, metric = [0.5, 1, 1.5, 3], {"topological": False, "sight": 10.4}
    metric_splits, degree = attack(metric, strengths)
    topological_splits, _ = attack({"neighbours": 7}, strengths)
    print(f"splits in 32: {topological_splits} topological, {metric_splits} at degree {degree:.1f}")
    assert 6.8 < degree < 7.2
    assert attack(metric, [0])[0] == 0
    assert 0 < topological_splits <= metric_splits - 3


@pytest.mark.slow
def test_the_murmuration_stays_over_its_roost_and_keeps_changing_shape():
    config = load_config("murmuration")
    states = watch(config, range(2), every=5)
    positions = as_complex(states.sheep_positions)
    speeds = abs(as_complex(states.sheep_velocities))[20:]
    spokes = (positions - positions.mean(axis=-1, keepdims=True))[60:]
    # The ratio of the principal axes, in the second half of the run.
    anisotropy = abs((spokes**2).mean(axis=-1)) / (abs(spokes) ** 2).mean(axis=-1)
    aspect = np.sqrt((1 + anisotropy) / (1 - anisotropy))
    low, high = np.quantile(speeds, [0.01, 0.99])
    near = (abs(positions) < 130).mean()
    print(f"{near:.1%} within 130 of the roost's centre, speeds {low:.2f} to {high:.2f}")
    print(f"aspect ratio from {aspect.min(axis=0).round(1)} to {aspect.max(axis=0).round(1)}")
    assert near > 0.98
    assert 2.5 < low < high < 3.5
    assert np.median(measure_order(states[60:], config)["groups"]) == 1
    assert (aspect.max(axis=0) > 1.25 * aspect.min(axis=0)).all()


@pytest.mark.slow
def test_without_a_roost_the_murmuration_flies_off():
    states = watch(load_config("murmuration", {"flock.roost_radius": 0}), [0], every=5)
    near = (abs(as_complex(states.sheep_positions)) < 130).mean()
    print(f"{near:.0%} within 130 with no roost")
    assert near < 0.6


def flight_times(scent_release):
    """A row of boids that do not steer, and a dog in range of the first alone."""
    flock = {"size": 8, "noise": 0, "max_steering": 1e-6, "scent_release": scent_release}
    config = load_config(
        "panic", {"flock": flock, "dogs.repulsion_range": 10, "task.horizon": 30},
        {"engine.control_period": 0.1},
    )  # fmt: skip
    states = watch(config, [0], sheep=25.0 * np.arange(8), dogs=[-5])
    fleeing = states.sheep_velocities[:, 0, 1:, 0] > 0.01
    return np.where(fleeing.any(axis=0), states.time[fleeing.argmax(axis=0), 0], np.inf)


def test_animals_out_of_the_dogs_range_take_flight_later_the_farther_they_are():
    times = flight_times(scent_release=2)
    print(f"flight, at 30, 55, 80, ... from the dog: {times.round(1)}")
    assert np.isfinite(times).all()
    assert (np.diff(times) > 0).all()
    assert np.isinf(flight_times(scent_release=0)).all()


def test_the_others_follow_a_boid_that_bolts():
    """Flocks fly east. The first boid of each to bolt turns it to that side."""
    settled = watch(load_config("leaders", {"flock.bolt_rate": 0}), range(1), 400)[-1, 0]
    flock = as_complex(settled.sheep_positions) * np.exp(1j * np.linspace(0, 6, 48))[:, None]
    with placed(load_config("leaders", {"flock.noise": 0}), flock, np.ones(flock.shape)) as engine:
        bolts, velocities = [], []
        for _ in range(60):
            advance(engine, 10)
            bolts.append(bolts_of(engine))
            velocities.append(as_complex(engine.velocities))
    sides, turns = [], []
    for own, moves in zip(np.swapaxes(bolts, 0, 1), np.swapaxes(velocities, 0, 1), strict=True):
        for time, boid in np.argwhere(own[:45])[:1]:
            if own[: time + 15].any(axis=0).sum() == 1:
                sides.append(np.angle(own[time, boid], deg=True))
                turns.append(np.angle(np.delete(moves[time + 14], boid).mean(), deg=True))
    slope, correlation = np.polyfit(sides, turns, 1)[0], np.corrcoef(sides, turns)[0, 1]
    print(f"{len(sides)} bolts turn the others by {slope:.2f} of their angle, r {correlation:.2f}")
    assert len(sides) >= 20
    assert slope > 0.3
    assert correlation > 0.9


@pytest.mark.slow
def test_five_per_cent_turn_the_whole_group_and_none_do_not():
    """All set off north, and the informed prefer east."""
    bearings = {}
    for share in (0, 0.05):
        config = load_config("informed", {"flock.informed_share": share})
        end = watch(config, range(2), every=400, sheep_velocities=np.full(200, 1j))[-1]
        bearings[share] = np.angle(as_complex(end.sheep_velocities).mean(axis=-1), deg=True)
        assert (measure_order(end, config)["groups"] == 1).all()
        assert (polarisation(end.sheep_velocities) > 0.95).all()
    print({share: degrees.round() for share, degrees in bearings.items()})
    assert (abs(bearings[0.05]) < 15).all()
    assert (abs(bearings[0] - 90) < 30).all()
