"""Sight, noise and delay, and the scales that a scenario sets."""

import numpy as np
import pytest

from envs import assert_same, make, make_vec, play, random_actions, ring
from herding_env import InputError, Task, load_config, register_observation, register_task

NEAR = ring(10, 8, (140, 0))


def observe(config, far, dogs=((100, 0),)):
    with make(config={"dogs.count": len(dogs), **config}) as env:
        observation, info = env.reset(seed=0, options={"sheep": [*NEAR, *far], "dogs": dogs})
        return env.batch.observer.decode(observation), info


@pytest.mark.parametrize("observation", ["summary", "full", "everything"])
def test_sheep_out_of_sight_give_nothing_away(observation):
    @register_observation
    def everything(step):
        own = [step.state.sheep_positions, step.previous.sheep_positions, step.seen]
        return np.hstack(
            [values.reshape(len(values), -1) for values in [*own, step.measures["centre"]]]
        )

    config = {"sensing.sight": 50, "task.observation": observation}
    (first, info), (second, other) = (observe(config, ring(20, r, (0, 300))) for r in (30, 90))
    assert_same(first, second)
    assert info["dispersion"] != other["dispersion"]


def test_the_flock_is_measured_by_the_sheep_that_any_dog_sees():
    far = ring(20, 8, (0, 300))
    seen, _ = observe({"sensing.sight": 50}, far)
    assert [*seen["centre"], seen["dispersion"]] == pytest.approx([140, 0, 64], abs=1e-4)
    two_dogs = [(100, 0), (0, 270)]
    assert_same(observe({"sensing.sight": 50}, far, two_dogs), observe({}, far, two_dogs))


def test_with_no_sheep_in_sight_the_dispersion_is_negative_and_the_rest_is_zero():
    seen, _ = observe({"sensing.sight": 5, "start.target": [3, 4]}, ring(20, 8, (0, 300)))
    assert seen.pop("dogs") == pytest.approx(np.array([[97, -4]]))
    assert seen.pop("dispersion") == -1000
    assert np.hstack([values.ravel() for values in seen.values()]) == pytest.approx(0, abs=1e-9)


def test_sight_goes_the_short_way_round_a_torus():
    config = {"flock.model": "boids", "terrain.torus": 300, "sensing.sight": 40}
    seen, _ = observe(config, ring(20, 8), dogs=[(-140, 0)])
    assert [*seen["centre"], seen["dispersion"]] == pytest.approx([140, 0, 64], abs=1e-4)


def test_noise_has_its_size_is_new_at_each_step_and_leaves_the_world_alone():
    envs = make_vec(50, config={"sensing.noise": 3, "task.observation": "full"})
    plain = make_vec(50, config={"task.observation": "full"})
    decode, errors = envs.batch.observer.decode, []
    envs.reset(seed=0)
    plain.reset(seed=0)
    for actions in random_actions(envs, 2):
        (seen, rewards, *_), (true, expected, *_) = envs.step(actions), plain.step(actions)
        assert_same([rewards, envs.batch.true_observation("full")], [expected, true])
        assert_same(envs.batch.observe(), seen)
        assert decode(seen)["dogs"] == pytest.approx(decode(true)["dogs"], abs=1e-4)
        errors.append((decode(seen)["sheep"] - decode(true)["sheep"]).ravel())
    # 6,000 draws know their deviation to 1 %, and 3,000 pairs their correlation to 0.02.
    assert (np.mean(errors), np.std(errors)) == pytest.approx((0, 3), abs=0.12)
    assert abs(np.corrcoef(errors)[0, 1]) < 0.08


def test_a_delayed_dog_does_later_what_a_prompt_one_does():
    with make(config={"sensing.delay": 2}) as late, make() as prompt:
        actions = 2 * random_actions(late, 5)
        for _ in range(2):  # A reset forgets the actions that were still waiting.
            late.reset(seed=0)
            prompt.reset(seed=0)
            with pytest.raises(InputError):
                late.step([np.nan, 0])
            assert_same(play(late, actions), play(prompt, [[0, 0], [0, 0], *actions[:3]]))


