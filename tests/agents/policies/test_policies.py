import contextlib
import math
import shutil

import gymnasium
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

from herding_agents import Policy, PolicyError, load_policy, run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.tuning import tune
from herding_agents.policies.networks.actor import SHIPPED, Actor
from herding_env import load_config

SHEEP = np.random.default_rng(0).uniform(-25, 25, (30, 2))
SHEEP -= SHEEP.mean(axis=0)


@pytest.fixture(scope="module")
def env():
    with gymnasium.make("herding_env:Herding-v0") as env:
        yield env


def act(policy, env, sheep, dog):
    observation, _ = env.reset(options={"sheep": sheep, "dogs": [dog]})
    return policy.predict(observation)[0]


def stand_still(observation):
    return [0.0, 0.0]


class Leftwards(Policy):
    def act(self, observations):
        return np.tile([-1.0, 0.0], (len(observations), 1))


def test_push_and_turn_follows_its_equation(env):
    policy = load_policy("heuristic:gain=0.7", env, standoff=50, fade=12)
    for centre, dog in np.random.default_rng(1).uniform(-60, 60, (10, 2, 2)):
        spoke = dog - centre
        r, distance = math.hypot(*spoke), math.hypot(*centre)
        turn = distance / (distance + 12) * (1 - spoke @ centre / (r * distance))
        force = 0.7 * ((1 / 50 - 1 / r) * -spoke + turn * np.array([-spoke[1], spoke[0]]))
        expected = force / max(120, math.hypot(*force))
        assert act(policy, env, SHEEP + centre, dog) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["heuristic", "tuned", "collect-and-drive", "pathfinder", "ddpg"])
def test_actions_are_finite_with_dog_centre_and_target_on_one_spot(name, env):
    action = load_policy(name, env).predict(np.zeros(env.observation_space.shape))[0]
    assert action in env.action_space


@pytest.mark.parametrize("name", ["heuristic", "collect-and-drive"])
def test_several_dogs_keep_to_an_arc_behind_the_flock(name):
    run = simulate(name, load_config("three-dogs", {"flock.size": 30, "task.horizon": 80}))
    dogs, centre = run.states.dog_positions @ [1, 1j], run.measures["centre"][:, None]
    assert np.abs(np.angle((dogs - centre) / centre) - [-0.6, 0, 0.6]).max() < 0.3


def test_collect_and_drive_goes_behind_the_flock_or_the_stray(env):
    policy, sheep = load_policy("collect-and-drive", env), SHEEP + np.array([200, 0])
    assert act(policy, env, sheep, [276, 0]) == pytest.approx([0, 0], abs=1e-4)
    sheep[0] = [200, 90]
    stray = sheep[0] - sheep.mean(axis=0)
    behind_stray = sheep[0] + 60 * stray / math.hypot(*stray)
    assert act(policy, env, sheep, behind_stray) == pytest.approx([0, 0], abs=1e-4)


def test_the_learned_dog_has_no_favourite_direction_or_hand(env):
    policy, sheep, dog = load_policy("ddpg", env), SHEEP + np.array([90, 40]), np.array([170, 95])
    turn = Rotation.from_euler("z", 2.0).as_matrix()[:2, :2]
    action = act(policy, env, sheep, dog)
    for change in (turn, turn @ np.diag([1, -1])):
        assert act(policy, env, sheep @ change.T, change @ dog) == pytest.approx(
            change @ action, abs=1e-3
        )


@pytest.mark.slow
def test_the_shipped_ddpg_beats_the_heuristic():
    heuristic, ddpg = run_benchmark(["heuristic", "ddpg"], load_config(), 16).methods
    assert ddpg.scores["success"].all()
    assert (ddpg.scores["delivery_time"] < heuristic.scores["delivery_time"] / 2).all()


@pytest.mark.parametrize(("name", "x"), [("stand_still", 0), ("Leftwards", -1)])
def test_a_users_policy_joins_by_name(name, x, env):
    assert act(load_policy(f"{__name__}:{name}", env), env, SHEEP, [90, 0]).tolist() == [x, 0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("heuristc", "heuristic"),
        ("heuristic:gian=3", "gain"),
        ("heuristic:gain=-1", "gain: should be greater"),
        ("ddpg:gain=1", "takes no settings"),
        ("no_such_module:policy", "no_such_module"),
    ],
)
def test_a_wrong_name_or_setting_is_explained(name, message, env):
    with pytest.raises(ValueError, match=message):
        load_policy(name, env)


@pytest.mark.slow
def test_a_run_that_a_built_in_name_hides_is_pointed_out(env, tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_run.path, "ddpg")
    with pytest.warns(UserWarning, match=r"write \./ddpg"):
        shipped = load_policy("ddpg", env)
    assert shipped.recipe != load_policy("./ddpg", env).recipe


@pytest.mark.slow
def test_tuning_improves_on_the_published_settings():
    (first, published), *others = tune("heuristic", load_config(), episodes=2, trials=12)
    assert first == {"gain": 2.5, "standoff": 45, "fade": 8}
    assert min(scores["cost"] for _, scores in others) < 0.9 * published["cost"]
    with pytest.raises(PolicyError, match="no positive real settings"):
        tune("idle", load_config())


@pytest.mark.slow
def test_the_tune_command_prints_a_name_that_loads(env, capsys):
    assert main(["tune", "--trials", "4", "--episodes", "1", "--task.horizon", "50"]) == 0
    name = capsys.readouterr().out.split()[-1]
    assert load_policy(name, env).settings != load_policy("heuristic", env).settings


def test_a_networks_actions_do_not_depend_on_the_number_of_cores():
    actor = Actor.load(SHIPPED / "ddpg.npz")
    inputs = (
        np.random.default_rng(0)
        .normal(size=(534, len(actor.network.layers[0][0])))
        .astype(np.float32)
    )
    with threadpool_limits(1, "blas"):
        expected = actor.network(inputs)
    with threadpool_limits(2, "blas"):
        assert np.array_equal(actor.network(inputs), expected)


def test_the_help_offers_no_choice_of_features(capsys):
    with contextlib.suppress(SystemExit):
        main(["benchmark", "--help"])
    said = capsys.readouterr().out
    assert "Policies: " in said
    assert "featuress" not in said
