"""The layers with weights: an encoder of sets, a memory, and a head that gives the action."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from herding_agents.policies.networks.recurrent.sets import Sets

_MASKED_SCORE, _SHARPNESS = -1e4, 4
# The memory's cells begin by forgetting over 2 to about 100 steps.
_GATE_BIASES = (0.0, -4.5)


class AttentionPool(nn.Module):
    """Weighted means of a set's tokens. Each head learns which tokens it heeds.

    A mean depends on neither their order nor their number, and a sharp head can pick out one.
    """

    def __init__(self, numbers: int, width: int, heads: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(numbers, width, bias=False)  # A token's last number is the bias's.
        self.score = nn.Linear(width, heads, bias=False)
        self.mix = nn.Linear(heads * numbers, outputs, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        # With the tokens along the last axis, the products of matrices have long rows.
        hidden = (self.hidden.weight @ tokens.flatten(0, 1).T).relu_()
        scores = (_SHARPNESS * self.score.weight @ hidden).reshape(-1, *tokens.shape[:2])
        weights = (scores + _MASKED_SCORE * (1 - tokens[..., -1])).softmax(2)
        return self.mix((weights.transpose(0, 1) @ tokens).flatten(1))  # type: ignore[no-any-return]


class SetEncoder(nn.Module):
    """From `Sets` that are shaped like `example`, but for their counts, to (views, outputs)."""

    def __init__(self, example: Sets, outputs: int) -> None:
        super().__init__()
        own, sheep, dogs, walls = (part.shape[-1] for part in example)
        self.own = nn.Linear(own, outputs)
        sizes = (sheep, 24, 6), (dogs, 8, 2), (walls, 16, 4)
        self.pools = nn.ModuleList(AttentionPool(*each, outputs) for each in sizes)

    def forward(self, sets: Sets) -> Tensor:
        total: Tensor = self.own(sets.own)
        for pool, tokens in zip(self.pools, sets[1:], strict=True):
            if tokens.shape[1]:
                total = total + pool(tokens)
        return total.relu()


class MinGRU(nn.Module):
    """h ← (1 − z)·h + z·h̃ (Feng and others, 2024).

    Neither z nor h̃ depends on h, so one product of matrices serves a whole sequence.
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size, self.gates = size, nn.Linear(inputs, 2 * size)
        self.gates.bias.data[:size] = torch.linspace(*_GATE_BIASES, size)

    def forward(self, inputs: Tensor, memory: Tensor, starts: Tensor) -> Tensor:
        """The memory after each of (steps, views) inputs. It is cleared where an episode starts."""
        gate, candidate = self.gates(inputs).chunk(2, -1)
        z, memories = gate.sigmoid(), []
        keeps, adds = (1 - z) * ~starts[..., None], z * candidate.tanh()
        for keep, add in zip(keeps.unbind(), adds.unbind(), strict=True):
            memories.append(memory := add.addcmul(keep, memory))
        return torch.stack(memories)


class RecurrentActor(nn.Module):
    """The `encoder`, then a memory of this size, and then hidden layers of these `widths`."""

    has_compass = False
    """Whether its `Sets` show a point dog the world's x axis, in place of its heading."""

    def __init__(
        self, encoder: nn.Module, example: Sets, memory: int, widths: Sequence[int], axes: int
    ) -> None:
        super().__init__()
        with torch.no_grad():
            features = encoder.eval()(example).shape[1]
        self.encoder, self.memory_size, self.latent_size = encoder, memory, features + memory
        self.memory = MinGRU(features, memory) if memory else None
        self.head = perceptron([self.latent_size, *widths, axes])

    def remember(self, features: Tensor, memory: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """For (steps, views) features: what the head takes, and the last memory."""
        if self.memory is None:
            return features, memory
        memories = self.memory(features, memory, starts)
        return torch.cat([features, memories], -1), memories[-1]

    def forward(self, sets: Sets, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One step: the actions, in the axes of the `sets`, and the next memory."""
        features = self.encoder(sets)[None]
        goes_on = torch.zeros_like(features[..., 0], dtype=torch.bool)
        latent, memory = self.remember(features, memory, goes_on)
        return self.head(latent[0]), memory


def perceptron(widths: Sequence[int]) -> nn.Sequential:
    """Its outputs begin near 0."""
    *hidden, last = (nn.Linear(*pair) for pair in itertools.pairwise(widths))
    last.weight.data *= 0.1
    last.bias.data[:] = 0
    return nn.Sequential(*(one for layer in hidden for one in (layer, nn.ReLU(inplace=True))), last)
