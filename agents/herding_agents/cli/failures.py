"""How a command ends when something is raised: a message for a mistake, a traceback for a bug."""

import os
import re
import sys
import traceback
from collections.abc import Iterator

from herding_agents import interrupts
from herding_env import HerdingError
from herding_env.plugins import REGISTRIES

_OURS_OR_PYTHONS = {"herding_env", "herding_agents", *sys.stdlib_module_names}
_NOT_A_USERS_FILE = re.compile(r"^[^/]|/(site|dist)-packages/")  # Generated, or installed.


def report(error: BaseException, signal: int) -> int | None:
    """Prints the cause and returns the exit status, or returns None if `error` should go on up.

    Whatever a user's own code raised keeps its traceback. herding's errors carry such an exception
    as their `__cause__`, or as text in `traceback` if it may have crossed from another process.
    `signal` is the one that a `KeyboardInterrupt` stands for.
    """
    # A compiled library may turn Ctrl-C into another error. A failure to save after it is news.
    is_ctrl_c = isinstance(error.__cause__, KeyboardInterrupt)
    is_news = isinstance(error, HerdingError | OSError) and not is_ctrl_c
    if not is_news and any(isinstance(link, KeyboardInterrupt) for link in _chain(error)):
        return _say(interrupts.message(signal), 128 + signal, error)
    if isinstance(error, HerdingError):
        if text := getattr(error, "traceback", ""):
            print(text.rstrip(), file=sys.stderr)
            return _say(error, 1)
        if (cause := error.__cause__) and any(map(_left_herding, _chain(cause))):
            traceback.print_exception(cause)
            return _say(error, 1)
        if _ran_users_code(error):
            traceback.print_exception(error)
        return _say(error, 2 if isinstance(error, ValueError) else 1)
    if _ran_users_code(error):
        return None
    match error:
        case BrokenPipeError():  # As after `| head`. Python would complain of it again at its exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        case FileExistsError():
            return _say(f"{error.filename} is a file, where a folder is needed", 1)
        case OSError() if error.args:
            return _say(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
        case MemoryError():
            return _say("out of memory; use fewer envs, animals or episodes", 1)
    return None


def format_warning(message: object, category: type, filename: str, lineno: int, *_: object) -> str:
    """One line, since Python's own form quotes the source. Only a fault in code needs its place."""
    place = "herding" if category is UserWarning else f"{filename}:{lineno}"
    return f"{place}: warning: {message}\n"


def _say(message: object, status: int, error: BaseException | None = None) -> int:
    notes = getattr(error or message, "__notes__", ())
    print(f"herding: {message}", *notes, sep="\n", file=sys.stderr)
    return status


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        yield error
        seen.add(id(error))
        error = error.__cause__ or error.__context__


def _foreign_frames(error: BaseException) -> Iterator[tuple[str, str]]:
    """The package and the file of each frame that is neither herding's nor Python's."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in _OURS_OR_PYTHONS:
            yield package, frame.f_code.co_filename


def _left_herding(error: BaseException) -> bool:
    """Whether it was raised in foreign code, in this process or in a worker."""
    return error.__traceback__ is None or any(_foreign_frames(error))


def _ran_users_code(error: BaseException) -> bool:
    """Whether it passed through code that is not installed, or through an installed plug-in."""
    records = (record for kind in REGISTRIES.values() for record in kind.records.values())
    plugins = {record["source"].partition(".")[0] for record in records}
    return any(
        package in plugins or not _NOT_A_USERS_FILE.search(file)
        for package, file in _foreign_frames(error)
    )
