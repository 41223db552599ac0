"""Sweeps in real processes, and on a real Dask scheduler."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from distributed import Client

from herding_agents import load_policy, run_benchmark, run_suite
from herding_agents.cli import main
from herding_agents.sweep import SweepResults, load_sweep, run_sweep
from herding_agents.sweep.reporting.heat_maps import heat_map
from herding_agents.sweep.running.jobs import Job, Success, run_job
from herding_agents.sweep.running.workers import ClusterError
from herding_agents.tables import read_csv
from herding_env import HerdingEnv, InputError, load_config
from herding_env.recording.storage import exclusive

pytestmark = pytest.mark.slow

OWN_DOGS = """
import os, pathlib, signal, time

def east(observation):
    return [1, 0]

def raises(observation):
    if not pathlib.Path("mended").exists():
        raise KeyError("<b>no idea</b>")
    return [0, 1]

def dies(observation):
    if not pathlib.Path("mended").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    return [0, -1]

def waits(observation):
    while not pathlib.Path("mended").exists():
        pathlib.Path("waiting").touch()
        time.sleep(0.01)
    return [-1, 0]
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    (tmp_path / "own_dogs.py").write_text(OWN_DOGS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own_dogs", None)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


def job_files(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / "jobs").glob("*.npz")}


def test_a_cell_equals_the_benchmark_and_lands_in_its_place(tmp_path):
    grid = {"policy.standoff": [10, 45], "dogs.repulsion_strength": [0, 5, 20]}
    section = {"grid": grid, "episodes": 3, "metrics": ["hold_error", "split"]}
    sweep = load_sweep({"task.horizon": 150, "sweep": section})
    results = run_sweep(sweep, "out", workers=1)
    rows = read_csv("out/results.csv")
    assert len(rows) == 6 * 3
    config = load_config(None, {"task.horizon": 150, "dogs.repulsion_strength": 20})
    expected = run_benchmark(["heuristic:standoff=10"], config, 3).methods[0].scores["hold_error"]
    cell = [r for r in rows if (r["policy.standoff"], r["dogs.repulsion_strength"]) == ("10", "20")]
    assert [float(row["hold_error"]) for row in cell] == expected[0].tolist()
    panel = heat_map(results, "hold_error").axes[0]
    assert [tick.get_text() for tick in panel.get_yticklabels()] == ["0", "5", "20"]
    assert panel.collections[0].get_array()[2, 0] == expected.mean()
    # A dog in the flock's midst bursts it, unless it does not repel. One that keeps off does not.
    splits = heat_map(results, "split").axes[0].collections[0].get_array()
    assert splits.tolist() == [[0, 0], [1, 0], [1, 0]]
    assert {path.name for path in tmp_path.glob("out/*.png")} == {"hold_error.png", "split.png"}


def test_further_axes_make_panels_and_a_failed_cell_says_so():
    grid = {"flock.size": [2, 3], "dogs.count": [1, 2, 3], "engine.timestep": [0.1, 0.05]}
    grid["dogs.friction"] = [1, 2, 20]
    sweep = load_sweep({"sweep": {"grid": grid, "episodes": 1, "metrics": "effort"}})

    def made_up(job):
        flock, dogs = job.config["flock"], job.config["dogs"]
        return {"effort": np.array([100 * dogs["friction"] + 10 * dogs["count"] + flock["size"]])}

    results = SweepResults(sweep, {job.key: Success(made_up(job)) for job in sweep.jobs}, 0)
    *panels, _ = heat_map(results, "effort").axes
    texts = {panel.get_title("left"): [text.get_text() for text in panel.texts] for panel in panels}
    assert len(texts) == 6
    assert texts["engine.timestep: 0.1\ndogs.friction: 20"] == ["failed"] * 6
    expected = ["212", "213", "222", "223", "232", "233"]
    assert texts["engine.timestep: 0.05\ndogs.friction: 2"] == expected


def test_failed_jobs_are_reported_and_alone_are_tried_again(tmp_path, capsys):
    (tmp_path / "study.yaml").write_text(
        "sweep: {policies: [own_dogs:raises, own_dogs:dies, own_dogs:east], metrics: effort}"
    )
    command = ["sweep", "study.yaml", "--workers", "1", "--task.horizon", "5"]
    out = tmp_path / "out/sweep/study"
    assert main(command) == 1
    raised, died = read_csv(out / "failures.csv")
    assert raised["policy"] == "own_dogs:raises"
    assert raised["cause"].endswith("(seed 2000000000000000) at step 1: KeyError: '<b>no idea</b>'")
    assert 'own_dogs.py", line' in raised["traceback"]
    assert "died twice" in died["cause"]
    assert "failed at policy own_dogs:dies" in capsys.readouterr().err
    assert "&lt;b&gt;no idea" in (out / "report.html").read_text()
    assert {row["policy"] for row in read_csv(out / "results.csv")} == {"own_dogs:east"}

    finished = job_files(out)
    (tmp_path / "mended").touch()
    assert main(command) == 0
    assert "Ran 2; 1 had finished before" in capsys.readouterr().out
    assert finished.items() < job_files(out).items()
    assert not (out / "failures.csv").exists()
    # Five steps at full force.
    assert {float(row["effort"]) for row in read_csv(out / "results.csv")} == {5 * 120**2}


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_sweep_leaves_no_process_and_resumes(tmp_path, stop, status):
    (tmp_path / "study.yaml").write_text(
        "task: {horizon: 5}\nsweep: {policies: [idle, own_dogs:waits], metrics: effort}"
    )
    command = [sys.executable, "-m", "herding_agents", "sweep", "study.yaml", "--workers", "1"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        start_new_session=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        # A test run in the background has inherited a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for((tmp_path / "waiting").exists, process)
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)  # As Ctrl-C does.
        # The workers share this pipe, so it ends only when they have.
        assert b"Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == status
    out = tmp_path / "out/sweep/study"
    finished = job_files(out)
    (tmp_path / "mended").touch()
    results = run_sweep(load_sweep("study.yaml"), out, workers=1)
    assert (results.reused, results.failures, len(results.rows())) == (1, [], 2 * 32)
    assert finished.items() < job_files(out).items()


