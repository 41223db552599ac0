"""All that a run needs to go on, in one file of plain arrays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from herding_agents.policies.networks import Arrays
from herding_env.formats import FORMAT_VERSION
from herding_env.recording.storage import load_archive, reading, save_archive


class Checkpoint(NamedTuple):
    step: int
    history: list[dict[str, float]]
    """The evaluations so far."""
    arrays: Arrays
    """The state of the learner and of its envs."""

    def save(self, path: Path) -> None:
        header = {"step": self.step, "history": self.history}
        save_archive(path, "checkpoint", FORMAT_VERSION, header, self.arrays, compress=False)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        header, arrays = load_archive(path, "checkpoint", FORMAT_VERSION)
        with reading(path):
            if header["format_version"] < 3:
                arrays |= {name: np.array(count) for name, count in header["counters"].items()}
                _end_episodes(arrays)
            return cls(int(header["step"]), list(header["history"]), arrays)


def _end_episodes(arrays: Arrays) -> None:
    """The envs were not saved, so new episodes follow, and a return must not run on into them."""
    if len(dones := arrays.get("buffer/dones", np.zeros(0))):
        newest = arrays["buffer_position"] - 1
        arrays["buffer/timeouts"][newest, dones[newest] == 0] = dones[newest] = 1
