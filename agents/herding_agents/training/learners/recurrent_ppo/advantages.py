"""Generalised advantage estimation (Schulman and others, 2016), and the scale of the values."""

import torch
from torch import Tensor


def advantages(
    rewards: Tensor, values: Tensor, next_values: Tensor, ends: Tensor, gamma: float, lam: float
) -> Tensor:
    """All are (steps, rows). `next_values` are 0 after a termination, but not at a time limit."""
    deltas = rewards + gamma * next_values - values
    found, following = torch.empty_like(deltas), torch.zeros_like(deltas[0])
    for t in reversed(range(len(deltas))):
        found[t] = following = deltas[t] + gamma * lam * following * ~ends[t]
    return found


def moments(values: Tensor, rows: list[int]) -> Tensor:
    """(2, rows): the mean and the standard deviation of (steps, rows) in each row's variant.

    Each variant has so many `rows`. It is scaled on its own, so that none drowns the rest.
    """
    each = [
        torch.stack([part.mean(), part.std() + 1e-8])[:, None].expand(2, part.shape[1])
        for part in values.split(rows, 1)
    ]
    return torch.cat(each, 1)


def standardised(values: Tensor, scale: Tensor) -> Tensor:
    return (values - scale[0]) / scale[1]
