"""The stock `lmp` runs each exported deck to the result that the env gives."""

import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from herding_agents import simulate
from herding_agents.cli import main
from herding_agents.diagnostics.export import export_deck
from herding_env import load_config

LMP = Path(sysconfig.get_path("scripts")) / "lmp"


def run_deck(folder):
    """The summary's rows, and the dump as (frames, animals, columns)."""
    # Without these, its MPI listens on every network interface.
    one_rank = {"UCX_TLS": "self", "FI_TCP_IFACE": "lo", "FI_SOCKETS_IFACE": "lo"}
    result = subprocess.run(
        [LMP, "-in", "in.herding"],
        cwd=folder,
        env=os.environ | one_rank,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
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


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--scenario pen", "terrain has no native forces"),
        ("--flock.noise 0.1", "flock.noise has no native forces"),
        ("--policy heuristc", "did you mean 'heuristic'"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_writes_nothing(tmp_path, capsys, arguments, cause):
    assert main(["export", "--out", str(tmp_path / "deck"), *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
