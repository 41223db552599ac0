"""The planner's copy of the model against LAMMPS, and its gradient against finite differences."""

import contextlib

import numpy as np
import pytest

from herding_agents.planning.guesses import Weave
from herding_agents.planning.model.cost import CostWeights
from herding_agents.planning.model.forces import draw_groups
from herding_agents.planning.model.model import Model
from herding_agents.planning.model.physics import Physics, coarse_stride
from herding_agents.planning.model.steering import steer
from herding_agents.policies.base import as_actions
from herding_env import load_config
from herding_env.arrays import as_complex
from herding_env.envs.batch import Batch

STEPS = 20
VARIANTS = {
    "default": {},
    "one sheep": {"flock.size": 1},
    "three dogs": {"flock.size": 45, "dogs.count": 3, "dogs.max_acceleration": 25},
    "short cutoff": {"flock.size": 13, "flock.cutoff": 40, "flock.normalised": True},
    "no friction": {"flock.friction": 0, "dogs.friction": 0, "dogs.max_acceleration": 10},
    "other clock": {"engine.timestep": 0.05, "engine.control_period": 0.3},
    "randomised": {
        "dogs.count": 2,
        "randomise.flock": {"friction": [0.6, 0.9], "rest_distance": [20, 25]},
        "randomise.dogs": {
            "friction": [2, 3],
            "repulsion_range": [60, 70],
            "rest_distance": [20, 30],
        },
    },
}


@contextlib.contextmanager
def moving(changes):
    """An episode some steps in, with every animal on the move."""
    config = load_config("random", {"start.dog_distance": 70}, changes)
    with contextlib.closing(Batch(config, 1)) as batch:
        batch.reset(np.arange(1), [3])
        for _ in range(3):
            batch.step(np.full((1, batch.actions.size), 0.2))
        yield batch, Physics.of(batch, 0), batch.state()[0]


def follow_in_lammps(batch, physics, waypoints):
    states = []
    for row in waypoints:
        batch.step(as_actions(steer(row, batch.state()[0], physics))[None])
        state = batch.state()[0]
        states.append(np.vstack([state.sheep_positions, state.dog_positions, batch.actions[0]]))
    return np.split(as_complex(np.array(states)), [physics.size, -waypoints.shape[1]], axis=1)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_copy_is_lammps_to_rounding(variant):
    with moving(VARIANTS[variant]) as (batch, physics, state):
        model = Model(physics, state)
        waypoints = Weave(0.4, 1.0).waypoints(model, STEPS)
        sheep, dogs, actions = follow_in_lammps(batch, physics, waypoints)
    forecast = model.forecast(waypoints)
    assert np.abs(sheep[-1] - as_complex(state.sheep_positions)).max() > 1
    assert forecast.sheep == pytest.approx(sheep, abs=1e-8)
    assert forecast.dogs == pytest.approx(dogs, abs=1e-8)
    assert forecast.actions == pytest.approx(actions, abs=1e-8)


@pytest.mark.parametrize(("size", "group_size", "allowed"), [(30, None, 0.3), (200, 32, 1.5)])
def test_the_rough_copies_keep_track_of_the_centre(size, group_size, allowed):
    with moving({"flock.size": size}) as (batch, physics, state):
        model = Model(physics, state, coarse_stride(batch.config), group_size)
        waypoints = Weave(0.4, 1.0).waypoints(model, STEPS)
        centres = follow_in_lammps(batch, physics, waypoints)[0].mean(axis=1)
    assert model.physics.stride == 5
    assert abs(centres[-1] - model.centre) > 20
    assert model.forecast(waypoints).sheep.mean(axis=1) == pytest.approx(centres, abs=allowed)


@pytest.mark.parametrize(("stride", "group_size"), [(1, None), (2, None), (2, 6)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_gradient_is_that_of_finite_differences(variant, stride, group_size):
    with moving(VARIANTS[variant]) as (_, physics, state):
        model = Model(physics, state, stride, group_size)
    random, steps = np.random.default_rng(0), 8
    distance, strays, dispersion, effort = random.uniform(0.5, 1, (4, steps))
    cost = CostWeights(
        distance, strays, 0.05 * dispersion, pen_radius=25.0, dog_radius=40.0, effort=effort
    )
    waypoints = Weave(0.4, 1.0).waypoints(model, steps)
    waypoints[3] *= 2  # So far off that the action is at its limit.
    gradient = model.cost_and_gradient(waypoints, cost)[1].view(np.float64).ravel()
    nudges = 1e-5 * np.eye(len(gradient)).view(np.complex128).reshape(-1, *waypoints.shape)
    up, down = (
        [model.cost_and_gradient(waypoints + way * n, cost)[0] for n in nudges] for way in (1, -1)
    )
    assert gradient == pytest.approx(np.subtract(up, down) / 2e-5, rel=1e-4, abs=1e-6)


def test_no_waypoint_asks_for_more_than_the_limit_and_the_limit_can_be_reached():
    with moving({}) as (_, physics, state):
        waypoints = np.geomspace(1, 1e6, 40) * np.exp(1j * np.arange(40))
        lengths = np.abs(Model(physics, state).forecast(waypoints[:, None]).actions)
    assert lengths.max() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("size", "group_size"), [(200, 8), (31, 2), (3, 2), (50, 16)])
def test_each_draw_splits_the_flock_evenly_and_anew(size, group_size):
    draws = draw_groups(size, group_size)
    for groups in draws:
        assert sorted(groups[groups >= 0]) == list(range(size))
    sizes = (draws >= 0).sum(axis=2)
    assert 2 <= sizes.min() <= sizes.max() <= min(sizes.min() + 1, max(group_size, 3))
    assert size == 3 or len({groups.tobytes() for groups in draws}) == len(draws) > 100


def test_groups_stand_for_the_whole_flock():
    """Scaled up rightly, their cohesion draws a wide flock in as fast as the true one."""
    with moving({"flock.size": 200, "start.radius": 90, "start.dog_distance": 900}) as start:
        _, physics, state = start
    waypoints = np.full((3, 1), 900 + 0j)
    true, grouped = (
        Model(physics, state, 1, g).forecast(waypoints).sheep[-1].std() for g in (None, 8)
    )
    assert abs(true - as_complex(state.sheep_positions).std()) > 10
    assert grouped == pytest.approx(true, abs=1)
