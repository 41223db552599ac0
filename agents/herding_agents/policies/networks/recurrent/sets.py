"""Dogs' `entities` as sets of `tokens`: one for each sheep, other dog and beam."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from herding_agents.policies.networks.complex_tensors import Complex
from herding_agents.policies.networks.recurrent import tokens
from herding_env import Config
from herding_env.arrays import Floats32
from herding_env.kernels.jit import borrowing_kernel, compiled, kernel
from herding_env.observations.entities import entity_parts
from herding_env.observations.layout import Layout


class Sets(NamedTuple):
    """A token's last number is 1. One that is masked is all zeros, and a set may have no tokens."""

    own: Tensor
    """(views, numbers)"""
    sheep: Tensor
    """(views, tokens, numbers), and likewise the other two."""
    dogs: Tensor
    walls: Tensor
    """The points at which beams meet a wall."""


class Columns(NamedTuple):
    """The size of a view, where its later parts begin, and how many of their rows can be in use."""

    size: int
    axes: int
    first_beam: int
    beams: int
    first_dog: int
    dogs: int
    first_sheep: int
    sheep: int
    hit_limit: float
    """A shorter beam has met a wall."""
    has_compass: bool
    """The x axis of the dog's actions takes the place of its heading."""

    @classmethod
    def of(cls, config: Config, has_compass: bool = False) -> "Columns":
        layout = Layout(entity_parts(config))
        at, first_beam = layout.columns, int(layout.columns["keep_out"]) + 1
        beams = first_beam, config.sensing.rays * config.terrain.has_walls
        dogs = first_beam + config.sensing.rays, min(len(at["dogs"]), config.dogs.count - 1)
        sheep = int(at["sheep"][0, 0]), len(at["sheep"])
        reach = float(layout.bounds()[1, at["beams"]].max(initial=0))
        return cls(
            layout.size, config.dimensions, *beams, *dogs, *sheep, 0.999 * reach, has_compass
        )


def sets_of(views: Floats32, columns: Columns) -> tuple[Sets, Complex]:
    """The sets of (views, `columns.size` or more), and how each view was turned."""
    own, *widths = token_widths(columns.axes)
    counts = columns.sheep, columns.dogs, columns.beams
    shapes = [(own,), *zip(counts, widths, strict=True), (2,)]
    *sets, turns = arrays = [np.zeros((len(views), *shape), np.float32) for shape in shapes]
    _write(np.ascontiguousarray(views, np.float32), columns, *arrays)
    return Sets(*map(torch.from_numpy, sets)), Complex(*torch.from_numpy(turns).T)


def token_widths(axes: int) -> list[int]:
    """Of each field of `Sets`. In the air, the heights of its vectors follow a token's numbers."""
    extras = [3 * (axes - 2), 3 * (axes - 2) + 1, 2 * (axes - 2) + 1, 1]
    return [plane + extra for plane, extra in zip(tokens.WIDTHS, extras, strict=True)]


def example_sets(axes: int) -> Sets:
    """Those of two views, in a world with so many dimensions, with one token in each set."""
    own, *others = token_widths(axes)
    return Sets(torch.ones(2, own), *(torch.ones(2, 1, width) for width in others))


def turned_back(actions: Tensor, turn: Complex) -> Tensor:
    """(views, axes), from the axes of the `Sets` to those of the env's actions."""
    level = Complex(actions[:, 0], actions[:, 1]) * turn.conj()
    return torch.cat([torch.stack([level.real, level.imag], 1), actions[:, 2:]], 1)


@kernel
def _pair(real: float, imag: float) -> complex:
    return complex(real, imag)


@borrowing_kernel
def _number(view: Floats32, at: int) -> float:
    return np.float64(view[at])


@borrowing_kernel
def _vector(view: Floats32, at: int) -> complex:
    return complex(_number(view, at), _number(view, at + 1))


@borrowing_kernel
def _put(token: Floats32, numbers: tuple[float, ...], view: Floats32, heights: range) -> None:
    for at in range(len(numbers)):
        token[at] = numbers[at]
    for at, column in enumerate(heights):
        token[len(numbers) + at] = tokens.soft_sign(_number(view, column))
    token[-1] = 1


@compiled
def _write(
    views: Floats32,
    columns: Columns,
    own: Floats32,
    sheep: Floats32,
    dogs: Floats32,
    walls: Floats32,
    turns: Floats32,
) -> None:
    axes, in_air, sums = columns.axes, columns.axes - 2, np.empty(11)
    others = np.empty(columns.dogs, np.complex128)
    spokes = np.exp(1j * math.tau * np.arange(columns.beams) / max(columns.beams, 1))
    for row, view in enumerate(views):
        target, flags, sums[:] = _vector(view, 0), columns.first_beam - 3, 0
        for index in range(columns.sheep):
            at = columns.first_sheep + index * (3 * axes + 1)
            if view[at + 3 * axes] > 0.5:
                parts = tokens.summands(_vector(view, at), _vector(view, at + 2 * axes), target)
                for part in range(len(parts)):
                    sums[part] += parts[part]
        frame = tokens.frame_of(
            sums, _pair, target, _number(view, flags + 1), _number(view, flags + 2)
        )
        turns[row, 0], turns[row, 1], seen = frame.turn.real, frame.turn.imag, 0

        for index in range(columns.dogs):
            at = columns.first_dog + index * (2 * axes + 3)
            if view[at + 2 * axes + 2] > 0.5:
                others[seen] = _vector(view, at)
                velocity, heading = _vector(view, at + axes), _vector(view, at + 2 * axes)
                of_dog = tokens.dog(frame, others[seen], velocity, heading)
                _put(dogs[row, index], of_dog, view, range(at + 2, at + 6 * in_air, 3))
                seen += 1

        for index in range(columns.sheep):
            at = columns.first_sheep + index * (3 * axes + 1)
            if view[at + 3 * axes] > 0.5:
                offset, rival = _vector(view, at), tokens.FAR
                for other in range(seen):
                    rival = min(rival, tokens.norm(offset - others[other]))
                velocity, aim = _vector(view, at + axes), _vector(view, at + 2 * axes)
                of_sheep = tokens.sheep(frame, offset, velocity, aim, rival)
                _put(sheep[row, index], of_sheep, view, range(at + 2, at + 9 * in_air, 3))

        heading = 1 + 0j if columns.has_compass else _vector(view, 2 * axes)
        motion = _vector(view, axes), heading, _vector(view, 2 * axes + 2)
        itself = tokens.own(frame, motion, _number(view, flags), sums[0], 1.0 * seen)
        for part in range(len(itself)):
            own[row, part] = itself[part]
        for part in range(3 * in_air):
            own[row, part - 3] = tokens.soft_sign(_number(view, (2, 5, 10)[part]))

        for beam in range(columns.beams):
            length = _number(view, columns.first_beam + beam)
            if length < columns.hit_limit:
                _put(walls[row, beam], tokens.wall(frame, spokes[beam], length), view, range(0))
                terms = tokens.outline(frame, spokes[beam], length)
                for part in range(len(terms)):
                    own[row, len(itself) + part] += terms[part] / columns.beams
