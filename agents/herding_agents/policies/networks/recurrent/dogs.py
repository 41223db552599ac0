"""A recurrent network as one torch module for a whole env, in which every dog runs it."""

import torch
from torch import Tensor

from herding_agents.policies.networks.module import in_blocks
from herding_agents.policies.networks.recurrent.layers import RecurrentActor
from herding_agents.policies.networks.recurrent.sets import Columns, Sets, sets_of, turned_back
from herding_agents.policies.networks.recurrent.tensor_sets import Views, tensor_sets
from herding_env import Config


class RecurrentDogs(torch.nn.Module):
    """From observations and the memory to actions and the next memory.

    Observations are (size,) or (envs, size), and the memory is (envs, dogs, cells). It is zeros at
    an episode's start, which is also what None means.
    """

    def __init__(self, actor: RecurrentActor, config: Config) -> None:
        super().__init__()
        self.actor, self._axes = actor, config.dimensions
        self._columns = Columns.of(config, actor.has_compass)
        self.memory_shape = config.dogs.count, actor.memory_size

    def in_blocks(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """As a call, but an env's last digits do not depend on how many others there are."""
        views = observations.reshape(-1, self._columns.size).numpy()
        sets, turn = sets_of(views, self._columns)
        inputs = [
            map(torch.from_numpy, in_blocks(part.numpy())) for part in (*sets, memory.flatten(0, 1))
        ]
        blocks = [self.actor(Sets(*block), own) for *block, own in zip(*inputs, strict=True)]
        actions, following = (torch.cat(parts)[: len(views)] for parts in zip(*blocks, strict=True))
        return self._for_envs(turned_back(actions, turn)), following.reshape(memory.shape)

    def forward(self, observations: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if observations.dim() == 1:
            actions, following = self.forward(observations[None], memory)
            return actions[0], following
        if memory is None:
            memory = observations.new_zeros(len(observations), *self.memory_shape)
        rows = observations.double().reshape(-1, self._columns.size)
        sets, turn = tensor_sets(Views.of(rows, self._columns), self.actor.has_compass)
        actions, following = self.actor(sets, memory.flatten(0, 1))
        return self._for_envs(turned_back(actions, turn)), following.reshape(memory.shape)

    def _for_envs(self, actions: Tensor) -> Tensor:
        return actions.reshape(-1, self.memory_shape[0] * self._axes).clamp(-1, 1)
