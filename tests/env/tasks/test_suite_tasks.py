"""The tasks `shed`, `defend` and `trial`, judged by independent geometry."""

import numpy as np
import pytest
import shapely

from envs import make, ring
from herding_agents import simulate
from herding_env import load_config


@pytest.mark.parametrize(("moved", "is_done"), [(None, True), (0, False), (3, False)])
def test_shed_needs_every_sheep_in_its_own_goal(moved, is_done):
    goals = np.array([[300.0, 0], [0, 0], [0, 0], [0, 0]])
    sheep = goals + ring(4, 30)
    if moved is not None:
        sheep[moved] = [300, 0] - goals[moved]
    with make("suite-shed", {"flock.size": 4}) as env:
        _, info = env.reset(seed=0, options={"sheep": sheep, "goals": goals})
    assert info["is_penned"] == is_done
    assert info["marked_home"] == (moved != 0)
    assert info["others_home"] == pytest.approx(2 / 3 if moved == 3 else 1)


@pytest.mark.parametrize(("difficulty", "marked"), [(0, 1), (1, 8)])
def test_shed_marks_from_one_sheep_to_a_third(difficulty, marked):
    with make("suite-shed", {"task.difficulty": difficulty}) as env:
        env.reset(seed=0)
        assert env.unwrapped.state.goals.any(axis=1).sum() == marked


def test_defend_ends_in_failure_at_the_first_sheep_in_the_zone():
    run = simulate("idle", "suite-defend")
    nearest = np.linalg.norm(run.states.sheep_positions, axis=2).min(axis=1)
    assert nearest[-1] < 80 <= nearest[:-1].min()
    assert not run.info["is_success"].any()


def test_a_lure_draws_a_lone_boid_at_its_terminal_speed():
    flock = {"model": "boids", "size": 1, "noise": 0, "lure": 0.6, "friction": 0.5}
    with make(config={"flock": flock}) as env:
        env.reset(seed=0, options={"sheep": [[300, 400]], "dogs": [[-900, 0]]})
        for _ in range(40):
            env.step([0, 0])
        velocity = env.unwrapped.state.sheep_velocities[0]
    assert velocity == pytest.approx(0.6 / 0.5 * np.array([-0.6, -0.8]), rel=1e-3)


@pytest.mark.slow
def test_a_won_trial_took_every_sheep_through_the_gates_in_order_and_into_the_pen():
    run = simulate("witness", load_config("suite-trial", {"task.difficulty": 0.2}))
    walls, paths = run.states.walls[0], run.states.sheep_positions.swapaxes(0, 1)
    gates = shapely.linestrings(walls[:6, :2].reshape(3, 2, 2))
    pen = shapely.MultiPoint(walls[-3:, :4].reshape(-1, 2)).convex_hull
    assert run.info["is_success"][-1]
    for path in paths:
        moves = shapely.linestrings(np.stack([path[:-1], path[1:]], axis=1))
        crossings = [np.flatnonzero(shapely.intersects(moves, gate))[0] for gate in gates]
        assert crossings == sorted(crossings)
        assert pen.contains(shapely.Point(path[-1]))


def test_sheep_that_start_in_the_pen_have_not_won_a_trial():
    with make("suite-trial") as env:
        env.reset(seed=0, options={"sheep": ring(5, 8)})
        *_, info = env.step([0, 0])
    assert (info["is_penned"], info["gates_passed"]) == (False, 0)


def test_mixed_runs_each_of_its_three_models():
    def after_a_step(model, seed):
        with make(
            config={"flock": {"model": model, "size": 5, "noise": 0, "friction": 0.5}}
        ) as env:
            start = {"sheep": ring(5, 9), "dogs": [[40, 0]], "sheep_velocities": ring(5, 1)}
            env.reset(seed=seed, options=start)
            env.step([0, 0])
            return env.unwrapped.state.sheep_velocities

    models = {name: after_a_step(name, 0) for name in ("cohesion", "boids", "cucker-smale")}
    found = [
        [name for name, own in models.items() if np.allclose(own, mixed)]
        for mixed in (after_a_step("mixed", seed) for seed in range(10))
    ]
    assert {name for [name] in found} == set(models)
