"""The observation `entities`, against a plain computation from the state."""

import contextlib

import numpy as np
import pytest
import shapely

from envs import assert_same, make, make_vec, random_actions
from herding_env import ConfigError, load_config
from herding_env.envs.parallel import HerdingParallelEnv
from herding_env.envs.team import HerdingTeamEnv
from herding_env.observations import Observer

ENTITIES = {"task.observation": "entities"}
SENSES = ENTITIES | {
    "sensing": {"sight": 170, "field_of_view": 200, "occlusion": True, "rays": 5},
    "dogs.count": 3,
}
ROBOTS = SENSES | {"dogs.model": "unicycle"}


def expected_view(state, dog, config):
    sensing, torus, own = config.sensing, config.terrain.torus, state.dog_positions[dog]
    facing = np.exp(1j * state.dog_headings)
    ahead = facing[dog] if config.dogs.is_robot else 1
    axes = np.eye(config.dimensions)
    axes[:2, :2] = [[ahead.real, -ahead.imag], [ahead.imag, ahead.real]]

    def short(gaps):
        return gaps - torus * np.round(gaps / torus) if torus else gaps

    def sees(place):
        gap, line = short(place - own), shapely.LineString([own, place])
        bearing = np.angle(complex(*gap[:2]) / facing[dog], deg=True)
        is_blocked = sensing.occlusion and any(
            line.distance(shapely.LineString([wall[:2], wall[2:4]])) < wall[4] - 1e-7
            for wall in state.walls
        )
        is_near = np.linalg.norm(gap) <= (sensing.sight or np.inf)
        return is_near and abs(bearing) <= sensing.field_of_view / 2 and not is_blocked

    def listed(places, candidates, rows, **columns):
        chosen = [index for index in candidates if sees(places[index])]
        chosen.sort(key=lambda index: np.linalg.norm(short(places[index] - own)))
        rows = len(candidates) if rows is None else rows
        for name, values in columns.items():
            view[name] = np.zeros((rows, *values.shape[1:]))
            view[name][: len(chosen)] = values[chosen[:rows]]

    headings = np.column_stack([(facing / ahead).real, (facing / ahead).imag])
    sheep, dogs = state.sheep_positions, state.dog_positions
    view = {
        "target": short(state.target - own) @ axes,
        "velocity": state.dog_velocities[dog] @ axes,
        "heading": headings[dog],
        "is_robot": config.dogs.is_robot,
        "goal_radius": config.task.target_radius,
        "keep_out": config.task.kind == "protect",
    }
    listed(
        dogs,
        [other for other in range(len(dogs)) if other != dog],
        sensing.listed_dogs,
        dogs=short(dogs - own) @ axes,
        dog_velocities=state.dog_velocities @ axes,
        dog_headings=headings,
        dogs_mask=np.ones(len(dogs)),
    )
    listed(
        sheep,
        range(len(sheep)),
        sensing.listed_sheep,
        sheep=short(sheep - own) @ axes,
        sheep_velocities=state.sheep_velocities @ axes,
        goals=short(state.goals - sheep) @ axes,
        sheep_mask=np.ones(len(sheep)),
    )
    return view


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "config"),
    [
        ("random", ENTITIES),
        ("random", ENTITIES | {"flock.size": 450}),
        ("clutter", SENSES),
        ("maze", ROBOTS),
        ("obstacles", ROBOTS | {"sensing.listed_sheep": 4, "sensing.listed_dogs": 1}),
        ("three-dogs", ENTITIES | {"sensing.listed_sheep": 99, "sensing.listed_dogs": 5}),
        ("three-dogs", ENTITIES | {"sensing.listed_dogs": 0}),
        ("netlogo-hawk", ENTITIES | {"dogs.count": 2, "sensing.field_of_view": 90}),
        ("falcon", ENTITIES | {"flock.size": 20, "dogs.count": 2, "sensing.field_of_view": 300}),
    ],
)
def test_each_dog_lists_what_it_sees_nearest_first_in_the_axes_of_its_actions(scenario, config):
    with make(scenario, config) as wrapped:
        env, shown = wrapped.unwrapped, 0
        for seed in range(3):
            env.reset(seed=seed)
            action = random_actions(env, 1, seed)[0] / 2
            observation = env.step(action)[0]
            assert observation in env.observation_space
            parts = env.batch.observer.decode(observation)
            assert parts["action"].ravel() == pytest.approx(action)
            for dog in range(env.config.dogs.count):
                expected = expected_view(env.state, dog, env.config)
                assert {*expected, "action", "beams"} == parts.keys()
                for name, values in expected.items():
                    np.testing.assert_allclose(parts[name][dog], values, 1e-6, 1e-6, err_msg=name)
            shown += parts["sheep_mask"].sum()
        assert shown


