"""The actor, and a critic that shares its encoder and its memory."""

import torch
from torch import Tensor

from herding_agents.policies.networks.recurrent.layers import RecurrentActor, perceptron

_CRITIC_WIDTH = 64


class ActorCritic(torch.nn.Module):
    """The critic also takes `critic_inputs` numbers of its own, which may be of the true state."""

    def __init__(self, actor: RecurrentActor, critic_inputs: int) -> None:
        super().__init__()
        self.actor = actor
        self.critic = perceptron([actor.latent_size + critic_inputs, _CRITIC_WIDTH, 1])

    def forward(
        self, features: Tensor, critic_inputs: Tensor, memory: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For (steps, rows) of the encoder's features: mean actions, values, the last memory."""
        latent, memory = self.actor.remember(features, memory, starts)
        values = self.critic(torch.cat([latent, critic_inputs], -1))
        return self.actor.head(latent), values[..., 0], memory
