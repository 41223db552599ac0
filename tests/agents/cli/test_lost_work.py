"""Every command that writes, in every way that could cost someone a file."""

import contextlib
import dataclasses
import errno
import functools
import importlib
import itertools
import os
import shutil
import signal
from pathlib import Path

import pytest

from herding_agents.cli import COMMANDS, main
from herding_env import load_config
from made_tracks import simulate_tracks, write_tracks

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[2] / "fixtures/v2"
SHORT = "--task.horizon 2 --flock.size 3"
PLAN = f"plan {SHORT} --plan.guesses 0 --plan.iterations 1 --plan.warm_starts idle"
FIT = "fit ../tracks.csv --parameters flock.friction --folds 2 --horizon 1 --task.horizon 2"
TRAIN = "train --config ../train.yaml"
WRITERS = {
    "simulate": f"simulate {SHORT} --dump --out out",
    "benchmark": f"benchmark {SHORT} --policies idle --episodes 2 --out out",
    "plan": f"{PLAN} --out out",
    "fit": f"{FIT} --out out",
    "export": f"export {SHORT} --out out",
    "sweep": "sweep ../sweep.yaml --workers 1 --out out",
    "suite": "suite --policies idle --families shed --levels 1 --workers 1 --out out",
    "train": f"{TRAIN} --out out",
    "draw": "draw ../trajectory.npz --out out/a.html",
    "table": "table ../results --out out/table.tex",
    "curves": "curves ../run --reference none --out out/curves.csv",
    "onnx": "onnx --out out/policy.onnx",
}
AGAIN = WRITERS | {"train": "train --resume out --steps 16"}


def run(command):
    return main(command.split())


