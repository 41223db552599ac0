"""Walls, goals and headings, on their way through states and files."""

import contextlib
import dataclasses
from pathlib import Path

import numpy as np
import pytest

from herding_agents import simulate
from herding_env import FormatError, HerdingEnv, State, Trajectory, load_config
from herding_env.arrays import as_complex
from herding_env.engine import Engine
from support.envs import assert_same, play, random_actions

FIXTURES = Path(__file__).parents[2] / "fixtures"
SMALL = {"flock.size": 3, "task.horizon": 4}


def test_a_state_of_six_fields_derives_the_rest():
    sheep, dogs, targets = np.zeros((4, 3, 2)), np.ones((4, 1, 2)), np.arange(8.0).reshape(4, 2)
    state = State(sheep, sheep, dogs, dogs, targets, np.arange(4.0))[2].copy()
    assert state.walls.shape == (0, 5)
    assert state.goals.tolist() == [[4, 5]] * 3
    assert state.dog_headings == pytest.approx([np.pi / 4])


def test_each_env_meets_only_its_own_walls():
    """The dogs run along the x axis, through the origin, where unused rows have their zeros."""
    config = load_config(None, SMALL | {"terrain.obstacles": [[0, 500, 1], [0, 600, 1]]})
    walls = [np.array([[0, 0, 0, 0, 0], [x, -9, x, 9, 1.0]]) for x in (5, 15)]
    with contextlib.closing(Engine(config, 3)) as engine:
        start = [[900, 0], [920, 0], [940, 0], [-5, 0]]
        engine.place([0, 1, 2], np.array(start), walls=[*walls, None])
        engine.advance(np.tile([120.0, 0], (3, 1, 1)), 20)
        assert engine.positions[:2, -1, 0] == pytest.approx([4, 14])
        assert engine.positions[2, -1, 0] > 30


def test_goals_follow_the_target_unless_the_start_gave_some():
    with HerdingEnv("waypoints", SMALL) as env:
        for goals in (None, np.arange(6.0).reshape(3, 2), None):
            env.reset(seed=0, options={"goals": goals})
            env.set_target([7, 8])
            env.step(np.zeros(2))
            env.set_target([9, 10])
            step = env.batch.last_step
            assert_same(step.state.goals[0], [[9, 10]] * 3 if goals is None else goals)
            assert_same(step.previous.goals[0], [[7, 8]] * 3 if goals is None else goals)


def test_a_point_dog_faces_the_target_and_then_the_way_that_it_last_ran():
    with HerdingEnv(config=SMALL | {"task.horizon": 900}) as env:
        env.reset(seed=0, options={"dogs": [[0, 400]]})
        assert env.state.dog_headings == pytest.approx([-np.pi / 2])
        env.step(np.array([-0.3, 0.4]))
        play(env, np.zeros((200, 2)))  # Until its velocity has underflowed.
        assert env.state.dog_headings == pytest.approx([np.arctan2(4, -3)])


def test_a_saved_state_brings_its_walls_and_goals():
    with HerdingEnv("clutter", SMALL) as env, HerdingEnv("clutter", SMALL) as other:
        env.reset(seed=0, options={"goals": np.ones((3, 2))})
        other.reset(seed=1)
        assert not np.array_equal(env.state.walls, other.state.walls)
        other.set_state(env.get_state())
        actions = random_actions(env, 3)
        assert_same(play(other, actions), play(env, actions))


def test_a_file_holds_once_what_stays(tmp_path):
    config = load_config("clutter", SMALL | {"dogs.model": "unicycle"})
    run, path = simulate("random", config, 3), tmp_path / "run.npz"
    with HerdingEnv(config=config) as env:
        env.reset(seed=3)
        play(env, run.actions[:, 0])
        assert_same(vars(run.states[-1]), vars(env.state))
    goals = np.broadcast_to(np.arange(6.0).reshape(3, 2), (5, 3, 2))
    with_goals = dataclasses.replace(run, states=dataclasses.replace(run.states, goals=goals))
    for saved, shape in [(run, ()), (with_goals, (3, 2))]:
        saved.save(path)
        with np.load(path) as arrays:
            assert arrays["walls"].shape == run.states.walls.shape[1:]
            assert np.shape(arrays.get("goals")) == shape
        loaded = Trajectory.load(path)
        assert_same(vars(loaded.states), vars(saved.states))
        assert_same(vars(loaded.frames.state), vars(saved.states))


@pytest.mark.parametrize("walls", [np.zeros(5), np.zeros((999, 5)), np.full((1, 5), np.nan)])
def test_damaged_walls_are_refused(walls, tmp_path):
    simulate("idle", load_config("obstacles", SMALL)).save(tmp_path / "run.npz")
    with np.load(tmp_path / "run.npz") as arrays:
        np.savez(tmp_path / "damaged.npz", **{**arrays, "walls": walls})
    with pytest.raises(FormatError, match="walls"):
        Trajectory.load(tmp_path / "damaged.npz")


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_earlier_file_gets_goals_and_headings(version):
    states = Trajectory.load(FIXTURES / version / "trajectory.npz").states
    assert (states.goals == states.target[:, None]).all()
    velocities = as_complex(states.dog_velocities)  # They rest only before they first move.
    to_target = as_complex(states.target[:, None] - states.dog_positions)
    expected = np.angle(np.where(velocities == 0, to_target, velocities))
    assert states.dog_headings == pytest.approx(expected)


def test_a_file_without_walls_gets_its_configs(tmp_path):
    run = simulate("idle", load_config("obstacles", SMALL))
    run.save(tmp_path / "run.npz")
    with np.load(tmp_path / "run.npz") as arrays:
        kept = {name: arrays[name] for name in arrays if name not in ("walls", "dog_headings")}
    np.savez(tmp_path / "earlier.npz", **kept)
    assert_same(vars(Trajectory.load(tmp_path / "earlier.npz").states), vars(run.states))
