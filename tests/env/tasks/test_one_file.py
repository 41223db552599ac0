"""A shipped task has nothing that a subclass, or a copy of its file, lacks."""

import inspect
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from envs import assert_same, make, play, random_actions
from herding_agents import run_benchmark, simulate
from herding_agents.cli import main
from herding_agents.evaluation.metrics import objective_of
from herding_agents.evaluation.results import load_results
from herding_agents.tables import read_csv
from herding_env import (
    ConfigError,
    Disc,
    Gather,
    Task,
    load_config,
    register_metric,
    register_task,
)

SCENARIOS = ["random", "pen", "waypoints", "strombom", "gather", "starlings", "falcon"]


def short(scenario, **changes):
    config = load_config(scenario, {"flock.size": 5})
    return config.replace({"task.horizon": 3 * config.engine.control_period, **changes})


def shown(config):
    """All that a run of this config's task shows."""
    with make(config=config) as env:
        steps = env.reset(seed=0), play(env, random_actions(env, 3))
        scenery = [(type(item), *item) for item in config.task.scenery(env.batch.last_step)]
    return steps, scenery, sorted(config.unused_keys()), objective_of(config).name


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_subclass_that_changes_nothing_behaves_as_its_parent(scenario):
    parent = short(scenario)

    @register_task
    class Child(type(parent.task)):
        kind: str = "child"

    child = short(scenario, **{"task.kind": "child"})
    assert_same(shown(child), shown(parent))
    baseline = parent.task.baseline_in(parent)
    assert child.task.baseline_in(child) == baseline
    benchmarks = [run_benchmark([baseline or "idle"], config, 2) for config in (child, parent)]
    scores = [benchmark.methods[0].scores for benchmark in benchmarks]
    assert_same(*scores)


def test_each_task_has_its_baseline_and_objective():
    configs = map(load_config, ["random", "strombom", "gather", "starlings", "falcon"])
    assert [(one.task.baseline_in(one), objective_of(one).name) for one in configs] == [
        ("heuristic", "delivery_cost"),
        ("strombom", "return"),
        ("farthest-first", "return"),
        (None, "return"),
        ("guard", "return"),
    ]


def test_a_task_has_only_the_keys_and_the_scenery_that_it_uses():
    @register_task
    class Plain(Task):
        kind: str = "plain"
        rewards = {"effort": 1.0}  # noqa: RUF012
        objective = "east"

        def measure(self, step):
            return {"east": step.measures["centre"][:, 0]}

        def at_goal(self, step):
            return step.measures["east"] > 0

    config = load_config(None, {"task.kind": "plain"})
    assert (dict(config.reward), config.reward.near) == ({"effort": 1}, 0)
    assert (objective_of(config).better, shown(config)[1]) == ("higher", [])
    assert not {"pen_radius", "waypoints", "target_speed"} & dict(config.task).keys()


class Leave(Task):
    kind: str = "leave"
    hold_time: float = 0.0
    rewards = {"straggler": 1.0}  # noqa: RUF012

    def at_goal(self, step):
        return step.measures["distance"] > 1000


def test_a_users_task_keeps_the_pen_and_the_waypoints_of_a_stored_config():
    register_task(Leave)
    stored = load_config(None, {"task.kind": "leave"}).model_dump() | {"version": 2}
    del stored["stored"]
    stored["task"] |= {"pen_radius": 12.0, "waypoints": [[0, 90]], "target_speed": 3.0}
    opened = load_config(None, stored)
    dumped, pickled = opened.model_dump(), pickle.loads(pickle.dumps(opened))
    for config in (type(opened).parse(stored), load_config(None, dumped), pickled):
        assert config == opened
    with make(config=opened.replace({"flock.size": 5})) as env:
        env.reset(seed=0)
        _, reward, _, _, info = env.step([0, 0])
        assert env.state.target == pytest.approx([0, 3])
    assert reward == pytest.approx(-(info["farthest"] - 12 * 5 / 6) / 50)
    assert (isinstance(opened.task, Leave), opened.task.hold_time) == (True, 0)
    assert len(load_config("waypoints", {"task.kind": "leave"}).task.waypoints) == 3