def contents(folder="out"):
    """A file that was replaced by an equal one has another inode."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path: (path.read_bytes(), path.stat().st_ino) for path in files}


def visible(folder="out"):
    return sorted(path.name for path in Path(folder).glob("[!.]*") if path.is_file())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = shutil.copytree(STORED, tmp_path_factory.mktemp("writers") / "inputs")
    (folder / "sweep.yaml").write_text("task: {horizon: 2}\nsweep: {episodes: 1, metrics: effort}")
    (folder / "train.yaml").write_text(
        "task: {horizon: 2}\ntraining: {steps: 8, envs: 2, network: [4], batch_size: 2, "
        "buffer_size: 100, warm_up: 4, evaluation_episodes: 1}"
    )
    config = load_config("real-sheep", {"flock.size": 4})
    write_tracks(folder / "tracks.csv", simulate_tracks(config, 2, 60, error=0.01))
    return folder


@pytest.fixture(scope="module")
def first_output(inputs):
    @functools.cache
    def of(command):
        (folder := inputs / f"first-{command}").mkdir()
        with contextlib.chdir(folder):
            assert run(WRITERS[command]) == 0
        return folder / "out"

    return of


@pytest.fixture(autouse=True)
def folder(inputs, monkeypatch):
    (folder := inputs / "work").mkdir()
    monkeypatch.chdir(folder)
    yield
    shutil.rmtree(folder)


def at_a_write(monkeypatch, command, fault):
    """Strikes as the second file is written, so that one is already done, or as the only one is."""
    calls, fsync = itertools.count(1), os.fsync
    due = 1 if Path(WRITERS[command].split()[-1]).suffix else 2
    monkeypatch.setattr(os, "fsync", lambda file: fault() if next(calls) == due else fsync(file))


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def signals():
    """As in a terminal, except that a SIGTERM which nothing handles fails the test alone."""
    ctrl_c = signal.signal(signal.SIGINT, signal.default_int_handler)
    sigterm = signal.signal(signal.SIGTERM, lambda *_: pytest.fail("SIGTERM was not handled"))
    yield
    signal.signal(signal.SIGINT, ctrl_c)
    signal.signal(signal.SIGTERM, sigterm)


def test_no_command_that_writes_is_left_out():
    options = {
        name: importlib.import_module(f"herding_agents.cli.{name}").Options for name in COMMANDS
    }
    writers = {n for n in COMMANDS if "out" in [f.name for f in dataclasses.fields(options[n])]}
    assert writers == {*WRITERS, "play"}


@pytest.mark.parametrize("command", [*WRITERS, "play"])
def test_each_namesake_is_refused_before_any_write(command, first_output, monkeypatch, capsys):
    names = {"play": ["trajectory.npz", "replay.html"]}.get(command)
    names = names or visible(first_output(command))
    assert names
    monkeypatch.setattr(os, "fsync", lambda _: pytest.fail("it began to write"))
    for name in names:
        Path("out").mkdir()
        Path("out", name).write_text("my own work")
        before = contents()
        assert run(WRITERS.get(command, "play --out out")) == 2, name
        assert "out" in capsys.readouterr().err
        assert contents() == before
        shutil.rmtree("out")


@pytest.mark.parametrize("command", WRITERS)
def test_a_second_run_replaces_the_first_and_spares_the_rest(command, first_output):
    names = visible(shutil.copytree(first_output(command), "out"))
    others = ["chart-budget.pdf", "paths.svg", "trajectory-2.npz", "plan-3.npz", "success.pdf"]
    others += ["herding.csv", "log.lammps", "notes.txt"]
    for name in others:
        Path("out", name).write_text("my own work")
    before = contents()
    assert run(AGAIN[command]) == 0
    after = contents()
    assert visible() == sorted([*names, *others])
    assert all(after[Path("out", name)] == before[Path("out", name)] for name in others)
    assert any(after[Path("out", name)] != before[Path("out", name)] for name in names)


@pytest.mark.parametrize("command", WRITERS)
def test_an_edited_output_is_not_overwritten(command, first_output, capsys):
    names = visible(shutil.copytree(first_output(command), "out"))
    name = {"train": "config.yaml", "sweep": "results.csv"}.get(command, names[-1])
    with Path("out", name).open("a") as file:
        file.write("\nmy_note: 1\n")
    before = contents()
    assert run(AGAIN[command]) == 2
    assert name in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("plan", f"{PLAN} --compare out/plan.npz --out out"),
        ("plan", f"{PLAN} --compare out --out out"),
        ("plan", f"simulate {SHORT} --policy out/plan.npz --out out"),
        ("fit", f"{FIT} --scenario out/scenario.yaml --out out"),
        ("simulate", "draw out/trajectory.npz --out out/trajectory.npz"),
        ("simulate", "draw out/trajectory.npz --out out/replay.html"),
        ("benchmark", "table out --out out/results.csv"),
        ("benchmark", "table out --out out/report.html"),
        ("sweep", "table out --out out/sweep.json"),
        ("train", "curves out --reference none --out out/evaluations.csv"),
        ("train", "onnx --policy out/best.npz --out out/best.npz"),
        ("train", f"{TRAIN} --init out --out out"),
        ("train", "sweep out/config.yaml --out out"),
    ],
)
def test_an_input_given_as_the_output_stays(first, second, first_output):
    shutil.copytree(first_output(first), "out")
    before = contents()
    assert run(second) == 2
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [("simulate", "replay.html"), ("benchmark", "results.csv"), ("export", "in.herding")],
)
def test_a_config_file_in_the_place_of_an_output_stays(command, name):
    Path("out").mkdir()
    Path("out", name).write_text("flock: {size: 4}")
    assert run(f"{WRITERS[command]} --config out/{name}") == 2
    assert Path("out", name).read_text() == "flock: {size: 4}"


@pytest.mark.usefixtures("signals")
@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (fill_the_disk, 1, "No space left on device"),
        (functools.partial(signal.raise_signal, signal.SIGINT), 130, "herding: interrupted"),
        (functools.partial(signal.raise_signal, signal.SIGTERM), 143, "herding: terminated"),
    ],
    ids=["full-disk", "ctrl-c", "sigterm"],
)
def test_a_second_run_that_is_cut_short_leaves_the_first_whole(
    command, fault, status, message, first_output, monkeypatch, capsys
):
    shutil.copytree(first_output(command), "out")
    before = contents()
    with monkeypatch.context() as patch:
        at_a_write(patch, command, fault)
        ended = run(AGAIN[command])
    said, after = capsys.readouterr().err, contents()
    assert not list(Path().rglob("*.partial"))
    assert ".partial" not in said
    if command == "train":  # It saves instead, and a run goes on in place.
        assert ended == {130: 0}.get(status, status)
        assert run(AGAIN[command]) == 0
        return
    assert (ended, said.count(message)) == (status, 1)
    for path, (content, inode) in before.items():
        assert after[path][0] == content
        assert after[path][1] == inode or path.name == "sweep.json"
    assert all("unfinished" in path.parts for path in after.keys() - before.keys())


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize(
    ("command", "stored"), [("benchmark", "results/*"), ("simulate", "tr*"), ("plan", "plan.npz")]
)
@pytest.mark.filterwarnings("ignore:the files of an earlier release")
def test_an_earlier_releases_folder_takes_a_new_run_and_loses_nothing(version, command, stored):
    Path("out").mkdir()
    for path in STORED.with_name(version).glob(stored):
        shutil.copy(path, "out")
    before = contents()
    assert run(WRITERS[command]) == 0
    assert before
    assert set(before.values()) <= set(contents().values())
    assert before.keys() <= contents().keys()
