"""One dog's `entities` as sets of tokens: a token for each sheep, other dog and beam.

This layer has no weights. It turns each view so that the target lies along x, which spares the
network from learning every direction anew, and it squeezes lengths into a fixed range. It treats
every animal alike, and knows nothing of the task.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from herding_agents.policies.networks.complex_tensors import Complex
from herding_env import Config
from herding_env.observations.entities import entity_parts
from herding_env.observations.layout import Layout

_TINY = 1e-6
_FAR = 100.0


class Sets(NamedTuple):
    """A token's last number is 1. One that is masked is all zeros, and a set may have no tokens."""

    own: Tensor
    """(views, numbers)"""
    sheep: Tensor
    """(views, tokens, numbers), and likewise the other two."""
    dogs: Tensor
    walls: Tensor
    """The points at which beams meet a wall."""


class _List(NamedTuple):
    """Of the animals in one list. Each tensor is (views, rows), and 0 where a row is masked."""

    vectors: list[Complex]
    heights: list[Tensor]
    mask: Tensor


class SetReader(torch.nn.Module):
    """From views, (views, size), of an env with this config, to `Sets` and how each was turned."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        layout = Layout(entity_parts(config))
        self.size, self._columns, self._axes = layout.size, layout.columns, config.dimensions
        self._others = min(len(layout.columns["dogs"]), config.dogs.count - 1)
        self._first_beam = int(layout.columns["keep_out"]) + 1
        self._beams = config.sensing.rays * config.terrain.has_walls
        self._beam_range = layout.bounds()[1, layout.columns["beams"]].max(initial=0).item()

    def forward(self, views: Tensor) -> tuple[Sets, Complex]:
        own = views[:, : self._first_beam].T[..., None]
        vectors, (is_robot, goal_radius, keeps_out) = own[:-3], own[-3:]
        target, velocity, heading, action = vectors.split([self._axes] * 2 + [2, self._axes])
        to_target = Complex(target[0] + _TINY, target[1])
        turn = _unit(to_target).conj()
        sheep = self._list(views, "sheep", len(self._columns["sheep"]), [self._axes] * 3, turn)
        centre = _mean(sheep.vectors[0], sheep.mask)
        dogs = None
        if self._others:
            dogs = self._list(views, "dogs", self._others, [self._axes] * 2 + [2], turn)
        itself = [
            2 * abs(to_target) / (abs(to_target) + 1) - 1,
            torch.log1p(abs(to_target)) - 1,
            *(part for one in (velocity, heading, action) for part in _parts(_turned(one, turn))),
            *_heights(target, velocity, action),
            *(is_robot, goal_radius, keeps_out, sheep.mask.amax(1, keepdim=True)),
        ]
        no_dogs, no_walls = (views.new_zeros(views.shape[0], 0, n) for n in _widths(self._axes)[2:])
        sets = Sets(
            torch.cat(itself, 1),
            _sheep_tokens(sheep, centre, goal_radius, dogs),
            _dog_tokens(dogs, centre) if dogs else no_dogs,
            self._wall_tokens(views, turn, sheep, centre) if self._beams else no_walls,
        )
        return sets, turn[:, 0]

    def _list(self, views: Tensor, name: str, rows: int, widths: list[int], turn: Complex) -> _List:
        first, width = int(self._columns[name][0, 0]), sum(widths) + 1
        block = views[:, first : first + rows * width].reshape(-1, rows, width)
        block = block.permute(2, 0, 1).contiguous()
        block = torch.where(block[-1] > 0.5, block, 0)
        vectors = block[:-1].split(widths)
        return _List([_turned(one, turn) for one in vectors], _heights(*vectors), block[-1])

    def _wall_tokens(self, views: Tensor, turn: Complex, sheep: _List, centre: Complex) -> Tensor:
        lengths = views[:, self._first_beam : self._first_beam + self._beams]
        angles = torch.arange(self._beams, device=views.device) * (2 * math.pi / self._beams)
        points = Complex(lengths * angles.cos(), lengths * angles.sin()) * turn
        from_centre, way = points - centre, _unit(_mean(sheep.vectors[2], sheep.mask))
        numbers = [
            *_squeezed(points, 1),
            *_squeezed(from_centre, 0.7),
            *_squeezed(from_centre * way.conj(), 0.7),
            2 * torch.exp(-4 * lengths),
            2 * torch.exp(-2 * abs(from_centre)),
        ]
        return _tokens(numbers, (lengths < 0.999 * self._beam_range).float())


def _sheep_tokens(sheep: _List, centre: Complex, goal_radius: Tensor, dogs: _List | None) -> Tensor:
    offsets, velocities, goals = sheep.vectors
    lead = torch.ones_like(sheep.mask)  # How much nearer this dog is than any other.
    if dogs:
        gaps = abs(offsets[:, None] - dogs.vectors[0][:, :, None])
        lead = torch.tanh((gaps + _FAR * (1 - dogs.mask[..., None])).amin(1) - abs(offsets))
    numbers = [
        *_squeezed(offsets, 1),
        *_squeezed(offsets - centre, 0.5),
        *_squeezed(velocities, 2),
        *_squeezed(goals, 1),
        *_squeezed(goals, 0.1, 1),
        *_parts(goals * offsets.conj() / (abs(goals) * abs(offsets) + _TINY)),
        2 * torch.exp(-2 * abs(offsets)),
        torch.tanh(abs(goals) / goal_radius - 1),
        lead,
    ]
    return _tokens([*numbers, *sheep.heights], sheep.mask)


def _dog_tokens(dogs: _List, centre: Complex) -> Tensor:
    offsets, velocities, headings = dogs.vectors
    places = *_squeezed(offsets, 1), *_squeezed(offsets - centre, 1)
    return _tokens([*places, *_parts(velocities), *_parts(headings), *dogs.heights], dogs.mask)


def _widths(axes: int) -> list[int]:
    """Of each field of `Sets`."""
    return [plane + heights * (axes - 2) for plane, heights in [(12, 3), (16, 3), (9, 2), (9, 0)]]


def example_sets(axes: int) -> Sets:
    """Those of two views, in a world with so many dimensions, with one token in each set."""
    own, *others = _widths(axes)
    return Sets(torch.ones(2, own), *(torch.ones(2, 1, width) for width in others))


def turned_back(actions: Tensor, turn: Complex) -> Tensor:
    """(views, axes), from the axes of the `Sets` to those of the env's actions."""
    level = Complex(actions[:, 0], actions[:, 1]) * turn.conj()
    return torch.cat([torch.stack(_parts(level), 1), actions[:, 2:]], 1)


def _tokens(numbers: list[Tensor], mask: Tensor) -> Tensor:
    return (torch.stack([*numbers, mask]) * mask).permute(1, 2, 0).contiguous()


def _turned(vector: Tensor, turn: Complex) -> Complex:
    return Complex(vector[0], vector[1]) * turn


def _parts(vectors: Complex) -> list[Tensor]:
    return [vectors.real, vectors.imag]


def _squeezed(vectors: Complex, half_way: float, most: float = 2) -> list[Tensor]:
    """In the same directions, with lengths that are half of the `most` at `half_way`."""
    return _parts(vectors / ((abs(vectors) + half_way) / most))


def _unit(vectors: Complex) -> Complex:
    return vectors / abs(vectors).clamp(min=_TINY / 2)


def _mean(vectors: Complex, mask: Tensor) -> Complex:
    count = mask.sum(1, keepdim=True).clamp(min=1)
    return Complex(*(part.sum(1, keepdim=True) for part in _parts(vectors))) / count


def _heights(*vectors: Tensor) -> list[Tensor]:
    """None in a plane."""
    return [torch.tanh(vector[2]) for vector in vectors if len(vector) == 3]
