"""The state of a torch optimiser as plain arrays."""

import numpy as np
import torch

from herding_agents.policies.networks import Arrays


def optimiser_state(name: str, optimiser: torch.optim.Optimizer) -> Arrays:
    return {
        f"optimiser/{name}/{index}/{key}": np.asarray(
            value.cpu() if torch.is_tensor(value) else value
        )
        for index, moments in optimiser.state_dict()["state"].items()
        for key, value in moments.items()
        if value is not None
    }


def restore_optimiser(name: str, optimiser: torch.optim.Optimizer, state: Arrays) -> None:
    whole = optimiser.state_dict()
    for path, array in state.items():
        if path.startswith(f"optimiser/{name}/"):
            *_, index, key = path.split("/")
            whole["state"].setdefault(int(index), {})[key] = torch.tensor(array)
    optimiser.load_state_dict(whole)
