"""All that a model needs to go on, as plain arrays.

Stable-Baselines3's own files are pickles, which can run code when they are opened.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from herding_agents.policies.networks import Arrays

_BUFFER_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def state_of(model: Any) -> tuple[dict[str, int], Arrays]:
    """Its counters, and arrays that share its memory."""
    arrays = {name: value.numpy() for name, value in _weights(model).items()}
    for name, optimiser in _optimisers(model).items():
        for index, moments in optimiser.state_dict()["state"].items():
            for key, value in moments.items():
                if value is not None:
                    arrays[f"optimiser/{name}/{index}/{key}"] = np.asarray(value)
    counters = {"updates": model._n_updates}
    if buffer := getattr(model, "replay_buffer", None):
        counters["buffer_position"] = buffer.pos
        for name in _BUFFER_ARRAYS:
            arrays[f"buffer/{name}"] = getattr(buffer, name)[: buffer.size()]
    return counters, arrays


def restore_state(model: Any, counters: Mapping[str, int], arrays: Arrays) -> None:
    model._n_updates = counters["updates"]
    for name, value in _weights(model).items():
        value.numpy()[...] = arrays[name]
    for name, optimiser in _optimisers(model).items():
        state = optimiser.state_dict()
        for path, array in arrays.items():
            if path.startswith(f"optimiser/{name}/"):
                *_, index, key = path.split("/")
                state["state"].setdefault(int(index), {})[key] = torch.tensor(array)
        optimiser.load_state_dict(state)
    if buffer := getattr(model, "replay_buffer", None):
        for name in _BUFFER_ARRAYS:
            saved = arrays[f"buffer/{name}"]
            getattr(buffer, name)[: len(saved)] = saved
        buffer.pos = counters["buffer_position"]
        buffer.full = len(saved) == buffer.buffer_size
        # New episodes follow, and a return must not run on into them.
        newest = buffer.pos - 1
        buffer.timeouts[newest, buffer.dones[newest] == 0] = 1
        buffer.dones[newest] = 1


def _optimisers(model: Any) -> dict[str, torch.optim.Optimizer]:
    if not hasattr(model, "actor"):
        return {"policy": model.policy.optimizer}
    found = {"actor": model.actor.optimizer, "critic": model.critic.optimizer}
    if getattr(model, "ent_coef_optimizer", None):
        found["entropy"] = model.ent_coef_optimizer
    return found


def _weights(model: Any) -> dict[str, torch.Tensor]:
    weights = {f"weights/{name}": value for name, value in model.policy.state_dict().items()}
    if getattr(model, "log_ent_coef", None) is not None:
        weights["weights/log_ent_coef"] = model.log_ent_coef.detach()
    if anchor := getattr(model, "anchor", None):
        weights |= {f"anchor/{name}": value for name, value in anchor.actor.state_dict().items()}
    return weights
