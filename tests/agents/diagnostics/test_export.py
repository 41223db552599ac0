"""The stock `lmp` runs each exported deck to the result that the env gives."""

import numpy as np
import pytest

from decks import run_lmp
from herding_agents import simulate
from herding_agents.cli import main
from herding_agents.diagnostics.export import export_deck
from herding_agents.policies.rules.heuristics import PushAndTurn
from herding_env import ConfigError, Task, load_config, register_task
from herding_env.flocks import MODELS, register_model

pytestmark = pytest.mark.slow


def run_deck(folder):
    """The summary's rows, and the dump as (frames, animals, columns)."""
    run_lmp(folder)
    summary = np.loadtxt(folder / "herding.csv", delimiter=",", skiprows=1)
    rows = [line.split() for line in (folder / "herding.dump").read_text().splitlines()]
    atoms = np.array([row for row in rows if len(row) == 8], float)
    return summary, atoms.reshape(len(summary), -1, 8)


def assert_same(trajectory, summary, dump, tolerance):
    states, measures = trajectory.states, trajectory.measures
    positions = np.concatenate([states.sheep_positions, states.dog_positions], axis=1)
    np.testing.assert_allclose(dump[..., 2:4], positions, rtol=0, atol=tolerance)
    expected = np.column_stack([states.time, measures["distance"], measures["dispersion"]])
    np.testing.assert_allclose(summary, expected, rtol=tolerance, atol=tolerance)


def test_the_articles_deck_stands_alone_and_gives_the_published_run(tmp_path, capsys):
    written = tmp_path / "it's a $folder #1"
    assert main(["export", "--scenario", "article", "--out", str(written)]) == 0
    assert "lmp -in in.herding" in capsys.readouterr().out
    summary, dump = run_deck(written.rename(tmp_path / "moved"))
    time, distance, _ = summary.T
    assert time[np.argmax(distance <= 20)] == pytest.approx(400, abs=1)
    assert time[np.argmin(distance)] == pytest.approx(442, abs=2)
    assert dump[0, :, :2].tolist() == [[atom, 1 + (atom > 30)] for atom in range(1, 32)]
    assert_same(simulate("heuristic", load_config("article")), summary, dump, 1e-2)


@pytest.mark.parametrize(
    ("scenario", "policy", "settings"),
    [
        ("random", "heuristic:gain=40,standoff=60,fade=3", {"dogs.max_acceleration": 60}),
        ("three-dogs", "heuristic", {"flock.size": 40}),
        ("waypoints", "heuristic", {"start.target": [30, -10], "start.speed": 1}),
        ("random", "heuristic", {"engine.control_period": 0.5, "engine.timestep": 0.05}),
        ("random", "collect-and-drive", {"flock.normalised": True, "flock.friction": 0.3}),
        ("random", "random", {"dogs.count": 2}),
        ("random", "idle", {"dogs.count": 0}),
        ("random", "heuristic", {"flock.size": 1}),
        ("driver-evader", "random", {"task.horizon": 10}),
        ("random", "heuristic", {"sensing.delay": 3}),
        ("random", "heuristic", {"sensing.noise": 20, "sensing.sight": 110}),
        ("random", "heuristic", {"scale.length": 70, "scale.dog_speed": 15}),
        ("random", "ddpg", {"task.horizon": 10, "task.observation": "centre"}),
    ],
)
def test_a_deck_follows_the_config_and_the_policy(tmp_path, scenario, policy, settings):
    config = load_config(scenario, {"task.horizon": 30}, settings)
    export_deck(policy, config, tmp_path, seed=5)
    assert_same(simulate(policy, config, seed=5), *run_deck(tmp_path), 1e-3)


def test_the_heuristic_in_a_deck_reacts_to_an_edit(tmp_path):
    config = load_config("article", {"task.horizon": 30})
    export_deck("heuristic", config, tmp_path)
    deck = tmp_path / "in.herding"
    deck.write_text(deck.read_text().replace("gain equal 2.5", "gain equal 9"))
    assert_same(simulate("heuristic:gain=9", config), *run_deck(tmp_path), 1e-3)


def test_a_users_task_and_policy_reach_the_deck(tmp_path):
    @register_task
    class Nudge(Task):
        ends_on_success = True
        kind: str = "nudge"
        hold_time: float = 0

        def at_goal(self, step):
            return step.measures["distance"] < 195

    class Eager(PushAndTurn):
        def act(self, observations):
            return 2 * super().act(observations)

    config = load_config("article", {"task.kind": "nudge"})
    for policy in ("heuristic", Eager):
        export_deck(policy, config, tmp_path)
        expected = simulate(policy, config)
        assert len(expected.actions) < 100
        assert_same(expected, *run_deck(tmp_path), 1e-3)


def test_a_used_folder_keeps_nothing_of_the_earlier_deck_and_all_of_the_users(tmp_path):
    @register_model
    class Annotated(MODELS["cohesion"]):
        model: str = "annotated"

        def native_commands(self, dogs, folder):
            (folder / "own file.txt").write_text("")
            return super().native_commands(dogs, folder)

    short = {"task.horizon": 2}
    export_deck("idle", load_config(None, short, {"flock.model": "annotated"}), tmp_path)
    run_lmp(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert (tmp_path / "own file.txt").exists()
    export_deck("idle", load_config("driver-evader", short), tmp_path)
    from_lmp = {"herding.csv", "herding.dump", "log.lammps"}
    left = {path.name for path in tmp_path.glob("[!.]*")} - from_lmp
    assert left == {"in.herding", "recorded.lmp", "notes.txt"}
    assert (tmp_path / "herding.csv").exists()


def test_the_dumps_box_is_just_larger_than_the_run(tmp_path):
    """A reader that keeps float32 loses the positions in a box much larger than they are."""
    export_deck("heuristic", load_config("article", {"task.horizon": 3}), tmp_path)
    _, dump = run_deck(tmp_path)
    lines = (tmp_path / "herding.dump").read_text().splitlines()
    assert "ITEM: TIME" not in lines
    sides = np.ptp(np.loadtxt(lines[5:7]), axis=1)
    assert sides == pytest.approx(np.ptp(dump[..., 2:4], axis=(0, 1)) + 20, abs=0.1)


@pytest.mark.parametrize(
    "trait", [{"dimensions": 3, "has_native_forces": False}, {"has_inertia": False}]
)
def test_a_model_that_a_deck_cannot_hold_is_refused_by_name(tmp_path, trait):
    body = {"__annotations__": {"model": str}, "__module__": __name__, "model": "other", **trait}
    register_model(type("Other", (MODELS["cohesion"],), body))
    with pytest.raises(ConfigError, match=r"planar and has inertia, unlike .* 'other'"):
        export_deck("idle", load_config(None, {"flock.model": "other"}), tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--scenario pen", "terrain has no native forces"),
        ("--flock.noise 0.1", "flock.noise has no native forces"),
        ("--engine.forces compiled", "native forces only"),
        ("--policy heuristc", "did you mean 'heuristic'"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_writes_nothing(tmp_path, capsys, arguments, cause):
    assert main(["export", "--out", str(tmp_path / "deck"), *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
