"""Keeping an actor near the policy that it started from, until its new critic can be trusted.

A critic gets the values right long before it gets their slope by the action right. An actor that
follows that slope unchecked loses much of what it knew, however slowly it follows.
"""

import copy
from collections.abc import Callable
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor, nn


class Anchor:
    """Adds `weight`·|action − initial action|² to the loss of an actor that a critic judges.

    Args:
        model: An off-policy model.
        actor: The initial policy, from the model's observations to actions. It is copied.
    """

    def __init__(self, model: BaseAlgorithm, actor: nn.Module) -> None:
        self.actor, self.weight = copy.deepcopy(actor).requires_grad_(False), 0.0
        critic = model.critic  # type: ignore[attr-defined]
        for method in ("forward", "q1_forward"):
            setattr(critic, method, self._with_penalty(getattr(critic, method)))

    def _with_penalty(self, judge: Callable[[Tensor, Tensor], Any]) -> Callable[..., Any]:
        def judge_with_penalty(observations: Tensor, actions: Tensor) -> Any:
            values = judge(observations, actions)
            if not actions.requires_grad:  # They are stored ones, and the critic is learning.
                return values
            gaps = actions - self.actor(observations)
            penalty = self.weight * gaps.square().sum(dim=1, keepdim=True)
            if isinstance(values, Tensor):
                return values - penalty
            return tuple(own - penalty for own in values)

        return judge_with_penalty
