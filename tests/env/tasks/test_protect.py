"""The task `protect`, its observation and its falcons, and what a flight records."""

import itertools

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from envs import make, ring
from herding_agents import load_policy, simulate
from herding_agents.diagnostics.validation import Simulator, run_group
from herding_agents.evaluation.metrics import score_trajectory
from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.base import PolicyError
from herding_agents.policies.features.dog_frame import DogFrame
from herding_env import InputError, State, Trajectory, load_config
from herding_env.drawing.recordings import cut_at
from herding_env.recording.order_parameters import measure_order

pytestmark = pytest.mark.slow

# The cylinder of the scenario has its axis at (120, 0), and a radius of 80.
BIRDS = np.array([[120.0, 30, 40], [120, -79, -500], [120, 81, 0], [-10, 0, 0]])


def test_the_score_is_the_share_of_bird_time_inside_at_any_height():
    birds = BIRDS + np.array([[0, 0, 0], [0, 0, 0], [0, -2, 0], [-500, 0, 0], [0, 0, 9]])[:, None]
    dogs, targets = np.zeros((5, 1, 3)), np.tile([120.0, 0, 0], (5, 1))
    states = State(birds, 0 * birds, dogs, dogs, targets, np.arange(5) / 4)
    run = Trajectory(load_config("falcon", {"flock.size": 4}), states, dogs[1:])
    assert run.info["share_inside"].tolist() == [0.5, 0.5, 0.5, 0, 0.5]
    assert run.info["is_penned"].tolist() == [False, False, False, True, False]
    scores = score_trajectory(run)
    assert scores["time_inside"] == 6 / 16
    assert scores["return"] == -6 / 16


def test_each_falcon_sees_the_flock_and_the_bird_nearest_to_the_axis():
    falcons, velocities = np.array([[0.0, 0, 10], [100, 0, 0]]), np.arange(12.0).reshape(4, 3)
    with make("falcon", {"flock.size": 4, "dogs.count": 2}) as env:
        start = {"sheep": BIRDS, "sheep_velocities": velocities, "dogs": falcons}
        view = env.batch.observer.decode(env.reset(seed=0, options=start)[0])
        expected = {
            "position": falcons - [120, 0, 0],
            "velocity": env.state.dog_velocities,
            "centre": BIRDS.mean(axis=0) - falcons,
            "intruder": BIRDS[0] - falcons,
            "intruder_velocity": [velocities[0]] * 2,
            "inward": [[0, -0.6, -0.8]] * 2,
            "gap": [-50, -50],
        }
    assert view.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(view[name], values, atol=1e-4, err_msg=name)


def test_the_guard_and_the_trained_falcon_halve_the_idle_score():
    config = load_config("falcon", {"flock.size": 20, "task.horizon": 60})
    idle, *others = (
        evaluate(policy, [config], 16)[0]["time_inside"]
        for policy in ("idle", "guard", "ddpg-falcon")
    )
    assert max(others) < idle / 2


def test_a_chasing_falcon_climbs_to_the_flock_within_its_limits():
    with make("falcon", {"flock.size": 10}) as env:
        policy, gaps, velocities = load_policy("chase", env), [], []
        observation, _ = env.reset(seed=0, options={"dogs": [0, 0, -100]})
        for _ in range(80):
            observation, *_ = env.step(policy.predict(observation)[0])
            gaps.append(env.state.sheep_positions.mean(axis=0) - env.state.dog_positions[0])
            velocities.append(env.state.dog_velocities[0])
    speeds = np.linalg.norm(velocities, axis=1)
    headings = velocities / speeds[:, None]
    assert np.linalg.norm(gaps, axis=1).min() < 15
    assert 15 <= speeds.min() < speeds.max() <= 25
    assert np.arccos((headings[1:] * headings[:-1]).sum(axis=1).min()) <= 0.25 * 20 / 15


def test_planar_policies_and_the_dogs_frame_are_refused():
    with make("falcon", {"task.observation": "summary"}) as env:
        for name in ("heuristic", "ddpg", "mpc"):
            with pytest.raises(PolicyError, match="3"):
                load_policy(name, env)
        with pytest.raises(InputError, match="dog's frame needs a flock in the plane"):
            DogFrame(env)


def test_the_extents_are_those_of_the_largest_group_however_it_lies():
    block = np.array(list(itertools.product(range(3), range(7), range(12))), float)
    birds = np.vstack([Rotation.from_rotvec([0.3, -1, 0.5]).apply(block), [0, 0, 900]])
    state = State(birds, birds, birds[:0], birds[:0], birds[0], 0.0)
    found = measure_order(state, load_config("starlings"))
    assert [found[name] for name in ("thickness", "width", "length")] == pytest.approx([2, 6, 11])
    assert (found["groups"], found["height"]) == (2, pytest.approx(birds[:, 2].mean()))


def test_a_trajectory_keeps_what_the_model_reported(tmp_path):
    run = simulate("heuristic", load_config("starlings", {"task.horizon": 2}))
    run.save(tmp_path / "run.npz")
    loaded = Trajectory.load(tmp_path / "run.npz")
    assert loaded.reported.keys() == {"bank", "neighbours"}
    assert loaded.reported["bank"][1:].all()
    np.testing.assert_equal(loaded.reported, run.reported)
    np.testing.assert_equal(vars(loaded.states), vars(run.states))
    assert cut_at(loaded, 1).reported["bank"].tolist() == run.reported["bank"][:11].tolist()
    with np.load(tmp_path / "run.npz") as stored:
        assert {"polarisation", "thickness", "width", "length", "height"} <= stored.keys()


@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        ([], []),
        (["fix sink sheep addforce 0 0 -0.001"], ["change of height", "upwards"]),
        (["fix friction all viscous 1 scale 1 0 scale 2 3"], ["greatest speed", "least speed"]),
    ],
)
def test_the_checks_of_flight_pass_and_catch_a_fault(fault, caught_by):
    missed = " ".join(
        c.name for c in run_group("flight", Simulator("compiled", fault)) if not c.passed
    )
    assert bool(missed) == bool(fault)
    assert all(words in missed for words in caught_by)


def test_a_network_acts_alike_when_the_world_is_turned_or_mirrored_about_the_airfield():
    turn = Rotation.from_rotvec([0, 0, 2]).as_matrix()
    with make("falcon", {"dogs.count": 2}) as env:
        policy, actions = load_policy("ddpg-falcon", env), []
        env.reset(seed=0)
        state = env.state
        for change in (np.eye(3), turn, turn * [1, -1, 1]):
            start = {
                "sheep": (state.sheep_positions - state.target) @ change + state.target,
                "dogs": (state.dog_positions - state.target) @ change + state.target,
                "sheep_velocities": state.sheep_velocities @ change,
                "dog_velocities": state.dog_velocities @ change,
            }
            observation, _ = env.reset(seed=0, options=start)
            actions.append(policy.predict(observation)[0].reshape(2, 3) @ change.T)
        exported = policy.to_torch()(torch.tensor(observation)).detach().numpy()
    np.testing.assert_allclose(actions, [actions[0]] * 3, atol=1e-4)
    np.testing.assert_allclose(exported.reshape(2, 3) @ change.T, actions[0], atol=1e-4)


def test_airspace_also_serves_in_the_plane():
    with make("random", {"task.observation": "airspace"}) as env:
        observation, _ = env.reset(seed=0, options={"sheep": ring(30, 10, (200, 0))})
        inward = env.unwrapped.batch.observer.decode(observation)["inward"]
    assert inward == pytest.approx(np.array([[-1, 0]]), abs=1e-6)
