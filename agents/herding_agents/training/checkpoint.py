"""All that a run needs to go on, in one file of plain arrays."""

import dataclasses
from pathlib import Path
from typing import Self

from herding_agents.policies.networks import Arrays
from herding_env.recording.storage import load_archive, reading, save_archive

CHECKPOINT_VERSION = 2


@dataclasses.dataclass(frozen=True, eq=False)
class Checkpoint:
    step: int
    history: list[dict[str, float]]
    """The evaluations so far."""
    counters: dict[str, int]
    arrays: Arrays

    def save(self, path: Path) -> None:
        header = {"step": self.step, "history": self.history, "counters": self.counters}
        save_archive(path, "checkpoint", CHECKPOINT_VERSION, header, self.arrays, compress=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = load_archive(path, "checkpoint", CHECKPOINT_VERSION)
        with reading(path):
            return cls(int(header["step"]), list(header["history"]), header["counters"], arrays)
