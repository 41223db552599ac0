"""The field of view, occlusion and beams, in scenes whose answers are known."""

import numpy as np
import pytest

from envs import assert_same, make, play
from herding_env import ConfigError, load_config, register_observation
from herding_env.sensing.rays import beam_angles, beam_lengths
from herding_env.sensing.sight import seen_by_each

# A fence of radius 0.5 along x = 100, and a disc north of a dog at (150, 0).
WALLS = {"terrain.fences": [[100, -50, 100, 50]], "terrain.obstacles": [[150, 80, 20]]}
LIMITS = {
    "sight": {"sensing.sight": 45},
    "view": {"sensing.field_of_view": 90},
    "walls": {"sensing.occlusion": True},
}


def first_observation(config, scenario=None, **start):
    counts = {"flock.size": len(start["sheep"]), "dogs.count": len(start["dogs"])}
    with make(scenario, counts | config) as env:
        observation = env.reset(seed=0, options=start)[0]
        return observation, env.batch


def seen(config, **start):
    step = first_observation(config, **start)[1].last_step
    return seen_by_each(step)[0, 0, : len(start["sheep"])].tolist()


@pytest.mark.parametrize("observation", ["centre", "summary", "full", "local", "entities", "mine"])
@pytest.mark.parametrize(
    ("limit", "hidden"),
    [
        ("sight", [[104, 0], [300, 9]]),
        ("view", [[160, 0], [140, 11]]),
        ("walls", [[99, 0], [150, 130]]),
    ],
)
def test_moving_a_sheep_that_no_dog_sees_changes_nothing(observation, limit, hidden):
    @register_observation
    def mine(step):
        arrays = *vars(step.state).values(), *vars(step.previous).values(), *step.measures.values()
        return np.hstack([array.reshape(len(array), -1) for array in (*arrays, step.seen_by)])

    config = WALLS | LIMITS[limit] | {"task.observation": observation}
    first, second, shown = (
        first_observation(config, sheep=[[120, 5], place], dogs=[[150, 0]])[0]
        for place in (*hidden, [125, -5])
    )
    assert_same(first, second)
    assert (first != shown).any()


@pytest.mark.parametrize("observation", ["local", "entities"])
@pytest.mark.parametrize("noise", [0, 40])
@pytest.mark.parametrize("limit", LIMITS)
def test_a_dogs_view_holds_nothing_that_only_another_dog_sees(observation, noise, limit):
    config = WALLS | LIMITS[limit] | {"task.observation": observation, "sensing.noise": noise}
    first, second = (
        first_observation(
            config,
            sheep=[[80, 0], *([104 + moved, y] for y in range(-9, 9, 2))],
            dogs=[[58, 0], [140 + moved, 0]] if limit != "view" else [[90, 0], [140 + moved, 0]],
        )[0].reshape(2, -1)
        for moved in (0, 2)
    )
    assert (first == second).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("birds", [[], [[125, 0, 0]]])
def test_a_falcon_is_not_shown_the_birds_that_only_another_sees(birds):
    config, dogs = {"sensing.sight": 50}, [[130, 0, 0], [0, 99, 0]]
    first, second = (
        first_observation(config, "falcon", sheep=[*birds, [0, y, 0]], dogs=dogs)[0].reshape(2, -1)
        for y in (80, 90)
    )
    assert (first == second).all(axis=1).tolist() == [True, False]


def test_the_field_of_view_is_in_degrees_round_the_heading():
    bearings = np.radians([0, 59, -59, 61, -61, 180]) + 1
    sheep = np.column_stack([np.cos(bearings), np.sin(bearings)]) * 30 + [200, 0]
    found = seen({"sensing.field_of_view": 120}, sheep=sheep, dogs=[[200, 0]], dog_headings=[1])
    assert found == [True] * 3 + [False] * 3


def test_a_point_dog_looks_the_way_that_it_last_ran():
    with make(config={"flock.size": 1, "sensing.field_of_view": 90}) as env:
        env.reset(seed=0, options={"sheep": [200, 400], "dogs": [200, 0]})
        steps = play(env, [[0, 0], [0, 1], *[[0, 0]] * 9, [0, -1]])
        spreads = [env.batch.observer.decode(step[0])["dispersion"] for step in steps]
    assert [spread >= 0 for spread in spreads] == [False, *[True] * 10, False]


def test_a_wall_hides_what_is_behind_it_and_not_what_touches_it():
    in_sight = [[100.5, 20], [150, 60], [50, 102], [177, 100]]
    hidden = [[99.5, 20], [150, 100], [50, 101], [175, 100]]
    config = WALLS | LIMITS["walls"]
    assert seen(config, sheep=in_sight + hidden, dogs=[[150, 0]]) == [True] * 4 + [False] * 4


def test_a_dog_that_runs_into_a_fence_sees_away_from_it_and_not_through_it():
    senses = {"task.observation": "entities", "sensing.occlusion": True, "sensing.rays": 2}
    with make(config=WALLS | senses | {"flock.size": 2}) as env:
        env.reset(seed=0, options={"sheep": [[-300, 0], [400, 0]], "dogs": [120, 0]})
        parts = env.batch.observer.decode(play(env, [[-1, 0]] * 3)[-1][0])
    assert parts["beams"][0] == pytest.approx([200, 0], abs=1e-6)
    assert np.sign(parts["sheep"][0, :, 0]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("model", "first", "lengths"),
    [("point", 0, [90, 60, 49.5, 90]), ("unicycle", np.pi / 2, [60, 49.5, 90, 90])],
)
def test_beams_go_anticlockwise_from_the_first_axis_of_the_actions(model, first, lengths):
    senses = {"task.observation": "entities", "sensing.rays": 4, "sensing.ray_range": 90}
    observation, batch = first_observation(
        WALLS | senses | {"dogs.model": model},
        sheep=[[170, 0]],
        dogs=[[150, 0]],
        dog_headings=[np.pi / 2],
    )
    assert batch.observer.decode(observation)["beams"][0] == pytest.approx(lengths)
    assert beam_angles(batch.last_step)[0, 0] == pytest.approx(first + np.arange(4) * np.pi / 2)


def test_a_beam_along_a_fence_meets_its_round_end():
    config = WALLS | {"task.observation": "entities", "sensing.rays": 360}
    batch = first_observation(config, sheep=[[170, 0]], dogs=[[100, -80], [100.3, -80]])[1]
    assert beam_lengths(batch.last_step)[0, :, 90] == pytest.approx([29.5, 29.6])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sensing.field_of_view": 361}, "360"),
        ({"sensing.field_of_view": 0}, "field_of_view"),
        ({"sensing.rays": 4097}, "4096"),
        ({"sensing.rays": 8}, "no effect.*not 'entities'"),
        ({"sensing.listed_sheep": 8}, "no effect.*not 'entities'"),
        ({"sensing.ray_range": 8, "task.observation": "entities"}, "sensing.rays is 0"),
        ({"sensing.occlusion": True}, "no effect.*terrain.layout"),
    ],
)
def test_a_sense_that_cannot_work_is_refused(changes, reason):
    with pytest.raises(ConfigError, match=reason):
        load_config(None, changes)
