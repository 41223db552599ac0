"""`--import` on every command, a user's own exceptions, and Ctrl-C while the command starts."""

import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from herding_agents.cli import COMMANDS, main
from herding_env import Trajectory, plugins

ROOT = Path(__file__).parents[3]
SHORT = ["--task.horizon", "2", "--flock.size", "3"]
MODEL = '''
from herding_env.flocks import Cohesion, register_model

@register_model
class Goats(Cohesion):
    model: str = "{name}"
    appetite: float = 1.5
    """How hungry they are."""
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("goats.py").write_text(MODEL.format(name="goats"))
    Path("geese.py").write_text(MODEL.format(name="geese"))
    yield
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_imports_and_says_so(command, capsys):
    assert main([command, "--import", "goats.py", "--help", "--import=geese"]) == 0
    assert "--import FILE_OR_MODULE" in capsys.readouterr().out
    assert {"goats", "geese"} <= plugins.REGISTRIES["flock model"].keys()


def test_help_lists_what_is_registered_with_its_keys(capsys):
    main(["simulate", "--help", "--import", "goats.py"])
    lines = capsys.readouterr().out.splitlines()
    for start, word in [
        ("Flock models:", "goats"),
        ("Tasks:", "drive"),
        ("Observations:", "centre"),
        ("Reward terms:", "straggler"),
        ("  --flock.appetite 1.5", "How hungry they are."),
    ]:
        assert any(line.startswith(start) and word in line for line in lines), start


@pytest.mark.slow
def test_the_import_comes_before_the_config_is_read(capsys):
    arguments = ["simulate", "--flock.model", "goats", "--flock.appetite", "3", *SHORT]
    assert main(arguments) == 2
    assert "--import" in capsys.readouterr().err
    assert main([*arguments, "--import", "goats.py"]) == 0
    assert Trajectory.load("out/simulate/trajectory.npz").config.flock.appetite == 3


def test_an_installed_packages_entry_point_is_loaded(tmp_path, capsys):
    package = tmp_path / "goats-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: goats\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[herding.plugins]\ngoats = goats\n")
    sys.path.append(str(tmp_path))
    plugins.load_entry_points.cache_clear()
    main(["simulate", "--help"])
    assert "--flock.model goats" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--import", "--import needs a file or a module"),
        ("--import --seed 3", "--import needs a file or a module"),
        ("--import absent.py", "absent.py: No such file"),
        ("--import absent", "No module named 'absent'"),
    ],
)
def test_a_mistake_in_the_flag_is_one_line(arguments, message, capsys):
    assert main(["simulate", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def traceback_of(arguments, capsys):
    """What the user sees, whether `main` prints the exception or Python does."""
    try:
        assert main(arguments) == 1
    except Exception:
        sys.excepthook(*sys.exc_info())
    return capsys.readouterr().err


@pytest.mark.parametrize("source", ["faulty.py", "faulty"])
@pytest.mark.parametrize("kind", ["TimeoutError", "BrokenPipeError", "ValueError", "ImportError"])
def test_what_an_imported_file_raises_keeps_its_traceback(kind, source, capsys):
    Path("faulty.py").write_text(f"x = 1\nraise {kind}('mine')")
    printed = traceback_of(["speed", "--import", source], capsys)
    assert 'faulty.py", line 2' in printed
    assert f"{kind}: mine" in printed


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["TimeoutError", "BrokenPipeError", "MemoryError"])
def test_what_a_policy_raises_keeps_its_traceback(kind, capsys):
    Path("faulty.py").write_text(f"def act(observation):\n    raise {kind}")
    printed = traceback_of(["simulate", "--policy", "faulty:act", *SHORT], capsys)
    assert 'faulty.py", line 2, in act' in printed
    assert kind in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        [Path(sysconfig.get_path("scripts"), "herding"), "simulate"],
        ["-m", "herding_agents", "simulate"],
        [ROOT / "scripts/train.py"],
        [ROOT / "scripts/benchmark.py"],
    ],
)
def test_ctrl_c_during_the_slow_imports(command):
    """Python lists each import as it ends, which tells when NumPy's have begun."""
    with subprocess.Popen(
        [sys.executable, "-X", "importtime", *command],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "numpy" in line)
        process.send_signal(signal.SIGINT)
        printed = [line for line in process.stderr if not line.startswith("import time:")]
    assert (process.returncode, printed) == (130, ["herding: interrupted\n"])
