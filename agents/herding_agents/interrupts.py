"""Ctrl-C while the `herding` command is still importing, before its `main` can catch anything.

A `KeyboardInterrupt` inside a compiled library's import can come out as an `ImportError` or an
abort. Nothing has been started yet, so the command leaves at once. The package imports this module
first; a program that uses it as a library keeps its own handling.
"""

import os
import signal
import sys
from pathlib import Path

INTERRUPTED = 130


def end_start_up() -> None:
    """From here on, Ctrl-C raises `KeyboardInterrupt` as usual."""
    if signal.getsignal(signal.SIGINT) is _leave:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _leave(*_: object) -> None:
    os.write(2, b"herding: interrupted\n")
    os._exit(INTERRUPTED)


def _is_the_command() -> bool:
    if sys.argv[0] == "-m":  # Python has not yet found the module, which precedes the arguments.
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "herding_agents"
    # A worker process inherits the command's arguments, but never runs its `main`.
    return Path(sys.argv[0]).name == "herding" and "multiprocessing" not in sys.modules


if _is_the_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, _leave)
