"""All that a run needs to go on, in one file of plain arrays.

Stable-Baselines3's own files are pickles, which can run code when they are opened.
"""

import dataclasses
from pathlib import Path
from typing import Any, Self

import torch

from herding_env.recording.storage import load_archive, reading, save_archive

CHECKPOINT_VERSION = 1

_BUFFER_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def _optimisers(learner: Any) -> dict[str, Any]:
    if not hasattr(learner, "actor"):
        return {"policy": learner.policy.optimizer}
    found = {"actor": learner.actor.optimizer, "critic": learner.critic.optimizer}
    if hasattr(learner, "ent_coef_optimizer"):
        found["entropy"] = learner.ent_coef_optimizer
    return found


def _weights(learner: Any) -> dict[str, torch.Tensor]:
    weights = {f"weights/{name}": value for name, value in learner.policy.state_dict().items()}
    if hasattr(learner, "log_ent_coef"):
        weights["weights/log_ent_coef"] = learner.log_ent_coef.detach()
    return weights


@dataclasses.dataclass(frozen=True, eq=False)
class Checkpoint:
    step: int
    history: list[dict[str, float]]
    """The evaluations so far."""
    counters: dict[str, int]
    arrays: dict[str, Any]

    @classmethod
    def of(cls, learner: Any, history: list[dict[str, float]]) -> Self:
        """Shares memory with the learner, so save it before that takes another step."""
        arrays = {name: value.numpy() for name, value in _weights(learner).items()}
        for name, optimiser in _optimisers(learner).items():
            for index, moments in optimiser.state_dict()["state"].items():
                for key, value in moments.items():
                    arrays[f"optimiser/{name}/{index}/{key}"] = value.numpy()
        counters = {"updates": learner._n_updates}
        if buffer := getattr(learner, "replay_buffer", None):
            counters["buffer_position"] = buffer.pos
            for name in _BUFFER_ARRAYS:
                arrays[f"buffer/{name}"] = getattr(buffer, name)[: buffer.size()]
        return cls(learner.num_timesteps, history, counters, arrays)

    def restore(self, learner: Any) -> None:
        learner.num_timesteps, learner._n_updates = self.step, self.counters["updates"]
        for name, value in _weights(learner).items():
            value.numpy()[...] = self.arrays[name]
        for name, optimiser in _optimisers(learner).items():
            state = optimiser.state_dict()
            for path, value in self.arrays.items():
                if path.startswith(f"optimiser/{name}/"):
                    *_, index, key = path.split("/")
                    state["state"].setdefault(int(index), {})[key] = torch.tensor(value)
            optimiser.load_state_dict(state)
        if buffer := getattr(learner, "replay_buffer", None):
            for name in _BUFFER_ARRAYS:
                saved = self.arrays[f"buffer/{name}"]
                getattr(buffer, name)[: len(saved)] = saved
            buffer.pos = self.counters["buffer_position"]
            buffer.full = len(saved) == buffer.buffer_size
            # New episodes follow, and a return must not run on into them.
            buffer.dones[buffer.pos - 1] = buffer.timeouts[buffer.pos - 1] = 1

    def save(self, path: Path) -> None:
        header = {"step": self.step, "history": self.history, "counters": self.counters}
        save_archive(path, "checkpoint", CHECKPOINT_VERSION, header, self.arrays, compress=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = load_archive(path, "checkpoint", CHECKPOINT_VERSION)
        with reading(path):
            return cls(int(header["step"]), list(header["history"]), header["counters"], arrays)
