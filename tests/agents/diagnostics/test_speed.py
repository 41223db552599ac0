"""Nothing here is timed: `herding speed` shows the speed."""

import contextlib
import importlib.util
import platform
import re
from pathlib import Path

import numba
import numpy as np
import pytest

from herding_agents.cli import main
from herding_agents.diagnostics.speed import learners
from herding_agents.diagnostics.speed.plain_numpy import NumpyBatch
from herding_agents.training.config import load_experiment
from herding_env import HerdingVectorEnv, load_config
from herding_env.engine.flock_arrays import FlockArrays
from herding_env.flocks.cohesion import _add_cohesion
from herding_env.kernels.simd import WIDTH


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 machine code")
def test_the_pair_kernels_machine_code_is_vectorised():
    kernel = numba.njit(_add_cohesion)
    kernel(*np.zeros((4, 4 * WIDTH)), FlockArrays.allocate(load_config(), 1).records["flock"][0])
    code = kernel.inspect_asm(kernel.signatures[0])
    packed, scalar = (len(re.findall(rf"(mul|add|sub)\d*{kind}\b", code)) for kind in ("pd", "sd"))
    assert packed > 10 * max(scalar, 1)
    assert re.search(r"sqrtps\b", code)


QUICK = ["--rounds", "1", "--seconds", "0"]


@pytest.mark.slow
def test_the_command_prints_its_tables(capsys):
    parts = ["engines", "features", "resets", "cores", "sheep", "start", "frames"]
    assert main(["speed", "--parts", *parts, *QUICK]) == 0
    output = capsys.readouterr().out
    assert re.search(r"native, timestep 0.01 +[\d,.]+ +[\d,.]+ +1\.00 ", output)
    rows = ["4,096 envs", "HerdingVecEnv", "among 256", "3,000", "first step", "rgb_array"]
    assert all(text in output for text in rows)


@pytest.mark.slow
def test_the_senses_are_timed_and_vmas_too_if_it_is_installed(capsys):
    assert main(["speed", "--parts", "senses", "growth", "vmas", *QUICK]) == 0
    output = capsys.readouterr().out
    for row in ("clutter, senses", "120 walls", "160 beams", "300 sheep"):
        assert re.search(rf"{row}( +[\d,.]+){{4}}", output)
    assert ("30 targets" if importlib.util.find_spec("vmas") else "not installed") in output


@pytest.mark.slow
def test_both_recurrent_learners_are_timed_and_scored(capsys, monkeypatch):
    tiny = {"algorithm": "recurrent-ppo", "envs": 4, "batch_size": 64, "evaluation_episodes": 1}
    experiment = load_experiment(None, {"task.horizon": 3, "training": tiny})
    monkeypatch.setattr(learners, "load_experiment", lambda *_: experiment)
    monkeypatch.setattr(learners, "_MOST_STEPS", 400)
    assert main(["speed", "--parts", "learners", "--learning-seeds", "1", *QUICK]) == 0
    output = capsys.readouterr().out
    assert re.search(r"recurrent-ppo +[\d,]+ +1\.00 +never", output)
    assert re.search(r"RecurrentPPO +[\d,]+ +[\d.]+ +never", output)


@pytest.mark.slow
def test_another_checkout_is_timed_in_a_process_that_imports_it(tmp_path, capsys):
    (tmp_path / "herding_env").symlink_to(Path(__file__).parents[3] / "herding_env")
    assert main(["speed", "--parts", "checkouts", "--against", str(tmp_path), *QUICK]) == 0
    assert re.search(r"256 envs( +[\d,.]+){3}", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--parts", "engine"], "did you mean 'engines'"),
        (["--parts", "checkouts"], "needs --against"),
        (["--against", "nowhere"], "not a checkout"),
        (["--parts", "sheep", "--against", str(Path(__file__).parents[3])], "has no effect"),
    ],
)
def test_a_mistake_is_refused_with_its_reason(arguments, reason, capsys):
    assert main(["speed", *arguments]) == 2
    assert reason in capsys.readouterr().err


def test_the_numpy_baseline_does_the_same_physics():
    with (
        contextlib.closing(NumpyBatch(3)) as plain,
        contextlib.closing(HerdingVectorEnv(3)) as envs,
    ):
        plain.reset(seed=0)
        envs.reset(seed=0)
        for actions in np.random.default_rng(0).uniform(-1, 1, (10, 3, 2)):
            plain.step(actions)
            envs.step(actions)
        expected = envs.batch.engine.positions
        np.testing.assert_allclose(plain.positions.transpose(1, 2, 0), expected, atol=1e-9)
