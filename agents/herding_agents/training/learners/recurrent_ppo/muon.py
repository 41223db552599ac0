"""Muon (Jordan and others, 2024): momentum whose singular values are all set to about 1.

It gets further than Adam for the same change in the policy. Torch's own computes in bfloat16, for
which many processors have no instructions.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _NARROWEST = 0.9, 8
# At this size a step moves each weight about as far as one of Adam's with the same learning rate.
_SIZE = 0.3
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.775, 2.0315), 4


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        for weights in (one for one in group["params"] if one.grad is not None):
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            ahead = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM)
            size = group["lr"] * _SIZE * max(weights.shape) ** 0.5
            weights.sub_(orthogonalised(ahead), alpha=size)


def orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    (a, b, c), x = _NEWTON_SCHULZ, matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        square = x @ x.T
        x = x.addmm(square.addmm(square, square, beta=b, alpha=c), x, beta=a)
    return x  # type: ignore[no-any-return]


def optimisers_for(model: torch.nn.Module) -> dict[str, torch.optim.Optimizer]:
    """Muon for its matrices, and Adam for biases and for narrow layers."""
    matrices, others = list[Tensor](), list[Tensor]()
    for weights in model.parameters():
        is_matrix = weights.dim() == 2 and min(weights.shape) >= _NARROWEST
        (matrices if is_matrix else others).append(weights)
    return {"muon": Muon(matrices), "adam": torch.optim.Adam(others, eps=1e-5, fused=True)}
