"""Every command answers a mistake with its cause and a status that is not 0, and never raises."""

import dataclasses
import importlib
import os
import socket
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from herding_agents.cli import COMMANDS, main
from herding_agents.cli.options import EnvOptions
from herding_agents.sweep.running import workers as cluster
from herding_env import Trajectory
from herding_env.flocks import MODELS

OPTIONS = {name: importlib.import_module(f"herding_agents.cli.{name}").Options for name in COMMANDS}
STORED = Path(__file__).parents[2] / "fixtures/v2"
POSITIONAL = {
    "sweep": ["study.yaml"],
    "draw": ["absent.npz"],
    "fit": ["tracks.csv"],
    "table": [str(STORED / "results")],
    "curves": [str(STORED / "run")],
}
WITH_A_CONFIG = [name for name, options in OPTIONS.items() if issubclass(options, EnvOptions)]
SHORT = ["--task.horizon", "2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.yaml").write_text("sweep: {episodes: 1, metrics: effort}")
    Path("twice.yaml").write_text("flock: {size: 3}\nflock: {size: 4}")
    Path("notes.txt").write_text("keep me")
    rows = [
        f"{drive},{time},{kind}{place},{kind},{200 + time + place**2},{drive + place % 2}"
        for drive in range(2)
        for time in range(30)
        for place, kind in enumerate(["dog", "sheep", "sheep", "sheep"])
    ]
    Path("tracks.csv").write_text("\n".join(["drive,time,id,kind,x,y", *rows]))


@pytest.fixture
def refusal(capsys, tmp_path):
    def run(command, *arguments):
        assert main([command, *POSITIONAL.get(command, []), *arguments]) in (1, 2)
        assert (tmp_path / "notes.txt").read_text() == "keep me"
        return capsys.readouterr().err

    return run


def fields(wanted):
    return [
        (command, f"--{field.name.replace('_', '-')}")
        for command, options in OPTIONS.items()
        for field in dataclasses.fields(options)
        if wanted(field) and command != "draw"
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_an_unknown_option(command, capsys, refusal):
    assert main([command, "--help"]) == 0
    assert ("--flock.size 30" in capsys.readouterr().out) == (command in WITH_A_CONFIG)
    assert "--no-such-option" in refusal(command, "--no-such-option")


def test_a_training_flag_where_nothing_is_trained(refusal):
    assert "trains nothing" in refusal("simulate", "--training.steps", "9")


def test_an_unknown_command(refusal):
    assert "did you mean 'simulate'" in refusal("simulat")


@pytest.mark.parametrize("command", WITH_A_CONFIG)
def test_mistakes_in_the_config_write_nothing(command, refusal, tmp_path):
    for arguments, message in [
        ("--scenario artcle", "did you mean 'article'"),
        ("--config absent.yaml", "absent.yaml: No such file"),
        ("--config twice.yaml", "twice.yaml, line 2: the key 'flock' is repeated"),
        ("--config notes.txt", "notes.txt must hold 'key: value' lines"),
        ("--flock.sise 3", "did you mean 'size'"),
        ("--flok.size 3", "did you mean 'flock'"),
        ("--flock.size", "--flock.size needs a value"),
        ("--flock.size 3 --flock.size=4", "given twice"),
        ("--flock.size 1e9", "flock.size: should be less than"),
        ("--flock.friction 0,45", "has a comma"),
        ("--start.target [1,", "--start.target, line"),
        ("--task.target_speed 2", "task.waypoints is empty"),
        ("--scenario absent.yaml", "absent.yaml: No such file"),
        ("--scenario random --engine.timestep 0.5", "too large for dogs.friction"),
    ]:
        assert message in refusal(command, *arguments.split())
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    ("command", "flag"), fields(lambda field: field.type in (int, float, int | None, float | None))
)
def test_a_number_that_is_negative_or_no_number(command, flag, refusal):
    assert refusal(command, flag, "-1").startswith("herding: ")
    assert flag in refusal(command, flag, "1,5")


