"""The package's exceptions. Each message names the cause, so the CLI prints it as it is."""

import dataclasses
import difflib
from collections.abc import Iterable

from gymnasium.error import ResetNeeded


class HerdingError(Exception):
    """The base of every exception that this project raises on purpose."""


@dataclasses.dataclass(frozen=True)
class Problem:
    """What is wrong with the setting of a dotted `key`, or with no one setting if that is empty."""

    key: str
    cause: str

    def __str__(self) -> str:
        return f"{self.key}: {self.cause}" if self.key else self.cause


class ConfigError(HerdingError, ValueError):
    """A setting is unknown, unreadable or impossible.

    Each of its `problems` has a `key` and a `cause`. `source` names the files that they are in.
    """

    def __init__(self, *problems: Problem | str, source: object = None) -> None:
        super().__init__(*problems)
        self.problems = [
            item if isinstance(item, Problem) else Problem("", str(item)) for item in problems
        ]
        self.source = str(source or "")

    def __str__(self) -> str:
        text = "\n".join(map(str, self.problems))
        return f"{self.source}: {text}" if self.source else text


class InputError(HerdingError, ValueError):
    """An action, a reset option or another argument cannot be used. Nothing was changed."""


class PluginError(HerdingError, ValueError):
    """A user's file cannot be imported, or something that it registered gave an unusable value."""


class FormatError(HerdingError, ValueError):
    """A stored file is damaged, of another kind, or from a newer version."""


class NotReadyError(HerdingError, ResetNeeded, RuntimeError):
    """The env is closed, or needs a reset first."""


class SimulationError(HerdingError, RuntimeError):
    """LAMMPS failed. The flocks numbered in `flocks` need a reset; the others took their step."""

    def __init__(self, message: str, flocks: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.flocks = tuple(flocks)


class DivergenceError(SimulationError):
    """An animal's position or velocity grew beyond all bounds."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the near miss, or else every choice."""
    known = list(choices)
    spellings = {choice.lower(): choice for choice in known}
    near = difflib.get_close_matches(str(word).lower(), spellings, n=1)
    return f"did you mean '{spellings[near[0]]}'?" if near else f"choose from {', '.join(known)}"