def test_each_sheep_comes_with_its_own_goal():
    start = {"sheep": [[0, 90], [0, 60]], "dogs": [0, 50], "goals": [[5, 5], [-70, 0]]}
    with make(config=ENTITIES | {"flock.size": 2}) as env:
        parts = env.batch.observer.decode(env.reset(seed=0, options=start)[0])
    assert parts["goals"][0] == pytest.approx(np.array([[-70, -60], [5, -85]]))


def test_a_robot_sees_the_same_when_the_whole_world_is_turned():
    def view(turn):
        def turned(*points):
            return (np.array(points) * np.exp(1j * turn)).view(float).reshape(-1, 2)

        config = ROBOTS | {"flock.size": 3, "terrain.fences": [turned(90 + 9j, 80 + 40j).ravel()]}
        start = {
            "sheep": turned(100, 70 + 30j, 60 - 5j),
            "dogs": turned(120 + 20j, 130 - 30j, 20j),
            "dog_headings": np.array([3, 2, -0.5]) + turn,
        }
        with make(config=config) as env:
            env.reset(seed=0, options=start)
            return env.step([0.1, 0.2] * 3)[0]

    assert view(2.0) == pytest.approx(view(0.0), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "config"), [("clutter", SENSES), ("maze", ROBOTS)])
def test_an_env_of_a_batch_senses_to_the_bit_what_it_does_alone(scenario, config):
    config = config | {"sensing.noise": 1, "sensing.delay": 1, "task.horizon": 4}
    with contextlib.closing(make_vec(3, scenario, config)) as envs, make(scenario, config) as env:
        actions = random_actions(envs, 9)
        together = [envs.reset(seed=7)[0], *(envs.step(action)[0] for action in actions)]
        for index in range(3):
            alone = [env.reset(seed=7 + index)[0]]
            for count, action in enumerate(actions[:, index]):
                alone.append((env.reset() if count == 4 else env.step(action))[0])
            assert_same(np.array(together)[:, index], alone)
            assert_same(vars(envs.state[index]), vars(env.unwrapped.state))


@pytest.mark.slow
def test_a_saved_state_brings_back_what_each_dog_saw():
    with make("clutter", ROBOTS) as env, make("clutter", ROBOTS) as other:
        first, second = random_actions(env, 2)
        env.reset(seed=0)
        seen = env.step(first)[0]
        other.reset(seed=1)
        other.set_state(env.get_state())
        assert_same(other.batch.observe()[0], seen)
        assert_same(other.step(second)[0], env.step(second)[0])


@pytest.mark.slow
def test_the_team_and_pettingzoo_envs_give_each_dog_its_own_view():
    with (
        make("clutter", ROBOTS) as env,
        contextlib.closing(HerdingTeamEnv(2, "clutter", ROBOTS)) as teams,
        contextlib.closing(HerdingParallelEnv("clutter", ROBOTS)) as agents,
    ):
        for each in (env, teams, agents):
            each.reset(seed=0)
        actions = random_actions(teams, 1)[0]
        views = env.step(actions[:3].ravel())[0].reshape(3, -1)
        assert_same(teams.step(actions)[0][:3], views)
        by_agent = agents.step(dict(zip(agents.agents, actions, strict=False)))[0]
        assert_same(list(by_agent.values()), views)
        assert views[0] in agents.observation_space("dog_0")
        assert views[0] in teams.single_observation_space


def test_with_lists_of_a_given_length_one_space_serves_any_flock_and_team():
    lists = ENTITIES | {"sensing.listed_sheep": 40, "sensing.listed_dogs": 3}
    small, large = (
        Observer(load_config(None, lists | counts)).space(of_one_dog=True)
        for counts in ({"flock.size": 5}, ROBOTS | {"flock.size": 90, "sensing": {}})
    )
    assert small == large


def test_an_observation_past_the_limit_is_refused_with_the_way_out():
    config = load_config("gather", ENTITIES | {"flock.size": 5000, "dogs.count": 100})
    with pytest.raises(ConfigError, match=r"limit of 2,000,000.*sensing\.listed_sheep"):
        Observer(config)
    assert Observer(config.replace({"sensing.listed_sheep": 9})).size < 100_000


def test_the_manual_has_its_parts(request):
    layout = Observer(load_config("three-dogs", ENTITIES | {"sensing.rays": 16})).layout
    assert layout.describe() in (request.config.rootpath / "docs/environment.md").read_text("utf-8")