def test_a_folder_of_other_files_or_of_a_running_sweep_is_left_alone(tmp_path):
    sweep = load_sweep({"sweep": {}})
    with pytest.raises(InputError, match="other files"):
        run_sweep(sweep, tmp_path)
    (tmp_path / "busy").mkdir()
    with exclusive(tmp_path / "busy", "testing"), pytest.raises(InputError, match="another proc"):
        run_sweep(sweep, tmp_path / "busy")


def test_a_worker_of_another_version_refuses_the_job():
    assert "the job 0.0.1" in run_job(Job({}, "idle", {}, [0], version="0.0.1")).cause


@contextlib.contextmanager
def dask_process(role, folder, *arguments):
    command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command += ["--scheduler-file", str(folder.parent / "scheduler.json")]
    folder.mkdir()
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    """A client, and the processes of a scheduler and its two workers, each in its own folder."""
    with contextlib.ExitStack() as stack:
        processes = {
            name: stack.enter_context(dask_process(role, tmp_path / name, *arguments))
            for name, role, arguments in [
                ("scheduler", "scheduler", ["--port", "0"]),
                ("a", "worker", ["--name", "a", "--no-nanny", "--nthreads", "1"]),
                ("b", "worker", ["--name", "b", "--no-nanny", "--nthreads", "1"]),
            ]
        }
        wait_for((tmp_path / "scheduler.json").exists, processes["scheduler"])
        client = Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False)
        stack.enter_context(client).wait_for_workers(2, timeout=120)
        yield client, processes


def test_dask_gives_the_same_results_although_a_worker_is_killed(tmp_path, cluster, tiny_run):
    client, processes = cluster
    shutil.copytree(tiny_run.path, "earlier run")
    section = {
        "policies": ["heuristic", "train", "earlier run", "own_dogs:east"],
        "grid": {"policy.standoff": [30, 40, 50, 60]},
        "episodes": 3,
        "metrics": "hold_error",
    }
    sweep = load_sweep(tiny_run.path / "config.yaml", {"training.steps": 200, "sweep": section})
    (tmp_path / "earlier run").rename("out of reach")
    local = run_sweep(sweep, "local", workers=1)
    (tmp_path / "own_dogs.py").unlink()
    killed = []

    def kill_a_busy_worker(ended):
        busy = [address for address, jobs in client.processing().items() if jobs]
        if ended and busy and not killed:
            killed.append(processes[client.scheduler_info()["workers"][busy[0]]["name"]])
            killed[0].kill()

    address = client.scheduler.address
    levels = {"families": ["shed"], "levels": 2, "validation": True}
    on_dask = run_suite(["chase"], scheduler=address, **levels)
    assert on_dask.rows() == run_suite(["chase"], workers=1, **levels).rows() != []
    remote = run_sweep(sweep, "remote", scheduler=address, progress=kill_a_busy_worker)
    assert [process.wait() for process in killed] == [-signal.SIGKILL]
    assert (local.failures, remote.failures, len(remote.rows())) == ([], [], 16 * 3)
    for name in ("results.csv", "hold_error.png", "report.html"):
        assert (tmp_path / "remote" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
    [run] = {row["run"] for row in remote.rows() if row["policy"] == "train"}
    assert load_policy(tmp_path / "remote" / run, HerdingEnv()).training_seed == 0
    assert (tmp_path / "remote" / run / "checkpoint.npz").exists()
    alive = [psutil.Process(each.pid) for each in processes.values() if each not in killed]
    sockets = [socket for process in alive for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}

    (tmp_path / "own_dogs.py").write_text(OWN_DOGS.replace("[1, 0]", "[0.5, 0]"))
    edited = load_sweep({"task.horizon": 1, "sweep": {"policies": "own_dogs:east", "episodes": 1}})
    (tmp_path / "own_dogs.py").unlink()
    assert run_sweep(edited, "edited", scheduler=address).rows()[0]["effort"] == 60**2

    def kill_the_scheduler(ended):
        if ended:
            processes["scheduler"].kill()

    many = load_sweep({"sweep": {"grid": {"flock.size": [*range(2, 30)]}, "episodes": 1}})
    with pytest.raises(ClusterError, match="lost the scheduler"):
        run_sweep(many, "cut off", scheduler=address, progress=kill_the_scheduler)
    assert job_files(tmp_path / "cut off")
