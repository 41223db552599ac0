"""The folder that a command writes to, which never holds a mixture of two commands' results."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from herding_env import InputError
from herding_env.recording.storage import LOCK_FILE, exclusive

_EPISODES = r"trajectory(-([2-9]|1[0-2]))?\.(npz|dump)|replay\.html"
_PLANS = r"plan(-\d+)?\.npz|values\.csv"
# What each command writes, and the files by which it knows a folder that it must leave alone.
_FILES = {
    "simulate": (_EPISODES, {"a plan": r"plan(-\d+)?\.npz"}),
    "plan": (f"{_PLANS}|{_EPISODES}", {"a training run": r"run\.json"}),
    "benchmark": (
        r"(results|unfinished)\.csv|summary\.json|(paths|chart-.+)\.(png|pdf|svg)|report\.html",
        {"a sweep": r"sweep\.json", "a fit": r"replay-1\.html"},
    ),
    "fit": (
        r"scenario\.yaml|report\.html|replay-\d+\.html|chart-.+\.(png|pdf|svg)",
        {"a benchmark": r"summary\.json", "a sweep": r"sweep\.json"},
    ),
}


@contextlib.contextmanager
def output_folder(folder: Path, command: str) -> Iterator[Callable[[], None]]:
    """Makes the folder, and keeps other commands out of it.

    Yields a function that removes what the command wrote there before. Call it only once the new
    results are at hand, so that a failure costs nothing.
    """
    own, foreign = _FILES[command]

    def matching(pattern: str) -> list[Path]:
        return [path for path in folder.iterdir() if re.fullmatch(pattern, path.name)]

    def clear() -> None:
        for path in matching(own):
            path.unlink()

    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for what, pattern in foreign.items():
        if matching(pattern):
            raise InputError(
                f"{folder} holds {what}, which these files would be mixed with; "
                f"choose another --out, such as {folder / command}"
            )
    with exclusive(folder, "at work"):
        try:
            yield clear
        finally:  # A command that was refused leaves no empty folder.
            if new_folders and list(folder.iterdir()) == [folder / LOCK_FILE]:
                with contextlib.suppress(OSError):
                    (folder / LOCK_FILE).unlink()
                    for made in new_folders:
                        made.rmdir()
