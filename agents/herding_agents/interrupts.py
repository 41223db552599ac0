"""Ctrl-C and SIGTERM. Both raise `KeyboardInterrupt`, so that one path cleans up after either.

The package imports this module first. Until the `herding` command has started, either signal ends
it at once: there is nothing to clean up, and an exception inside a compiled library's import can
come out as an abort. A program that uses the package as a library keeps its own handling.
"""

import contextlib
import dataclasses
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# `timeout` and other launchers send one signal twice: to the process, and to its group.
_ECHO_SECONDS = 0.1
_SECONDS_TO_CLEAN_UP = 2.0


@dataclasses.dataclass
class Stop:
    """A signal handler that remembers the first signal."""

    is_deferred: bool = False
    number: int = 0
    time: float = 0.0

    @property
    def requested(self) -> bool:
        """Whether a signal has come."""
        return bool(self.number)

    def __call__(self, number: int, _frame: object) -> None:
        if not self.requested:
            self.number, self.time = number, time.monotonic()
            if not self.is_deferred:
                raise KeyboardInterrupt
        elif number == signal.SIGINT and time.monotonic() - self.time > _ECHO_SECONDS:
            raise KeyboardInterrupt


@contextlib.contextmanager
def deferred() -> Iterator[Stop]:
    """For a loop that saves first: a signal only sets `stop.requested`. A second Ctrl-C raises."""
    outer = signal.getsignal(signal.SIGTERM)
    with _handled_by(stop := Stop(is_deferred=True), _SIGNALS):
        try:
            yield stop
        finally:
            if isinstance(outer, Stop) and stop.requested:  # It decides the command's exit status.
                outer.number, outer.time = stop.number, stop.time


@contextlib.contextmanager
def stoppable(stop: Stop) -> Iterator[None]:
    """For a command: a signal raises, and a second Ctrl-C ends the process even if that fails."""
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    with _handled_by(stop, heeded), contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            # Python runs no handler while it is inside LAMMPS, but does write signals to a pipe.
            (reader, writer), ended = os.pipe(), threading.Event()
            os.set_blocking(writer, False)
            undo.callback(os.close, writer)
            undo.callback(ended.set)
            undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer))
            threading.Thread(target=_watch, args=(reader, ended), daemon=True).start()
        yield


def message(number: int) -> str:
    """What to say of a command that the signal `number` has stopped."""
    return "terminated" if number == signal.SIGTERM else "interrupted"


@contextlib.contextmanager
def _handled_by(stop: Stop, numbers: Iterable[signal.Signals]) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                undo.callback(signal.signal, number, signal.signal(number, stop))
        yield


def _watch(reader: int, ended: threading.Event) -> None:
    """Ends the process if the command has not `ended` soon after a second Ctrl-C."""
    presses = []
    while number := os.read(reader, 1):
        if number[0] == signal.SIGINT:
            presses.append(time.monotonic())
            if presses[-1] - presses[0] > _ECHO_SECONDS and not ended.wait(_SECONDS_TO_CLEAN_UP):
                _leave(signal.SIGINT)
    os.close(reader)


def _leave(number: int, _frame: object = None) -> None:
    os.write(2, f"herding: {message(number)}\n".encode())
    os._exit(128 + number)


def _is_the_command() -> bool:
    if sys.argv[0] == "-m":  # Python has not yet found the module, which precedes the arguments.
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "herding_agents"
    # A worker process inherits the command's arguments, but never runs its `main`.
    return Path(sys.argv[0]).name == "herding" and "multiprocessing" not in sys.modules


if _is_the_command():
    for _number in _SIGNALS:
        if signal.getsignal(_number) != signal.SIG_IGN:
            signal.signal(_number, _leave)