def test_a_world_a_tenth_the_size_has_the_same_observations_and_rewards():
    """Grazing boids' forces are linear in lengths, so the whole run scales."""
    changes = {"flock.model": "boids", "task.observation": "full", "terrain.field": None}
    large = load_config("obstacles", changes)
    lengths = {
        "flock": ["sight", "separation", "max_steering"],
        "dogs": ["max_acceleration", "repulsion_strength", "repulsion_range"],
        "start": ["flock_distance", "dog_distance", "spacing"],
        "terrain": ["obstacles", "clearance"],
        "scale": ["length", "dog_speed", "sheep_speed"],
        "task": ["target_radius"],
    }
    lengths["flock"].append("separation_distance")
    tenths = {
        f"{section}.{key}": (np.array(getattr(getattr(large, section), key)) / 10).tolist()
        for section, keys in lengths.items()
        for key in keys
    }
    with make(config=large) as env, make(config=large.replace(tenths)) as small:
        assert small.config.pen_radius == pytest.approx(6)
        env.reset(seed=0)
        small.reset(seed=0)
        for action in random_actions(env, 4):
            (seen, reward, *_), (expected, paid, *_) = small.step(action), env.step(action)
            assert [*seen, reward] == pytest.approx([*expected, paid], abs=1e-5)


@pytest.mark.parametrize("observation", ["centre", "summary", "full", "local"])
def test_no_sheep_in_sight_differs_from_a_flock_at_rest_on_the_target(observation):
    config = {"flock.size": 1, "sensing.sight": 50, "task.observation": observation}
    with make(config=config) as env:
        on_target, hidden = (
            env.reset(seed=0, options={"sheep": sheep, "dogs": [30, 0]})[0]
            for sheep in ([0, 0], [500, 0])
        )
        assert abs(on_target - hidden).max() >= 1
        assert hidden in env.observation_space


def test_no_bird_in_sight_differs_from_one_at_rest_on_the_target():
    with make("falcon", {"flock.size": 1, "sensing.sight": 50}) as env:
        rest = {"dogs": [130, 0, 0], "sheep_velocities": [0, 0, 0]}
        on_target, hidden = (
            env.reset(seed=0, options={"sheep": bird, **rest})[0]
            for bird in ([120, 0, 0], [900, 0, 0])
        )
    assert abs(on_target - hidden).max() >= 1


def test_a_hidden_bird_is_never_the_intruder():
    birds = [[110, 0, 0], [132, 0, 0], [900, 0, 0]]  # The centre of those in sight is the nearest.
    with make("falcon", {"flock.size": 3, "sensing.sight": 50}) as env:
        observation, _ = env.reset(seed=0, options={"sheep": birds, "dogs": [120, 30, 0]})
        assert env.batch.observer.decode(observation)["gap"] == pytest.approx([10 - 80])


@pytest.fixture
def every_measure():
    @register_task
    class Watch(Task):
        kind: str = "watch"

        def measure(self, step):
            return {"north": step.state.sheep_positions[..., 1].max(axis=1)}

        def accumulate(self, step):
            return {"north_sum": step.measures["north"]}

        def at_goal(self, step):
            return step.measures["north"] < 400

    @register_observation
    def measures(step):
        names = ["north", "north_sum", "is_penned"]
        return np.column_stack([step.measures[name] for name in names + sorted(step.measures)])

    return {"task.kind": "watch", "task.observation": "measures", "flock.size": 2}


def test_an_observation_reads_the_measures_of_what_the_dogs_perceive(every_measure):
    # The sheep do not feel each other, so the hidden one leaves no trace in the other.
    config = every_measure | {"flock.model": "boids", "sensing.sight": 50}
    runs = []
    for north in (300, 500):
        with make(config=config) as env:
            first, info = env.reset(
                seed=0, options={"sheep": [[0, 7], [0, north]], "dogs": [40, 7]}
            )
            assert (info["north"], info["is_penned"]) == (north, north < 400)
            runs.append([first, *(outcome[0] for outcome in play(env, [[0, 0]] * 2))])
    assert_same(*runs)
    assert runs[0][-1][:3] == pytest.approx([7, 14, 1])


def test_dogs_that_see_no_sheep_never_perceive_the_goal(every_measure):
    with make(config=every_measure | {"sensing.sight": 1}) as env:
        observation, info = env.reset(seed=0, options={"sheep": [[0, 7], [0, 9]], "dogs": [99, 0]})
    assert (observation[2], info["is_penned"]) == (0, True)


def test_perceived_totals_go_on_from_a_saved_state(every_measure):
    with make(config=every_measure | {"sensing.noise": 5}) as env:
        env.reset(seed=0)
        play(env, [[0, 0]] * 2)
        saved = env.get_state()
        expected = play(env, [[0, 0]] * 2)
        env.set_state(saved)
        assert_same(play(env, [[0, 0]] * 2), expected)