@pytest.mark.parametrize(("command", "flag"), fields(lambda field: field.name.startswith("polic")))
def test_a_policy_that_is_none(command, flag, refusal):
    for name, message in [
        ("heuristc", "did you mean 'heuristic'"),
        ("heuristic:gian=3", "did you mean 'gain'"),
        ("notes.txt", "not a herding"),
        (".", "cannot use the policy '.'"),
        ("no_such_module:act", "cannot import 'no_such_module'"),
    ]:
        assert message in refusal(command, flag, name)


@pytest.mark.parametrize(("command", "flag"), fields(lambda field: field.name == "out"))
@pytest.mark.slow
def test_a_file_where_a_folder_belongs(command, flag, refusal):
    if file := {"onnx": "policy.onnx", "table": "table.tex", "curves": "curves.csv"}.get(command):
        assert "notes.txt" in refusal(command, flag, f"notes.txt/{file}")
        return
    assert "notes.txt is a file" in refusal(command, flag, "notes.txt")
    assert "Not a directory" in refusal(command, flag, "notes.txt/run")


def test_a_file_of_another_kind_is_not_overwritten(refusal):
    assert "ends in .onnx" in refusal("onnx", "--out", "notes.txt")
    assert "must end in .pdf" in refusal("curves", "--out", "notes.txt")


def test_files_that_are_not_what_a_command_needs(refusal):
    assert "cannot read absent.npz" in refusal("draw")
    assert "not a training run" in refusal("train", "--resume", ".")


def test_a_scheduler_that_is_not_there(refusal, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    assert "tcp://HOST:PORT" in refusal("sweep", "--scheduler", "8786")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "cannot reach a Dask scheduler" in refusal("sweep", "--scheduler", address)
        assert "cannot use the address" in refusal("sweep", "--scheduler", f"http://{address}")
        assert "either" in refusal("sweep", "--scheduler", address, "--workers", "2")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "herding-gym[dask]" in refusal("sweep", "--scheduler", address)


@pytest.mark.slow
def test_an_awkward_folder_is_read_from_and_written_to(monkeypatch, tmp_path):
    cache = os.environ.get("HERDING_CACHE_DIR") or platformdirs.user_cache_dir("herding")
    monkeypatch.setenv("HERDING_CACHE_DIR", cache)  # Or a new home would compile everything anew.
    monkeypatch.setenv("HOME", str(tmp_path))
    name = 'Zoë\'s "$1" [b]#2'
    assert main(["simulate", f"--out=~/{name}", "--flock.size", "4", *SHORT]) == 0
    assert Trajectory.load(f"{name}/trajectory.npz").config.flock.size == 4
    Path(name, "my.yaml").write_text("task: {horizon: 2}\nflock: {size: 3}")
    config = ["--config", f"{name}/my.yaml"]
    for command, written in [
        (["draw", f"{name}/trajectory.npz", f"--out=~/{name}/a.html"], "a.html"),
        (["export", *config, "--out", name], "cohesion.table"),
        (["benchmark", *config, "--episodes", "2", "--out", name], "report.html"),
        (["sweep", "study.yaml", *config, "--out", f"{name}/s"], "s/effort.png"),
    ]:
        assert main(command) == 0
        assert Path(name, written).stat().st_size


@pytest.mark.slow
def test_the_real_process_prints_one_line_and_exits_with_2():
    command = [sys.executable, "-m", "herding_agents", "simulate", "--config", "twice.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    expected = "herding: twice.yaml, line 2: the key 'flock' is repeated: flock: {size: 4}\n"
    assert (done.returncode, done.stdout, done.stderr) == (2, "", expected)


@pytest.mark.slow
def test_a_reader_that_has_left_gets_no_complaint():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "herding_agents", "simulate", "--help"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_help_lists_every_key_of_every_flock_model(capsys):
    main(["simulate", "--help"])
    text = capsys.readouterr().out
    keys = {key for model in MODELS.values() for key in model.model_fields}
    assert [key for key in keys if f"--flock.{key} " not in text] == []


@pytest.mark.slow
def test_a_warning_is_one_line_with_no_source():
    Path("ddpg").mkdir()
    Path("ddpg/run.json").touch()
    command = [sys.executable, "-m", "herding_agents", "simulate", "--policy", "ddpg", *SHORT]
    errors = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    expected = "herding: warning: 'ddpg' is built in; for your own run write ./ddpg"
    assert set(errors.splitlines()) == {expected}
