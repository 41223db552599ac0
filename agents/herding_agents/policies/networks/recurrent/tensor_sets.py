"""The same `Sets` by torch's operations, which are slower, but can be exported."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from herding_agents.policies.networks.complex_tensors import Complex
from herding_agents.policies.networks.recurrent import tokens
from herding_agents.policies.networks.recurrent.sets import Columns, Sets, token_widths


class Animals(NamedTuple):
    """A list of `entities`: its vectors, (views, rows, axes), and its mask, (views, rows)."""

    offsets: Tensor
    velocities: Tensor
    aims: Tensor
    """From a sheep to its goal, or along a dog's heading."""
    mask: Tensor


class Views(NamedTuple):
    """`entities` by part. The dog's own vectors are (views, 1, axes), and its flags (views, 1)."""

    target: Tensor
    velocity: Tensor
    heading: Tensor
    action: Tensor
    is_robot: Tensor
    goal_radius: Tensor
    keeps_out: Tensor
    beams: Tensor | None
    hit_limit: float
    dogs: Animals | None
    sheep: Animals

    @classmethod
    def of(cls, rows: Tensor, at: Columns) -> "Views":
        def animals(first: int, count: int, aim_axes: int) -> Animals:
            widths = [at.axes, at.axes, aim_axes, 1]
            block = rows[:, first : first + count * sum(widths)].reshape(-1, count, sum(widths))
            *vectors, mask = torch.where(block[..., -1:] > 0.5, block, 0).split(widths, 2)
            return Animals(*vectors, mask=mask[..., 0])  # type: ignore[misc]

        *vectors, flags = rows[:, None, : at.first_beam].split([at.axes] * 2 + [2, at.axes, 3], 2)
        return cls(
            *vectors,
            *flags.unbind(2),
            beams=rows[:, at.first_beam : at.first_beam + at.beams] if at.beams else None,  # type: ignore[misc]
            hit_limit=at.hit_limit,
            dogs=animals(at.first_dog, at.dogs, 2) if at.dogs else None,
            sheep=animals(at.first_sheep, at.sheep, at.axes),
        )


def tensor_sets(views: Views, has_compass: bool = False) -> tuple[Sets, Complex]:
    """Give it doubles, so that it rounds as `sets_of` does."""
    sheep, dogs, target = views.sheep, views.dogs, _level(views.target)
    offsets, velocities, aims = map(_level, sheep[:3])
    sums = _sums(tokens.summands(offsets, aims, target), sheep.mask)
    frame = tokens.frame_of(sums, Complex, target, views.goal_radius, views.keeps_out)
    nothing, widths = 0 * views.is_robot, token_widths(int(views.target.shape[2]))
    of_dogs, walls = (nothing.new_zeros(nothing.shape[0], 0, width) for width in widths[2:])
    rivals, seen, outline = nothing + tokens.FAR, nothing, [nothing] * tokens.OUTLINE

    if dogs:
        numbers = tokens.dog(frame, *map(_level, dogs[:3]))
        of_dogs = _tokens([*numbers, *_heights(*dogs[:2])], dogs.mask)
        gaps = abs(offsets[:, None] - _level(dogs.offsets)[..., None])
        rivals = (
            torch.where(dogs.mask[..., None] > 0, gaps, tokens.FAR).amin(1).clamp(0, tokens.FAR)
        )
        seen = dogs.mask.sum(1, keepdim=True)
    if (lengths := views.beams) is not None:
        count, hits = int(lengths.shape[1]), (lengths < views.hit_limit).double()
        angles = [math.tau * beam / count for beam in range(count)]
        spokes = Complex(*(lengths.new_tensor([*map(f, angles)]) for f in (math.cos, math.sin)))
        walls = _tokens(tokens.wall(frame, spokes, lengths), hits)
        outline = _sums(tokens.outline(frame, spokes, lengths), hits / count)

    numbers = tokens.sheep(frame, offsets, velocities, aims, rivals)
    of_sheep = _tokens([*numbers, *_heights(*sheep[:3])], sheep.mask)
    heading = Complex(nothing + 1, nothing) if has_compass else _level(views.heading)
    motion = _level(views.velocity), heading, _level(views.action)
    own = tokens.own(frame, motion, views.is_robot, sums[0], seen)
    itself = torch.cat([*own, *outline, *_heights(views.target, views.velocity, views.action)], 1)
    turn = Complex(frame.turn.real[:, 0].float(), frame.turn.imag[:, 0].float())
    return Sets(*(part.float() for part in (itself, of_sheep, of_dogs, walls))), turn


def _sums(numbers: Sequence[Tensor], weights: Tensor) -> list[Tensor]:
    return [*(torch.stack([*numbers], 2) * weights[..., None]).sum(1).split(1, 1)]


def _tokens(numbers: Sequence[Tensor], mask: Tensor) -> Tensor:
    return torch.stack([*numbers, mask], 2) * mask[..., None]


def _level(vectors: Tensor) -> Complex:
    return Complex(vectors[..., 0], vectors[..., 1])


def _heights(*vectors: Tensor) -> list[Tensor]:
    """None in a plane."""
    return [tokens.soft_sign(one[..., 2]) for one in vectors if one.shape[2] == 3]
