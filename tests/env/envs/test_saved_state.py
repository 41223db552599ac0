"""`get_state`, `set_state`, copies and pickles, beyond what every scenario is tested for."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from envs import assert_same, make, make_vec, play, random_actions
from herding_agents.vec_env import HerdingVecEnv
from herding_env import InputError, NotReadyError

VARIANTS = {
    "native": {"engine.forces": "native", "dogs.count": 2},
    "threads": {"engine.threads": 2},
    "noise and ranges": {"flock.noise": 0.3, "randomise.flock": {"friction": [0.3, 0.6]}},
}


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_batch_continues_exactly_through_its_resets(variant):
    config = {"task.horizon": 4, **VARIANTS[variant]}
    batch, fresh = make_vec(3, config=config), make_vec(3, config=config)
    actions = random_actions(batch, 8)
    batch.reset(seed=0)
    play(batch, actions[:2])
    batch.reset(options={"reset_mask": np.array([False, True, False])})
    saved, twins = batch.get_state(), [copy.deepcopy(batch), through_pickle(batch)]
    expected = play(batch, actions)
    batch.set_state(saved)
    fresh.set_state(through_pickle(saved))
    for twin in [batch, fresh, *twins]:
        assert_same(play(twin, actions), expected)
        twin.close()


def test_a_stable_baselines_batch_can_be_copied():
    envs = HerdingVecEnv(2, config={"task.horizon": 2})
    envs.reset()
    twin, actions = copy.deepcopy(envs), np.ones((2, 2))
    assert_same(*([each.step(actions)[:3] for _ in range(5)] for each in (twin, envs)))


def test_a_state_can_be_returned_to_many_times():
    with make("waypoints") as env:
        actions = random_actions(env, 3)
        env.reset(seed=0)
        env.set_target([50, 50])
        saved, futures = env.get_state(), []
        for _ in range(3):
            futures.append((play(env, actions), env.reset()))
            env.set_state(saved)
        assert_same(futures[1:], futures[:-1])


def test_a_copy_outlives_its_original_and_keeps_its_commands_and_frames():
    wind = ["fix wind sheep addforce 0.1 0 0"]
    env = make(lammps_commands=wind, render_mode="rgb_array")
    actions = random_actions(env, 3)
    env.reset(seed=0)
    frame = env.render()
    twins = copy.deepcopy(env), through_pickle(env)
    expected = play(env, actions)
    env.close()
    for twin in twins:
        assert_same(twin.render(), frame)
        assert_same(play(twin, actions), expected)


@pytest.mark.slow
def test_a_pickle_continues_in_another_process_whatever_its_memory_held(monkeypatch):
    monkeypatch.setenv("MALLOC_PERTURB_", "256")  # With glibc, unset doubles are then NaN.
    code = (
        "import pickle, sys; env = pickle.load(sys.stdin.buffer); "
        "pickle.dump([env.step([1, 0]), env.reset()], sys.stdout.buffer)"
    )
    with make() as env:
        env.reset(seed=0)
        env.step([0, 1])
        output = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(env))
        assert_same(pickle.loads(output), [env.step([1, 0]), env.reset()])


def test_a_copy_of_a_new_or_closed_env_is_new_or_closed():
    env = make()
    twin = copy.deepcopy(env)
    with pytest.raises(NotReadyError, match="reset"):
        twin.step([0, 0])
    assert_same(twin.reset(seed=0), env.reset(seed=0))
    env.close()
    with pytest.raises(NotReadyError, match="closed"):
        through_pickle(env).step([0, 0])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: make(config={"flock.size": 29}), "other 'flock' settings"),
        (lambda: make("slow-dog"), "other 'dogs' settings"),
        (lambda: make("pen"), "other 'terrain' settings"),
        (lambda: make_vec(2), "another number"),
    ],
)
def test_a_state_of_another_world_is_refused(other, message):
    source = other()
    source.reset(seed=0)
    with make() as env:
        env.reset(seed=1)
        twin = copy.deepcopy(env)
        with pytest.raises(InputError, match=message):
            env.set_state(source.get_state())
        assert_same(env.step([1, 0]), twin.step([1, 0]))
