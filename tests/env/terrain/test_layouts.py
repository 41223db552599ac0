"""Walls that are drawn for each episode. Shapely and SciPy give the expected values."""

import itertools
import re
import shlex
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import connected_components

from envs import assert_same, make, make_vec, play, random_actions, ring
from herding_agents.cli import main
from herding_agents.evaluation.results import load_results
from herding_env import ConfigError, InputError, PluginError, load_config, register_layout
from herding_env.config.schema.terrain import LAYOUTS, Terrain
from herding_env.kernels.jit import compiled
from herding_env.mdp.sampler import StartSampler
from herding_env.terrain.routes import fill_costs, route, route_map, wall_gaps
from herding_env.terrain.search import find_routes, new_searches

fill_table_costs, route_by_table = compiled(fill_costs), compiled(route)
SHIPPED = pytest.mark.parametrize("scenario", ["clutter", "maze"])
BOX = [(-60, -60, 60, -60, 1), (60, -60, 60, 60, 1), (60, 60, -60, 60, 1), (-60, 60, -60, -60, 1)]


def starts(scenario, settings=None, count=20):
    sampler = StartSampler(load_config(scenario, settings))
    return [sampler.draw(np.random.default_rng(seed), {}) for seed in range(count)]


def spines(walls):
    """Each wall's segment, or its point if it is a disc."""
    ends = walls[:, :4].reshape(-1, 2, 2)
    is_disc = (ends[:, 0] == ends[:, 1]).all(axis=1)
    return np.where(is_disc, shapely.points(ends[:, 0]), shapely.linestrings(ends))


def gaps(shapes, walls):
    """(shapes, walls)"""
    walls = walls[walls[:, 4] > 0]
    return shapely.distance(np.asarray(shapes)[:, None], spines(walls)) - walls[:, 4]


def use(rows, **options):
    def mine(config, random):
        return rows(random) if callable(rows) else rows

    register_layout(**options)(mine)
    return {"terrain.layout": "mine"}


@SHIPPED
def test_the_seed_alone_fixes_the_walls(scenario):
    with make(scenario) as env:
        env.reset(seed=1)
        first = env.state
        env.reset()
        assert not np.array_equal(env.state.walls, first.walls)
        env.reset(seed=1, options={"sheep": ring(30, 20), "dogs": first.dog_positions})
        assert_same(env.state.walls, first.walls)


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("clutter", {}),
        ("clutter", {"terrain.pieces": 30, "terrain.gap": 45}),
        ("maze", {"terrain.cells": 2}),
        ("maze", {"terrain.cells": 6, "start.target": [5000, -70]}),
        ("pen", {"terrain.layout": "clutter", "terrain.pieces": 6}),
    ],
)
def test_every_episode_has_a_whole_flock_and_a_way(scenario, settings):
    clearance = load_config(scenario, settings).terrain.clearance
    for start in starts(scenario, settings, 8):
        walls, sheep = start.walls, start.positions[:30]
        assert gaps(shapely.points(start.positions), walls).min() >= 0
        assert gaps([shapely.MultiPoint(sheep).convex_hull], walls).min() >= 0
        blocked = shapely.union_all(shapely.buffer(spines(walls), walls[:, 4] + 0.99 * clearance))
        grounds = shapely.get_parts(shapely.box(-9e3, -9e3, 9e3, 9e3) - blocked)
        (ground,) = grounds[shapely.contains_xy(grounds, *start.target)]
        assert shapely.contains_xy(ground, *sheep.mean(axis=0))


@pytest.mark.parametrize(
    "settings", [{"pieces": 1}, {"pieces": 120}, {"pieces": 13, "field": [-430, -430, 430, 430]}]
)
def test_clutter_has_all_its_pieces_a_gap_apart(settings):
    fixed = 4 * ("field" in settings)
    for start in starts("clutter", {"terrain": settings}, 5):
        drawn = start.walls[fixed:]
        assert len(drawn) == settings["pieces"]
        between = gaps(spines(drawn), start.walls) - drawn[:, 4:]
        np.fill_diagonal(between[:, fixed:], np.inf)
        assert between.min() >= 100 - 1e-9
        assert not fixed or np.abs(drawn[:, :4]).max() < 430


