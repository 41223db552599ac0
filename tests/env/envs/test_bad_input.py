"""A mistake gets an error that names it, and the env carries on from where it was."""

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from envs import assert_same, make, make_vec, play, random_actions, ring
from herding_env import ConfigError, DivergenceError, InputError, NotReadyError, load_config

NAN = float("nan")

MISTAKES = {
    "NaN action": (lambda env: env.step([NAN, 0]), "finite"),
    "infinite action": (lambda env: env.step([0, -np.inf]), "finite"),
    "long action": (lambda env: env.step([0, 0, 0]), r"shape \(2,\), got \(3,\)"),
    "batched action": (lambda env: env.step([[0, 0]]), r"shape \(2,\), got \(1, 2\)"),
    "ragged action": (lambda env: env.step([0, [0]]), r"shape \(2,\)"),
    "no action": (lambda env: env.step(None), "real numbers"),
    "text action": (lambda env: env.step(["1", "0"]), "real numbers"),
    "complex action": (lambda env: env.step([1j, 0]), "real numbers"),
    "predict's pair": (lambda env: env.step((np.zeros(2), None)), "the action must"),
    "misspelt option": (lambda env: env.reset(options={"dog": [0, 0]}), "did you mean 'dogs'"),
    "too few sheep": (lambda env: env.reset(options={"sheep": ring(3, 9)}), r"\(30, 2\)"),
    "NaN target": (lambda env: env.reset(seed=4, options={"target": [NAN, 0]}), "finite"),
    "distant dog": (lambda env: env.reset(options={"dogs": [1e30, 0]}), "within"),
    "options as a list": (lambda env: env.reset(options=[1]), "must be a dict"),
    "negative seed": (lambda env: env.reset(seed=-1), "seed"),
    "fractional seed": (lambda env: env.reset(seed=1.5), "seed"),
    "misshapen target": (lambda env: env.set_target([1, 2, 3]), "shape"),
    "state for a snapshot": (lambda env: env.set_state(env.state), r"get_state\(\)"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_changes_nothing(name):
    mistake, message = MISTAKES[name]
    with make() as env, make() as untouched:
        actions = random_actions(env, 2)
        for each in (env, untouched):
            each.reset(seed=0)
            play(each, actions)
        with pytest.raises(InputError, match=message):
            mistake(env)
        assert_same(play(env, actions), play(untouched, actions))
        assert_same(env.reset(), untouched.reset())


def test_one_bad_action_holds_back_a_whole_batch():
    batch, untouched = make_vec(3), make_vec(3)
    actions = random_actions(batch, 2)
    batch.reset(seed=0)
    untouched.reset(seed=0)
    for bad in (np.where([[0], [0], [1]], NAN, actions[0]), actions[0, 0], actions[0].T):
        with pytest.raises(InputError):
            batch.step(bad)
    assert_same(play(batch, actions), play(untouched, actions))


@pytest.mark.parametrize("forces", ["compiled", "native"])
def test_calls_out_of_order(forces):
    env = make(config={"engine.forces": forces}, render_mode="rgb_array")
    for call in (lambda: env.step([0, 0]), lambda: env.state, env.render):
        with pytest.raises(ResetNeeded, match=r"call reset\(\) first"):
            call()
    first = env.reset(seed=0), env.step([1, 0]), env.render()
    env.close()
    env.close()
    for call in (lambda: env.step([0, 0]), env.get_state):
        with pytest.raises(NotReadyError, match="closed"):
            call()
    assert_same((env.reset(seed=0), env.step([1, 0]), env.render()), first)


def test_a_closed_batch_runs_again_once_all_of_it_is_reset():
    batch = make_vec(2, config={"engine.threads": 2})
    first = batch.reset(seed=0), batch.step(np.ones((2, 2)))
    batch.close()
    batch.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(NotReadyError, match=r"envs \[1\]"):
        batch.step(np.ones((2, 2)))
    assert_same((batch.reset(seed=0), batch.step(np.ones((2, 2)))), first)
    batch.close()
    with pytest.raises(NotReadyError, match="closed"):
        batch.step(np.ones((2, 2)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "artcle"}, "did you mean 'article'"),
        ({"render_mode": "rgb"}, "unknown render_mode 'rgb'"),
        ({"config": {"flok": {}}}, "did you mean 'flock'"),
        ({"config": {"flock": {"sise": 3}}}, "did you mean 'size'"),
        ({"config": {"horizon": 3}}, "did you mean 'task.horizon'"),
        ({"config": {"flock.model": "cohesoin"}}, "did you mean 'cohesion'"),
        ({"config": {"task.observation": "center"}}, "did you mean 'centre'"),
        ({"config": {"flock.size": 0}}, "flock.size"),
        ({"config": {"flock.size": 2.5}}, "flock.size"),
        ({"config": {"flock.size": True}}, "flock.size"),
        ({"config": {"dogs.friction": NAN}}, "dogs.friction"),
        ({"config": {"dogs.repulsion_range": 0}}, "dogs.repulsion_range"),
        ({"config": {"task.horizon": -1}}, "task.horizon"),
        ({"config": {"engine.control_period": 0.25}}, "not a whole multiple of timestep 0.1"),
        ({"config": {"engine.control_period": 0.01}}, "not a whole multiple"),
        (
            {"config": {"engine.timestep": 0.5}},
            "too large for dogs.friction 5; use at most 0.2",
        ),
        ({"config": {"flock.friction": 11}}, "too large for flock.friction"),
        ({"config": {"flock.size": 3000, "flock.rest_distance": 10}}, "too large for a flock of"),
        ({"config": {"flock.size": 300, "start.radius": 45}}, "300 sheep do not fit .* to 56"),
        ({"config": {"flock.size": 2, "start.radius": 2}}, "2 sheep do not fit"),
        ({"config": {"start.dogs": [[0, 0], [1, 1]]}}, "2 positions for 1 dogs"),
        ({"config": {"start.flock_distance": [9, 1]}}, "from low to high"),
        ({"config": {"randomise.dogs": {"frction": [4, 6]}}}, "did you mean 'friction'"),
        ({"config": {"randomise.dogs": {"friction": [4, 20]}}}, "too large for dogs.friction 20"),
        ({"config": {"randomise.flock": {"size": [4, 20]}}}, "real-valued"),
        ({"scenario": "pen", "config": {"engine.forces": "native"}}, "terrain has no native"),
        ({"config": {"lammps_commands": ["print hello"]}}, "unknown setting 'lammps_commands'"),
        ({"config": {"engine.lammps_commands": ["print hello"]}}, "unknown setting"),
        ({"config": 3}, "must be a dict, a YAML path or a Config"),
        ({"config": "no-such-file.yaml"}, "no-such-file.yaml"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_a_bad_setting_is_refused_by_name(arguments, message):
    with pytest.raises(ConfigError, match=message):
        make(**arguments)


def test_a_dict_a_file_and_a_typed_config_give_the_same_env(tmp_path):
    path = tmp_path / "small.yaml"
    path.write_text("flock:\n  size: 7\n")
    settings = {"flock": {"size": 7}}
    expected = load_config("slow-dog", settings)
    assert (expected.flock.size, expected.dogs.max_acceleration) == (7, 25)
    for config in (settings, {"flock.size": 7}, path, str(path), load_config(None, settings)):
        assert make("slow-dog", config).config == expected


@pytest.mark.parametrize("count", [0, -1, 1.5, 10**9])
def test_an_impossible_number_of_envs(count):
    with pytest.raises(ConfigError, match="number of envs"):
        make_vec(count)


def test_a_flock_that_diverges_is_named_and_the_others_carry_on():
    # Without friction nothing brakes a dog, so one thrown hard enough leaves all bounds.
    config = {"dogs.friction": 0, "flock.size": 2, "engine.control_period": 600}
    batch, calm = make_vec(3, config=config), make_vec(3, config=config)
    batch.reset(seed=0, options={"dog_velocities": [[[0, 0]], [[1e7, 1e7]], [[0, 0]]]})
    calm.reset(seed=0)
    calm.step(np.zeros((3, 2)))
    with pytest.raises(DivergenceError, match=r"envs \[1\]"):
        batch.step(np.zeros((3, 2)))
    with pytest.raises(NotReadyError, match=r"envs \[1\]"):
        batch.step(np.zeros((3, 2)))
    batch.reset(options={"reset_mask": np.array([False, True, False])})
    assert_same(vars(batch.state[::2]), vars(calm.state[::2]))
    assert_same(batch.step(np.zeros((3, 2)))[0][::2], calm.step(np.zeros((3, 2)))[0][::2])
