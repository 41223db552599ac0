"""Why a setting has no effect."""

from collections.abc import Mapping
from typing import Self


class Reason(str):
    """A clause that can follow "because", with the dotted keys that decide it.

    `Reason("{} is 0", "dogs.count")` reads "dogs.count is 0".
    """

    deciders: tuple[str, ...]

    def __new__(cls, clause: str, *deciders: str) -> Self:
        for key in deciders:
            clause = clause.replace("{}", key, 1)
        reason = super().__new__(cls, clause)
        reason.deciders = deciders
        return reason


NO_DOGS = Reason("{} is 0", "dogs.count")


def decided_by(selector: str, unused: Mapping[str, str]) -> dict[str, Reason]:
    """The `unused_keys` of a class. Plain text stands for a reason that its `selector` decides."""
    return {
        key: why if isinstance(why, Reason) else Reason(why, selector)
        for key, why in unused.items()
    }