@pytest.mark.parametrize("scenario", ["strombom", "gather", "starlings", "falcon"])
def test_a_shipped_task_without_a_pen_refuses_its_radius(scenario):
    with pytest.raises(ConfigError, match=r"task\.pen_radius has no effect"):
        load_config(scenario, {"task.pen_radius": 50})


@pytest.mark.parametrize("scenario", ["strombom", "gather", "falcon"])
def test_a_config_of_format_2_opens_without_the_keys_that_every_task_had(scenario):
    config = load_config(scenario, {"reward.effort": 0.5})
    stored = config.model_dump() | {"version": 2}
    del stored["stored"], stored["terrain"]["fence_radius"]
    stored["task"] |= {"pen_radius": None, "waypoints": [], "target_speed": 0.5}
    terms = ["distance", "progress", "near", "penned", "straggler", "effort", "dog_away"]
    stored["reward"] = dict.fromkeys(terms, 0.0) | stored["reward"]
    for opened in (load_config(None, stored), type(config).parse(stored)):
        assert (dict(opened.task), dict(opened.reward)) == (dict(config.task), dict(config.reward))


def test_scenery_follows_the_target_through_a_recorded_episode():
    frames = simulate("idle", short("waypoints")).frames
    route, target, pen = frames.config.task.scenery(frames)
    assert route.points[-1].tolist() == [[0, 0], [150, 0], [150, 150], [0, 150]]
    assert isinstance(target, Disc)
    assert target.centre == pytest.approx(np.outer([0, 0.5, 1, 1.5], [1, 0]))
    assert (target.radius, pen.radius) == (20, 60)


def test_a_metric_can_score_whole_episodes():
    @register_metric(over_time=None, bounds=(0, "horizon"))
    def duration(curves):
        return curves.lengths * curves.config.engine.control_period

    benchmark = run_benchmark(["idle"], short("random"), 2)
    assert benchmark.methods[0].scores["duration"].tolist() == [[3, 3]]
    assert benchmark.metrics["duration"].bounds(3) == (0, 3)


def train_benchmark_and_draw(folder, *flags):
    """The scores, the checkpoints' history and the picture of a tiny experiment."""
    flags = [*flags, "--scenario", "gather", "--task.horizon", "0.5", "--flock.size", "6"]
    training = "--steps 200 --training.envs 2 --training.warm_up 50 --training.network [8]"
    training += " --training.evaluation_episodes 2"
    assert main(["train", *flags, *training.split(), "--out", f"{folder}/run"]) == 0
    compared = ["--policies", f"{folder}/run", "farthest-first", "--episodes", "2"]
    assert main(["benchmark", *flags, *compared, "--out", f"{folder}/scores"]) == 0
    assert main(["simulate", *flags, "--out", f"{folder}/episode"]) == 0
    picture = [f"{folder}/episode/trajectory.npz", "--out", f"{folder}/poster.png"]
    assert main(["draw", *picture]) == 0
    rows, summary = load_results(f"{folder}/scores")
    history = read_csv(f"{folder}/run/evaluations.csv")
    metrics = ["success", "gathering_time", "share_gathered", "path_length", "return"]
    scores = [[row[name] for name in metrics] for row in [*rows, *history]]
    return scores, summary["heuristic"], Path(folder, "poster.png").read_bytes()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*replaces that of herding")
def test_a_renamed_copy_of_gathers_file_does_all_that_gather_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = Path(inspect.getfile(Gather)).read_text("utf-8")
    Path("muster.py").write_text(source.replace('"gather"', '"muster"'), "utf-8")
    original = train_benchmark_and_draw("original")
    try:
        copy = train_benchmark_and_draw("copy", "--import", "muster.py", "--task.kind", "muster")
    finally:
        sys.modules.pop("muster", None)
    assert "kind: muster" in Path("copy/run/config.yaml").read_text("utf-8")
    assert copy == original
    assert original[1] == "farthest-first"
