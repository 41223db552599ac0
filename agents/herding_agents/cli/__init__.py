"""The `herding` command. Each subcommand is a module here, with an `Options` class and `run`."""

import contextlib
import importlib
import importlib.metadata
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import tyro

from herding_agents import interrupts
from herding_agents.cli import failures
from herding_agents.cli.help import IMPORT_HELP, describe_keys
from herding_agents.cli.options import EnvOptions, split_imports, split_settings
from herding_env import HerdingError, InputError, import_plugins
from herding_env.errors import suggest
from herding_env.plugins import load_entry_points

COMMANDS = {
    "simulate": "run one episode, and write its trajectory and replay",
    "play": "steer the dog with the mouse, and compare your score",
    "train": "train a policy, or resume a run",
    "benchmark": "compare policies on identical starts",
    "suite": "score policies on ten families of hard, unseen levels",
    "tune": "optimise a heuristic's settings",
    "fit": "fit a flock model to tracks of real animals",
    "draw": "make a poster, a video or a replay from saved trajectories",
    "table": "print finished scores as Markdown or LaTeX",
    "curves": "draw learning curves over seeds, from runs or sweeps",
    "plan": "search for the best open-loop actions from one start",
    "sweep": "run a grid of benchmarks or training runs",
    "validate": "check the physics against closed forms and published figures",
    "speed": "measure the engine's speed",
    "export": "write a stand-alone LAMMPS input deck",
    "onnx": "write a trained network as an ONNX file",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for a mistake in the input, 1 for another failure."""
    stop = interrupts.Stop()
    with _plain_messages():
        try:
            status = _dispatch(sys.argv[1:] if arguments is None else arguments, stop)
            sys.stdout.flush()
        except (Exception, KeyboardInterrupt) as error:
            if (failed := failures.report(error, stop.number or signal.SIGINT)) is None:
                raise
            return failed
    # A command that saves its work and returns was still cut short, which a scheduler must know.
    return 128 + stop.number if stop.number == signal.SIGTERM else status


@contextlib.contextmanager
def _plain_messages() -> Iterator[None]:
    """Warnings take one line, and a name that the terminal cannot encode is escaped."""
    with contextlib.ExitStack() as undo:
        undo.callback(setattr, warnings, "formatwarning", warnings.formatwarning)
        warnings.formatwarning = failures.format_warning  # type: ignore[assignment]
        if isinstance(sys.stdout, io.TextIOWrapper):
            undo.callback(sys.stdout.reconfigure, errors=sys.stdout.errors)
            sys.stdout.reconfigure(errors="backslashreplace")
        yield


def _dispatch(arguments: Sequence[str], stop: interrupts.Stop) -> int:
    if not Path(__file__).exists():
        raise HerdingError("cannot run from a zip, as it reads its own files; install it with pip")
    sources, arguments = split_imports(arguments)
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help", "help"):
        print("usage: herding COMMAND [--help] [OPTIONS]\n")
        print("\n".join(f"  {command:10} {purpose}" for command, purpose in COMMANDS.items()))
        print(IMPORT_HELP)
        return 0
    if name == "--version":
        print("herding-gym", importlib.metadata.version("herding-gym"))
        return 0
    if name not in COMMANDS:
        raise InputError(f"unknown command '{name}'; {suggest(name, COMMANDS)}")
    command = importlib.import_module(f"{__name__}.{name}")
    load_entry_points()
    import_plugins(*sources)
    with interrupts.stoppable(stop):
        return _run(command, name, rest)


def _run(command: ModuleType, name: str, arguments: list[str]) -> int:
    takes_settings = issubclass(command.Options, EnvOptions)
    settings, arguments = split_settings(arguments) if takes_settings else ({}, arguments)
    if "training" in settings and "training" not in command.Options.extra_sections():
        raise InputError(f"--training flags have no effect, because {name} trains nothing")
    try:
        options = tyro.cli(command.Options, args=arguments, prog=f"herding {name}")
    except SystemExit as stop:
        if not stop.code:
            print(IMPORT_HELP)
            if takes_settings:
                print(describe_keys(command.Options.extra_sections()))
        return int(stop.code or 0)
    if takes_settings:
        options.settings = settings
    vars(options).update({key: _with_home(value) for key, value in vars(options).items()})
    return int(command.run(options) or 0)


def _with_home(value: object) -> object:
    """A shell leaves the ~ in --out=~/runs."""
    if isinstance(value, tuple):
        return tuple(map(_with_home, value))
    return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111
