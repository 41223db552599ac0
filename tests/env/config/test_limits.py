"""Past a limit, input is refused before memory is taken. At it, it is accepted."""

import functools
import io
import tracemalloc
import zipfile

import numpy as np
import pytest

from herding_agents import run_benchmark, simulate
from herding_agents.training.config import load_experiment
from herding_env import (
    FormatError,
    HerdingEnv,
    HerdingError,
    HerdingVectorEnv,
    Trajectory,
    load_config,
)
from herding_env.config.files.yaml_files import parse_yaml
from herding_env.recording import storage

NATIVE = {"engine.forces": "native"}


def assert_refused_early(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(HerdingError, match=message):
            call()
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("envs", "config", "message"),
    [
        (1, {"flock.size": 10_001}, "limit of 10,000"),
        (1, {"flock.size": 200_001, "flock.model": "boids"}, "flock.size.*200000"),
        (1, {"flock.size": 10**30}, "flock.size"),
        (1, {"dogs.count": 65}, "dogs.count.*64"),
        (1, {"task.horizon": 1_000_001}, "task.horizon.*1000000"),
        (
            1,
            {"task.horizon": 1e6, "engine": {"timestep": 0.05, "control_period": 0.05}},
            "10,000,000 steps",
        ),
        (1, {"engine": {"timestep": 1e-6, "control_period": 2}}, "1,000,000 timesteps"),
        (1, {"engine.threads": 257}, "engine.threads.*256"),
        (1, {"task.waypoints": [[0, 0]] * 1001}, "task.waypoints.*1000"),
        (1, {"terrain.obstacles": [[500, 0, 1]] * 33}, "terrain.obstacles.*32"),
        (0, {}, "from 1 to 65,536"),
        (65_537, {}, "from 1 to 65,536"),
        (10**18, {}, "from 1 to 65,536"),
        (257, NATIVE, "from 1 to 256"),
        (6, {**NATIVE, "flock.size": 10_000}, "250,000,000 pairs"),
        (5000, {"flock.size": 1000}, "5,000,000 animals"),
    ],
)
def test_envs(envs, config, message):
    assert_refused_early(lambda: HerdingVectorEnv(envs, config=config), message)


@pytest.mark.parametrize(
    "config",
    [
        {"flock.size": 10_000, "dogs.count": 64, "task.horizon": 1e6},
        {"flock.size": 200_000, "flock.model": "boids"},
    ],
)
def test_an_env_at_the_limits_can_be_made(config):
    assert HerdingEnv(config=config).config.flock.size == config["flock.size"]


def aliases(levels):
    lines = ["a0: &a0 [1]"]
    return "\n".join(lines + [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(levels)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 1_000_001, "1,000,000 bytes"),
        ("a: " + "{a: " * 100_000, "20 levels"),
        ("a: " + "[" * 21 + "]" * 21, "20 levels"),
        ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30)), "20 lev"),
        (aliases(12), "100,000 values"),
        ("a: &a [*a]", "no finished anchor"),
        ("? " + "a." * 400_000 + "\n: 1", "unknown setting"),
    ],
    ids=["bytes", "mappings", "lists", "alias chain", "alias bomb", "alias loop", "dots"],
)
@pytest.mark.slow
def test_files(tmp_path, text, message):
    (tmp_path / "big.yaml").write_text(text)
    assert_refused_early(lambda: load_config(None, tmp_path / "big.yaml"), f"big.yaml.*{message}")


def test_aliases_within_the_limit_are_expanded():
    assert np.shape(parse_yaml(aliases(3), "text")["a3"]) == (9, 9, 9, 1)


@pytest.mark.slow
def test_dicts_from_python():
    loop = {}
    loop["flock"] = loop
    assert_refused_early(lambda: load_config(None, loop), "20 levels")
    bomb = functools.reduce(lambda inner, _: dict.fromkeys("abcdefgh", inner), range(18), {})
    assert_refused_early(lambda: load_config(None, bomb), "100,000 values")


def test_recordings_and_training():
    large = load_config(None, {"flock.size": 1000, "task.horizon": 1e6})
    assert_refused_early(lambda: simulate("idle", large), "limit of 500,000,000")
    assert_refused_early(lambda: run_benchmark(["idle"], large, 1000), "limit of 500,000,000")
    assert_refused_early(lambda: run_benchmark(["idle"], large, 10**12), "100,000")
    for key, value in [("envs", 4097), ("buffer_size", 10**9), ("network", [4097])]:
        training = functools.partial(load_experiment, None, {"training": {key: value}})
        assert_refused_early(training, f"training.{key}")


def test_an_archive_that_unpacks_to_too_much(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_ARCHIVE_BYTES", 1000)
    storage.save_archive(tmp_path / "a.npz", "trajectory", 1, {}, {"zeros": np.zeros(1000)})
    with pytest.raises(FormatError, match="unpacks to over 1,000 bytes"):
        Trajectory.load(tmp_path / "a.npz")


def test_an_array_that_claims_more_than_its_file_holds(tmp_path):
    storage.save_archive(tmp_path / "a.npz", "trajectory", 1, {}, {})
    claim = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(claim, header)
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
        archive.writestr("actions.npy", claim.getvalue())
    with pytest.raises(FormatError, match="damaged"):
        Trajectory.load(tmp_path / "a.npz")
