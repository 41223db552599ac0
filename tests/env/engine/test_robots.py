"""Robot dogs in real LAMMPS, against closed forms."""

import numpy as np
import pytest

from herding_env import (
    ConfigError,
    HerdingEnv,
    HerdingVectorEnv,
    PluginError,
    Robot,
    Unicycle,
    load_config,
    register_dog,
)
from herding_env.arrays import as_complex
from support.envs import assert_same, play, random_actions

UNICYCLE = {"dogs.model": "unicycle", "flock.size": 3}


def robot_env(scenario=None, **settings):
    return HerdingEnv(scenario, UNICYCLE | settings)


@pytest.mark.parametrize("scenario", ["random", "gather"])  # With inertia, and without.
@pytest.mark.parametrize("action", [(0.5, 0.25), (-0.3, -1), (3, 3), (0, 0.5), (0.2, 0)])
def test_a_unicycle_follows_its_arc_and_ignores_its_neighbour(scenario, action):
    speed, rate = np.clip(action, -1, 1) * [4, 2]
    with robot_env(scenario, **{"dogs.count": 2, "dogs.max_speed": 4}) as env:
        env.reset(seed=0, options={"dogs": [[1, 2], [1, 3]], "dog_headings": [0.4, 0]})
        for _ in range(4):
            env.step(np.array([*action, 0, 0]))
        state = env.state
    first, last = np.exp(0.4j), np.exp(1j * (0.4 + rate * state.time))
    way = speed * ((last - first) / (1j * rate) if rate else first * state.time)
    assert as_complex(state.dog_positions) == pytest.approx([1 + 2j + way, 1 + 3j], abs=1e-12)
    assert as_complex(state.dog_velocities) == pytest.approx([speed * last, 0], abs=1e-12)
    assert state.dog_headings == pytest.approx([np.angle(last), 0], abs=1e-12)


def test_a_unicycle_slides_along_a_fence():
    with robot_env(**{"terrain.fences": [[500, -200, 500, 200]]}) as env:
        env.reset(seed=0, options={"dogs": [[490, 0]], "dog_headings": [np.pi / 6]})
        for _ in range(3):
            env.step(np.array([1, 0]))
        assert env.state.dog_positions[0] == pytest.approx([499.5, 30])
        assert env.state.dog_velocities[0] == pytest.approx([0, 10], abs=1e-9)


def test_each_env_has_its_own_drawn_limits_and_runs_as_alone():
    ranges = {"max_speed": [5, 25], "max_turn_rate": [0.5, 3]}
    config = load_config(None, UNICYCLE | {"randomise.dogs": ranges, "sensing.delay": 1})
    batch = HerdingVectorEnv(3, config=config)
    actions = random_actions(batch, 4)
    batch.reset(seed=5)
    for action in actions:
        batch.step(action)
    drawn = [batch.batch.drawn_parameters(env)["dogs.max_speed"] for env in range(3)]
    speeds = np.abs(as_complex(batch.state.dog_velocities[:, 0]))
    assert speeds == pytest.approx(np.abs(actions[-2, :, 0].astype(float)) * drawn)
    with HerdingEnv(config=config) as env:
        env.reset(seed=7)
        play(env, actions[:, 2])
        assert_same(vars(env.state), vars(batch.state[2]))
    batch.close()


def test_a_saved_state_holds_the_heading():
    with robot_env() as env, robot_env() as other:
        env.reset(seed=0)
        actions = random_actions(env, 6)
        play(env, actions[:3])
        other.set_state(env.get_state())
        assert_same(play(other, actions[3:]), play(env, actions[3:]))


def test_a_robot_knows_its_heading_through_limited_senses():
    with robot_env(**{"sensing.sight": 100}) as limited, robot_env() as plain:
        for env in (limited, plain):
            env.reset(seed=0)
        seen = [
            env.batch.observer.decode(env.step(np.array([-0.5, 0.5]))[0])["dog_headings"]
            for env in (limited, plain)
        ]
        assert_same(*seen)


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        (None, {"dogs.max_speed": 3}, "dogs.model is 'point'"),
        (None, {"dogs.model": "bicycle"}, "unknown dog model 'bicycle'"),
        (None, UNICYCLE | {"dogs.friction": 1}, "no force moves"),
        (None, UNICYCLE | {"dogs.max_turn_rate": 11}, "too large for dogs.max_turn_rate"),
        (None, UNICYCLE | {"engine.forces": "native"}, "no native forces"),
        ("falcon", {"dogs.model": "unicycle"}, "planar"),
        ("driver-evader", {"dogs.model": "unicycle"}, "moves its own dog"),
    ],
)
def test_what_cannot_run_is_refused(scenario, settings, message):
    with pytest.raises(ConfigError, match=message):
        load_config(scenario, settings)


def test_a_model_is_chosen_in_any_case_or_by_its_class_and_is_stored():
    config = load_config("slow-dog", {"dogs.model": "Unicycle"})
    assert config == load_config("slow-dog", {"dogs": Unicycle()})
    assert type(config).parse(config.model_dump()) == config
    assert type(config.dogs) is Unicycle


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda actions: actions[..., 0], "shape"),
        (lambda actions: (actions[..., 0], 1.0), "shape"),
        (lambda actions: (actions[..., 0], np.nan * actions[..., 1]), "NaN"),
        (lambda actions: (actions[..., 0], 40 * actions[..., 1]), "half a turn"),
    ],
)
def test_a_faulty_model_is_refused_when_the_env_is_made(result, message):
    @register_dog
    class Faulty(Robot):
        model: str = "faulty"

        def motion(self, actions, state):
            return result(actions)

    with pytest.raises(PluginError, match=f"'faulty'.*{message}"):
        HerdingEnv(config={"dogs.model": "faulty"})


def test_only_a_named_robot_with_a_motion_registers():
    class Nameless(Robot):
        motion = Unicycle.motion

    class Still(Robot):
        model: str = "still"

    for model in (Nameless, Still, len):
        with pytest.raises(TypeError, match="subclass of Robot"):
            register_dog(model)
