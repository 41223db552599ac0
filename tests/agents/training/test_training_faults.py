import errno
import multiprocessing
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from herding_agents.cli import main
from herding_agents.policies.networks.actor import Actor
from herding_agents.tables import read_csv
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.trainer import TrainingDivergedError, resume, train
from herding_env import InputError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def processes():
    """Starts processes that have already loaded the trainer."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["herding_agents.training.trainer"])
    return context


def go_on(folder, saved):
    resume(folder, 10**7, lambda _, evaluation: evaluation and saved.set())


def go_on_with_little_room(folder, outcomes):
    try:
        resume(folder, 10**7, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2))
    except OSError as error:
        outcomes.put((error.errno, error.filename))


def test_training_killed_at_random_moments_resumes_every_time(tiny, processes, tmp_path):
    # Saving is most of such a run, so most kills land in it.
    run = train(tiny(steps=40, evaluation_interval=40), tmp_path / "run").run
    step = 40
    for delay in np.random.default_rng(0).uniform(0, 0.3, 6):
        saved = processes.Event()
        process = processes.Process(target=go_on, args=(run.path, saved))
        process.start()
        has_saved = saved.wait(200)
        time.sleep(delay)
        process.kill()
        process.join()
        assert has_saved
        reached = Checkpoint.load(run.checkpoint).step
        assert reached > step
        assert Actor.load(run.last).evaluation["step"] >= reached
        Actor.load(run.best)
        step = reached
    resume(run.path, step + 80)
    assert [int(row["step"]) for row in read_csv(run.evaluations)] == [*range(0, step + 81, 40)]


def test_a_run_killed_before_its_first_checkpoint_starts_over(tiny, tiny_run, tmp_path):
    with RunFolder.create(tmp_path / "run") as run:
        run.record_launch(tiny().as_dict(), [])
    resume(run.path)
    assert Actor.load(run.last).evaluation == Actor.load(tiny_run.last).evaluation


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
def test_a_signal_saves_and_exits_cleanly(number, status, tiny_run, tmp_path):
    command = [sys.executable, "-m", "herding_agents", "train", "--steps", "10000000"]
    command += ["--config", tiny_run.path / "config.yaml", "--out", tmp_path / "run"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        next(line for line in process.stdout if line.startswith("step"))
        process.send_signal(number)
        output, errors = process.communicate(timeout=100)
    assert (process.returncode, errors) == (status, "")
    assert f"Saved at step {Checkpoint.load(tmp_path / 'run/checkpoint.npz').step:,}." in output


def test_a_write_that_runs_out_of_room_loses_no_checkpoint(tiny, processes, tmp_path):
    run = train(
        tiny(buffer_size=10**5, steps=400, evaluation_interval=32_000), tmp_path / "run"
    ).run
    before, outcomes = run.checkpoint.read_bytes(), processes.Queue()
    process = processes.Process(target=go_on_with_little_room, args=(run.path, outcomes))
    process.start()
    process.join()
    assert outcomes.get(timeout=10) == (errno.EFBIG, str(run.checkpoint))
    assert run.checkpoint.read_bytes() == before
    assert not list(run.path.glob("*.partial"))
    assert resume(run.path, 800).step == 800


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_an_edited_config_is_refused_and_the_way_offered_works(tiny_run, tmp_path, capsys):
    run = shutil.copytree(tiny_run.path, tmp_path / "run")
    config = run / "config.yaml"
    config.write_text("# A comment is no edit.\n" + config.read_text())
    assert resume(run).step == 800
    config.write_text(config.read_text().replace("discount: 0.98", "discount: 0.5"))
    before = contents(run)
    assert main(["train", "--resume", str(run), "--steps", "900"]) == 2
    message = capsys.readouterr().err
    assert "edited, in training.discount" in message
    assert contents(run) == before
    offered = message.split("herding ")[-1].split()
    assert main([*offered, "--steps", "8", "--out", str(tmp_path / "next")]) == 0
    assert RunFolder.open(tmp_path / "next").experiment().training.discount == 0.5


@pytest.mark.parametrize("failing", ["run.json", "config.yaml"])
def test_a_launch_that_cannot_write_loses_no_config(failing, tiny_run, tmp_path, monkeypatch):
    run = shutil.copytree(tiny_run.path, tmp_path / "run")
    commented = "# My notes.\n" + (run / "config.yaml").read_text()
    (run / "config.yaml").write_text(commented)

    def write(path, text):
        if path.name == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        path.write_text(text)

    with monkeypatch.context() as patch:
        patch.setattr("herding_agents.training.run_folder.write_text", write)
        with pytest.raises(OSError, match="No space"):
            resume(run, 804)
    assert (run / "config.yaml").read_text() == commented
    assert resume(run, 804).step == 804


def test_a_run_that_lost_its_checkpoint_is_not_started_over(tiny_run, tmp_path):
    run = shutil.copytree(tiny_run.path, tmp_path / "run")
    (run / "checkpoint.npz").unlink()
    before = contents(run)
    with pytest.raises(InputError, match=r"lost its checkpoint.*--init"):
        resume(run)
    assert contents(run) == before


def test_trainings_that_start_together_get_a_folder_each(tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["train", "--config", str(tiny_run.path / "config.yaml"), "--steps", "8"]
    outcomes = []

    def train_after_another_has_started(*arguments):
        monkeypatch.setattr("herding_agents.training.trainer.train", train)
        outcomes.append(main(command))
        return train(*arguments)

    monkeypatch.setattr("herding_agents.training.trainer.train", train_after_another_has_started)
    assert [main(command), *outcomes] == [0, 0]
    assert sorted(path.name for path in tmp_path.glob("runs/*")) == ["ddpg-1", "ddpg-2"]
    with ThreadPoolExecutor(8) as threads:
        claimed = [*threads.map(lambda _: RunFolder.claim(tmp_path / "runs", "ddpg"), range(16))]
    assert len({run.path for run in claimed}) == 16


@pytest.mark.parametrize(("algorithm", "rate"), [("ddpg", 1e6), ("sac", 1e3), ("ppo", 10)])
def test_divergence_is_named_with_its_step_and_advice(algorithm, rate, tiny, tmp_path):
    experiment = tiny(algorithm=algorithm, learning_rate=rate, batch_size=32, steps=4000)
    with pytest.raises(TrainingDivergedError, match=r"diverged at step \d.*learning_rate"):
        train(experiment, tmp_path / "run")
    Actor.load(tmp_path / "run/last.npz")


def test_a_full_disk_under_tensorboard_is_one_message(tiny_run, tmp_path):
    """No file may pass 40 kB, and the events, with their pictures, are the first to."""
    code = (
        "import resource, sys, herding_env; from herding_agents.cli import main; "
        "herding_env.HerdingEnv().reset(); "  # MPI starts with a large file.
        "resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2); sys.exit(main())"
    )
    flags = "--training.buffer_size 20 --training.network 2 2 --training.evaluation_interval 40"
    command = [sys.executable, "-c", code, "train", "--config", tiny_run.path / "config.yaml"]
    command += ["--out", tmp_path, *flags.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    (message,) = result.stderr.splitlines()
    assert (result.returncode, "tfevents" in message) == (1, True)
    assert resume(tmp_path).step == 800
