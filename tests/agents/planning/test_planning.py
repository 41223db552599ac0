"""Plans, `mpc` and the steering of the evader, all scored in LAMMPS."""

import contextlib
import csv
import functools
import runpy
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from early_task import run_config
from herding_agents import PolicyError, load_policy, run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.metrics import score, score_trajectory
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.seeds import validation_seeds
from herding_agents.planning.objectives import circling_time
from herding_agents.planning.plan import Plan
from herding_agents.planning.search import find_plan
from herding_agents.planning.settings import PlanSettings
from herding_agents.planning.switching_rule import burst_train
from herding_env import FormatError, Trajectory, load_config, register_task
from herding_env.envs.batch import Batch
from herding_env.flocks import register_model

pytestmark = pytest.mark.slow

SHORT = {"task.horizon": 120, "task.hold_time": 20}
QUICK = {"guesses": 2, "iterations": 10, "warm_starts": ()}
QUICK_FLAGS = [
    "--plan.guesses",
    "1",
    "--plan.iterations",
    "5",
    "--task.horizon",
    "90",
    "--task.hold_time",
    "10",
]


def delivery(policy, config, seed=0):
    return score_trajectory(simulate(policy, config, seed))["delivery_time"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    assert main(["plan", "--seed", "4", "--out", str(folder), *QUICK_FLAGS]) == 0
    return folder


def test_the_plan_from_article_pens_the_flock_by_55_and_sooner_than_any_policy():
    config, shares = load_config("article", {"task.horizon": 260}), []
    plan = find_plan(config, progress=shares.append)
    scores = score_trajectory(simulate(plan.policy, config))
    assert scores["success"]
    assert scores["delivery_time"] == plan.value <= 55
    assert plan.value < min(delivery("ddpg", config), delivery("mpc", config))
    assert np.hypot(*plan.actions.T).max() <= 1
    assert sum(shares) == pytest.approx(1)


def test_three_dogs_deliver_by_60_on_the_random_batch_method():
    config = load_config("three-dogs", SHORT)
    plan = find_plan(config, 0, PlanSettings(**QUICK, group_size=16))
    assert delivery(plan.policy, config) == plan.value <= 60


def test_the_weighted_sum_is_as_defined_and_its_weights_trade_off():
    config, efforts, distances = load_config("article", {"task.horizon": 30}), [], []
    for price in (1e-6, 1e-3):
        weights = {"distance_weight": 2, "dispersion_weight": 0.03, "effort_weight": price}
        settings = PlanSettings(**QUICK, objective="weighted", duration=25, **weights)
        plan = find_plan(config, 0, settings)
        sheep = simulate(plan.policy, config).states.sheep_positions[25]
        distances.append(np.linalg.norm(sheep.mean(axis=0)))
        efforts.append(np.square(120 * plan.actions[:25]).sum())
        expected = 2 * distances[-1] + 0.03 * sheep.var(axis=0).sum() + price * efforts[-1]
        assert plan.value == pytest.approx(expected)
    assert efforts[1] < efforts[0] / 2
    assert distances[0] < distances[1] < 200


@pytest.mark.parametrize(
    "changes",
    [
        {"flock.size": 1, "flock.friction": 0},
        {"dogs.friction": 0, "dogs.count": 2},
        {"dogs.repulsion_strength": 0},
        {"start.flock_distance": 0},
        {"task.horizon": 1},
        {"engine.control_period": 5},
        {"flock.noise": 0.5, "randomise.dogs": {"max_acceleration": [60, 90]}},
    ],
    ids=str,
)
def test_odd_envs_get_a_plan_that_replays_to_its_value(changes):
    config = load_config("random", {"task.horizon": 50, "start.flock_distance": 60}, changes)
    plan = find_plan(config, 1, PlanSettings(guesses=1, iterations=3))
    assert delivery(plan.policy, config, 1) == plan.value <= delivery("mpc", config, 1)


def test_a_search_repeats_exactly(saved, tmp_path):
    assert main(["plan", "--seed", "4", "--out", str(tmp_path), *QUICK_FLAGS]) == 0
    first, second = (Plan.load(folder / "plan.npz") for folder in (saved, tmp_path))
    assert np.array_equal(first.actions, second.actions)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", [".", "plan.npz"])
def test_a_saved_plan_replays_to_the_last_bit_in_a_plain_env(saved, name):
    recorded = Trajectory.load(saved / "trajectory.npz")
    with gymnasium.make("herding_env:Herding-v0", config=recorded.config) as env:
        policy = load_policy(saved / name, env)
        for _ in range(2):
            observation, truncated = env.reset(seed=4)[0], False
            while not truncated:
                observation, _, _, truncated, info = env.step(policy.predict(observation)[0])
            assert info["is_success"]
            final = env.unwrapped.state.sheep_positions
            assert np.array_equal(final, recorded.states.sheep_positions[-1])
    assert (saved / "replay.html").stat().st_size > 10_000


def test_a_plan_warns_of_another_start_and_idles_once_it_runs_out(saved):
    with pytest.warns(UserWarning, match="'random' with seed 4"):
        trajectory = simulate(saved, load_config("random", {"task.horizon": 95}), seed=5)
    assert trajectory.actions[:90].any()
    assert not trajectory.actions[90:].any()


@pytest.mark.parametrize("key", ["dogs.count", "engine.control_period"])
def test_a_plan_refuses_an_env_in_which_its_actions_mean_something_else(saved, key):
    with pytest.raises(PolicyError, match=f"a plan for {key} 1"):
        load_policy(saved, Batch(load_config("random", {key: 2}), 1))


def test_a_plan_is_known_under_any_name_and_damage_is_reported(saved, tmp_path):
    batch, content = Batch(load_config(), 1), (saved / "plan.npz").read_bytes()
    (tmp_path / "mine").write_bytes(content)
    assert load_policy(tmp_path / "mine", batch).plan.seed == 4
    (tmp_path / "plan.npz").write_bytes(content[:-100])
    with pytest.raises(FormatError, match="damaged, or not a herding plan"):
        load_policy(tmp_path, batch)


def test_ratios_are_taken_start_by_start(saved, tmp_path, capsys):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    earlier = list(tmp_path.glob("[!.]*"))
    flags = ["--episodes", "2", "--compare", "ddpg", "--out", str(tmp_path), *QUICK_FLAGS]
    assert main(["plan", *flags]) == 0
    rows = list(csv.DictReader((tmp_path / "values.csv").read_text().splitlines()))
    plan = Plan.load(tmp_path / "plan-1.npz")
    benchmark = run_benchmark(["ddpg"], plan.config, 2).methods[0].scores["delivery_time"][0]
    assert [float(row["ddpg"]) for row in rows] == benchmark.tolist()
    assert float(rows[1]["plan"]) == delivery(plan.policy, plan.config, plan.seed)
    ratios = benchmark / [float(row["plan"]) for row in rows]
    line = next(line for line in capsys.readouterr().out.splitlines() if "ddpg" in line)
    assert line.split()[2:] == [f"{x:.2f}" for x in (ratios.mean(), ratios.min(), ratios.max())]
    assert [path.exists() for path in earlier] == [False] * 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--flock.model boids", "flock model 'boids'"),
        ("--scenario obstacles", "terrain.obstacles"),
        ("--scenario pen", "terrain.pen"),
        ("--scenario waypoints", "task.waypoints"),
        ("--dogs.count 0", "needs a dog"),
        ("--plan.objective weighted --plan.duration 901", "at most 900"),
        ("--plan.effort_weight 1", "needs plan.objective weighted"),
        ("--plan.bursts 2", "only to 'driver-evader'"),
        ("--plan.group_size 1", "plan.group_size"),
        ("--plan.warm_starts ddgp", "did you mean 'ddpg'"),
        ("--compare mcp", "did you mean 'mpc'"),
        ("--episodes 2 --seed 1", "no --seed"),
        ("--scenario driver-evader --plan.guesses 3", "plan.guesses does not apply"),
        ("--scenario driver-evader --task.horizon 20", "raise task.horizon"),
    ],
)
def test_what_cannot_be_planned_is_refused_by_name(flags, cause, tmp_path, capsys):
    assert main(["plan", "--out", str(tmp_path), *flags.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("[!.]*"))


@pytest.mark.parametrize(
    ("name", "scenario", "cause"),
    [
        ("mpc", "obstacles", "terrain.obstacles"),
        ("mpc", "driver-evader", "flock model 'driver-evader'"),
        ("mpc:horizon=3", "random", "longer than its horizon"),
        ("switching", "random", "not 'cohesion'"),
    ],
)
def test_planning_policies_refuse_what_they_do_not_cover(name, scenario, cause):
    with pytest.raises(PolicyError, match=cause):
        load_policy(name, Batch(load_config(scenario), 1))


@pytest.mark.parametrize("noise", [0, 0.5])
def test_mpc_succeeds_and_beats_the_tuned_heuristic_on_every_start(noise):
    config = load_config(
        "random", {"task.horizon": 160, "task.hold_time": 60, "flock.noise": noise}
    )
    mpc, tuned = (score(roll_out(name, config, validation_seeds(4))) for name in ("mpc", "tuned"))
    assert mpc["success"].all()
    assert (mpc["delivery_time"] < tuned["delivery_time"]).all()


def test_mpc_presses_a_noisy_flock_together_while_it_holds_it():
    changes = {"task.horizon": 150, "flock.noise": 1, "start.flock_distance": 0}
    config = load_config("random", changes)
    held, alone = (roll_out(name, config, validation_seeds(2)) for name in ("mpc", "idle"))
    assert (alone.farthest - held.farthest)[:, 50:].mean() > 2  # Both meet the same noise.


@pytest.mark.parametrize("cause", ["the task 'run'", "sensing.delay"])
def test_the_planners_refuse_another_task_and_a_delay_by_name(cause):
    config = load_config(None, run_config() if "task" in cause else {"sensing.delay": 1})
    for attempt in (find_plan, functools.partial(simulate, "mpc")):
        with pytest.raises(PolicyError, match=f"does not cover {cause}"):
            attempt(config)


@pytest.mark.parametrize("section", ["task", "flock"])
def test_a_subclass_that_changes_nothing_keeps_its_planner(section):
    config = load_config("random", {"task.horizon": 30, "start.flock_distance": 40})

    class Herd(type(config.task)):
        kind: str = "herd"

    class Ewes(type(config.flock)):
        model: str = "ewes"

    register_task(Herd), register_model(Ewes)
    renamed = {"task.kind": "herd"} if section == "task" else {"flock.model": "ewes"}
    copy = load_config("random", {"task.horizon": 30, "start.flock_distance": 40}, renamed)
    settings = PlanSettings(guesses=1, iterations=2)
    plan, found = (find_plan(each, 0, settings) for each in (config, copy))
    assert np.array_equal(found.actions, plan.actions)
    assert np.array_equal(simulate("mpc", copy).actions, simulate("mpc", config).actions)
    if section == "task":
        assert delivery(plan.policy, copy) == plan.value < 30


def test_mpc_is_marked_as_seeing_every_sheep():
    summary = run_benchmark(["mpc", "tuned"], load_config("random", {"task.horizon": 2}), 1).summary
    for mark in ("sees_every_sheep", "reads_true_state"):
        assert [method[mark] for method in summary["methods"]] == [True, False]


def test_mpc_keeps_flocks_and_episodes_apart():
    config = load_config("random", {"task.horizon": 10})
    together = roll_out("mpc", config, [1, 2]).actions
    with gymnasium.make("herding_env:Herding-v0", config=config) as env:
        policy = load_policy("mpc", env)
        for seed, expected in zip([1, 2], together, strict=True):
            observation = env.reset(seed=seed)[0]
            for action in expected:
                assert np.array_equal(policy.predict(observation)[0], action.astype(np.float32))
                observation = env.step(action)[0]


def test_the_random_batch_comparison_runs_and_loses_little(capsys):
    script = Path(__file__).parents[3] / "scripts" / "random_batch.py"
    runpy.run_path(str(script))["compare"](sheep=100, episodes=1, groups=(16,))
    whole, grouped = (
        line.split() for line in capsys.readouterr().out.splitlines() if "of 1" in line
    )
    assert whole[1] == grouped[1] == "1"
    assert float(grouped[4]) < 1.15 * float(whole[4])


def test_the_switching_rule_brings_the_evader_from_anywhere_and_holds_it():
    start = {"dogs": None, "sheep": None, "flock_distance": [3, 20], "dog_distance": [2, 8]}
    config = load_config("driver-evader", {"start": {**start, "radius": 0.1}})
    rollout = roll_out("switching", config, validation_seeds(12))
    assert score(rollout)["success"].all()
    assert set(rollout.actions[..., 0].flat) == {-1, 0, 1}


def test_a_train_shares_its_circling_among_its_bursts():
    assert burst_train(np.array([0, 1, 5, 2, 2]), 9).tolist() == [0, -1, -1, -1, 0, 0, -1, -1, 0]
    assert burst_train(np.array([1, 2, 4, 9, 1]), 6).tolist() == [0, 0, 1, 0, 1, 0]


def test_the_single_burst_is_the_shortest_that_an_exhaustive_search_finds():
    start = {"dogs": [[-1.5, 0]], "sheep": [[0, 0]], "target": [3, 4]}
    config = load_config("driver-evader", {"start": start, "task.horizon": 10})
    plan = find_plan(config, 0, PlanSettings(bursts=1, iterations=15))
    replay = simulate(plan.policy, config)
    assert set(plan.actions[:, 0, 0]) <= {-1, 0, 1}
    assert circling_time(replay) == plan.value < circling_time(simulate("switching", config))

    steps, shorter = np.arange(100), round(plan.value / 0.1) - 1
    bursts = [(steps >= on) & (steps < on + n) for on in steps for n in range(1, shorter + 1)]
    with contextlib.closing(
        gymnasium.make_vec("herding_env:Herding-v0", len(bursts), config=config)
    ) as envs:
        envs.reset(seed=0)
        for kappas in np.transpose(bursts):
            info = envs.step(np.column_stack([kappas, 0 * kappas]).astype(float))[-1]
            assert info["distance"].min() > 1