@pytest.mark.parametrize("cells", [2, 3, 6])
def test_a_maze_is_closed_and_has_one_way_between_any_two_cells(cells):
    mazes = starts("maze", {"terrain.cells": cells, "terrain.gap": 199}, 10)
    for start in mazes:
        corner = np.round(start.positions[:30].mean(axis=0) / 200)
        assert (np.abs(corner) == cells - 1).all()
        places = np.array(list(itertools.product(range(-1, cells + 1), repeat=2)))
        pairs = np.argwhere(np.triu(np.abs(places[:, None] - places).sum(axis=2) == 1))
        doors = shapely.linestrings(200 * np.sign(corner) * places[pairs])
        joined = np.zeros((len(places), len(places)), bool)
        joined[tuple(pairs[gaps(doors, start.walls).min(axis=1) > 99].T)] = True
        is_inside = ((places >= 0) & (places < cells)).all(axis=1)
        assert not (joined | joined.T)[is_inside][:, ~is_inside].any()
        tree = joined[is_inside][:, is_inside]
        assert (tree.sum(), connected_components(tree)[0]) == (cells**2 - 1, 1)
    assert len({start.walls.tobytes() for start in mazes}) > 5


@pytest.mark.slow
@SHIPPED
def test_no_animal_crosses_a_generated_wall(scenario):
    """A step is one timestep, so that each move is a straight line."""
    wild = {"dogs.max_acceleration": 3000, "dogs.repulsion_strength": 3000, "flock.size": 8}
    touches = 0
    with closing(make_vec(40, scenario, wild | {"engine.control_period": 0.1})) as envs:
        envs.reset(seed=0)
        states = [envs.unwrapped.state]
        for action in np.repeat(random_actions(envs, 12), 10, axis=0):
            envs.step(action)
            states.append(envs.unwrapped.state)
    paths = np.array([np.hstack([state.sheep_positions, state.dog_positions]) for state in states])
    for env, walls in enumerate(states[0].walls):
        room = gaps(shapely.linestrings(paths[:, env].swapaxes(0, 1)), walls)
        assert room.min() > -1e-6
        touches += (room < 0.01).sum()
    assert touches > 15


def search(places, target, walls):
    found, count = np.zeros(len(places), complex), len(places)
    each = np.tile([target.real, target.imag], (count, 1)), np.tile(walls, (count, 1, 1))
    searches = new_searches(count, len(walls))
    find_routes(*searches, 30.0, places, found, *each, np.arange(count))
    return found


@pytest.mark.slow
@SHIPPED
def test_a_searched_route_is_that_of_the_full_table_whatever_was_asked_before(scenario):
    random, detours = np.random.default_rng(0), 0
    for start in starts(scenario, count=6):
        rows, is_disc = start.walls, start.walls[:, 4] > 1
        fixed = Terrain(obstacles=rows[is_disc][:, 2:].tolist(), fences=rows[~is_disc, :4].tolist())
        table, corners = route_map(fixed), rows[:, :4].reshape(-1, 2)
        points = random.uniform(corners.min(axis=0), corners.max(axis=0), (12, 2))
        places = points[wall_gaps(points, rows) > 0] @ [1, 1j]
        found = search(places, 0j, rows)
        assert_same(found[::-1], search(places[::-1].copy(), 0j, rows))
        costs = np.empty(len(table.nodes))
        fill_table_costs(0j, table, costs)
        expected = [route_by_table(place, 0j, table, costs)[0] for place in places]
        assert np.abs(found) == pytest.approx(np.abs(expected), rel=0.005)
        detours += (found != -places).sum()
    assert detours > 20


def test_each_env_has_the_route_round_its_own_disc():
    config = use(lambda random: [(150, 0, 150, 0, random.uniform(10, 60))], pieces=3)
    with closing(make_vec(3, config=config | {"terrain.obstacles": [[-900, 0, 5]]})) as envs:
        for seed in (0, 10):
            observations, _ = envs.reset(seed=seed, options={"sheep": ring(30, 20, (300, 0))})
            walls = envs.unwrapped.state.walls
            assert (walls[:, 0] == [-900, 0, -900, 0, 5]).all()
            assert not walls[:, 2:].any()
            radii = walls[:, 1, 4] + 30
            shortest = 2 * np.sqrt(150**2 - radii**2) + 2 * radii * np.arcsin(radii / 150)
            ratios = 100 * np.hypot(*observations[:, 11:13].T) / shortest
            assert ((ratios >= 1) & (ratios < 1.02)).all()
            nearness = np.exp(-(150 - walls[:, 1, 4]) / 50)
            assert observations[:, 13] == pytest.approx(-nearness)


@SHIPPED
def test_a_saved_state_brings_back_its_walls_and_its_route(scenario):
    with make(scenario) as env:
        env.reset(seed=2)
        saved, actions = env.unwrapped.get_state(), random_actions(env, 5)
        expected = play(env, actions)
        env.reset(seed=3)
        env.unwrapped.set_state(saved)
        assert_same(play(env, actions), expected)


def test_an_animal_or_a_target_in_an_episodes_wall_is_refused():
    with make("clutter") as env:
        env.reset(seed=0)
        disc = env.state.walls[0, :2]
        for key, place in [("dogs", disc), ("target", disc), ("goals", np.tile(disc, (30, 1)))]:
            with pytest.raises(InputError, match="inside an obstacle"):
                env.reset(seed=0, options={key: place})
        with pytest.raises(InputError, match="inside an obstacle"):
            env.set_target(disc)


