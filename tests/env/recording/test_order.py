"""Polarisation, nearest-neighbour distance and groups."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from flock_rules import short
from flock_runs import as_pairs, scatter
from herding_agents.evaluation.rollout import simulate
from herding_env import State, Trajectory, load_config
from herding_env.recording.order_parameters import measure_order, polarisation


def order_of(points, torus=0):
    config = load_config("boid-sheep", {"flock.size": len(points), "terrain.torus": torus})
    sheep, dogs = as_pairs(np.array(points)), np.zeros((1, 2))
    return measure_order(State(sheep, sheep, dogs, dogs, dogs[0], 0.0), config)


@pytest.mark.parametrize(
    ("velocities", "expected"),
    [([2j, 7j], 1), ([1, -9], 0), ([3, 1j], 0.5**0.5), ([0, 4], 0.5), ([0, 0], 0)],
)
def test_polarisation_is_the_length_of_the_mean_unit_velocity(velocities, expected):
    assert polarisation(as_pairs(np.array(velocities))) == pytest.approx(expected)


@pytest.mark.parametrize("torus", [0, 100, 500])
@pytest.mark.parametrize("count", [2, 40, 200])
def test_spacing_and_groups_equal_a_look_at_every_pair(count, torus):
    points = scatter(np.random.default_rng(count), count, 250)
    distances = abs(short(points - points[:, None], torus)) + np.diag([np.inf] * count)
    order = order_of(points, torus)
    assert order["nearest_neighbour"] == pytest.approx(distances.min(axis=1).mean())
    assert order["groups"] == connected_components(distances <= 40)[0]


@pytest.mark.parametrize(
    ("points", "torus", "spacing", "groups"),
    [([-99, 99], 0, 198, 2), ([-99, 99], 200, 2, 1), ([-1e-20, 3], 200, 3, 1), ([5], 0, 0, 1)],
)
def test_edges_and_a_lone_animal(points, torus, spacing, groups):
    order = order_of(points, torus)
    assert (order["nearest_neighbour"], order["groups"]) == (spacing, groups)


def test_a_trajectory_file_records_the_order_of_every_frame(tmp_path):
    trajectory = simulate("idle", load_config("netlogo", {"task.horizon": 20}))
    trajectory.save(tmp_path / "run.npz")
    loaded = Trajectory.load(tmp_path / "run.npz")
    assert loaded.config == trajectory.config
    with np.load(tmp_path / "run.npz", allow_pickle=False) as stored:
        for name in ("polarisation", "nearest_neighbour", "groups"):
            assert stored[name].shape == (21,)
            assert (stored[name] == loaded.order[name]).all()


def test_in_three_dimensions_height_parts_groups_and_counts_in_the_spacing():
    config = load_config()
    gap = config.flock.group_gap()
    sheep = np.array([[(0, 0, 0), (0, 0, 0.9), (0.1, 0, 3), (0.1, 0.9, 3)]]) * gap
    rising = np.broadcast_to([0.0, 0, 2], sheep.shape)
    states = State(sheep, rising, sheep[:, :0], sheep[:, :0], np.zeros((1, 3)), np.zeros(1))
    found = {name: values.item() for name, values in measure_order(states, config).items()}
    expected = {"polarisation": 1, "nearest_neighbour": 0.9 * gap, "groups": 2}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