def test_walls_that_leave_no_way_are_drawn_again():
    config = use(lambda random: BOX[: random.integers(3, 5)])
    assert {len(start.walls) for start in starts(None, config)} == {3}


def test_no_dog_is_drawn_into_a_closed_box():
    config = use(np.add(BOX, [300, 110, 300, 110, 0])) | {"start.flock_centre": [300, 0]}
    for start in starts(None, config, 40):
        assert np.abs(start.positions[-1] - [300, 110]).max() > 60


def test_scattered_sheep_start_among_clutter():
    for start in starts("gather", {"terrain.layout": "clutter", "flock.size": 200}, 3):
        assert gaps(shapely.points(start.positions), start.walls).min() >= 0


@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        (BOX, {}, ConfigError, "'mine' left no start with a way .* cannot be reached"),
        ([(0, 0, 0, 0, 9)], {}, ConfigError, "target .* inside an obstacle"),
        ([(99, 0, 9)], {}, PluginError, r"'mine' must give the shape \(1, 5\), got \(1, 3\)"),
        ([BOX[0], (1, 2)], {}, PluginError, "'mine' must give an array"),
        ([(99, 0, np.nan, 0, 1)], {}, PluginError, "'mine' gave NaN"),
        ([(99, 0, 99, 0, -1)], {}, PluginError, "radii of at least"),
        ([(1e9, 0, 99, 0, 1)], {}, PluginError, "within ±1e"),
        (None, {}, PluginError, "must give rows of x1, y1, x2, y2, radius, got None"),
        (BOX[:3], {"pieces": 2}, PluginError, "3 walls, over its limit of 2"),
        (BOX[:3], {"pieces": 1001}, ConfigError, "limit of 1,000"),
        (BOX[:3], {"places_flock": True}, PluginError, "as a pair"),
        ((BOX[:3], (np.nan, 0)), {"places_flock": True}, PluginError, "centre .* NaN"),
        (BOX[:3], {"reads": ["gaps"]}, PluginError, "did you mean 'gap'"),
    ],
)
def test_a_bad_layout_is_refused_when_the_env_is_made(rows, options, error, message):
    with pytest.raises(error, match=message):
        make(config=use(rows, **options))


def test_a_layout_may_draw_nothing():
    with make(config=use([])) as env:
        assert np.isfinite(env.reset(seed=0)[0]).all()
        assert np.isfinite(env.step([1, 0])[0]).all()


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("random", {"terrain.layout": "mace"}, "did you mean 'maze'"),
        ("random", {"terrain.pieces": 5}, "there is no terrain.layout"),
        ("maze", {"terrain.pieces": 5}, "terrain.pieces has no effect"),
        ("maze", {"start.flock_distance": 5}, "places the flock"),
        ("maze", {"terrain.cells": 31}, "30"),
        ("maze", {"terrain.gap": 50}, "left no start with a way"),
        ("clutter", {"terrain.pieces": 1001}, "1000"),
        ("clutter", {"terrain.torus": 900}, "a torus cannot have"),
        ("obstacles", {"terrain.layout": "clutter", "terrain.pieces": 40}, "do not fit 100 apart"),
        ("starlings", {"terrain.layout": "maze"}, "planar"),
    ],
)
def test_impossible_settings_are_refused(scenario, settings, message):
    with pytest.raises(ConfigError, match=message):
        make(scenario, settings)


@pytest.mark.slow
def test_the_guides_layout_is_trained_and_benchmarked(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs/terrain.md").read_text("utf-8")
    code, commands = re.search(r"```python\n(# gate.*?)```\n\n```sh\n(.*?)```", page, re.S).groups()
    assert len(code.splitlines()) < 25
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("gate.py").write_text(code)
    train, benchmark = (f"{line} --task.horizon 20" for line in commands.splitlines())
    brief = "--steps 300 --training.envs 4 --training.warm_up 100 --training.evaluation_episodes 2"
    try:
        assert main(shlex.split(f"{train} {brief}")[1:]) == 0
        assert main(shlex.split(f"{benchmark} --episodes 2 --out out")[1:]) == 0
    finally:
        sys.modules.pop("gate", None)
    rows, summary = load_results("out")
    assert [row["policy"] for row in rows] == ["pathfinder"] * 2 + ["runs/gate"] * 2
    assert LAYOUTS.records["gate"]["digest"] in str(summary)
    del LAYOUTS["gate"]
    capsys.readouterr()
    assert main(["train", "--resume", "runs/gate", "--steps", "400"]) == 2
    assert f"--import {tmp_path / 'gate.py'}" in capsys.readouterr().err
