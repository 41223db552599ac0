"""Compiled passes of a ReLU perceptron, and Adam, on parameters that lie in one array.

With layers this small, most of an autograd update goes on bookkeeping, not arithmetic: the default
run takes over twice as long with torch's layers and Adam.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numba.extending import register_jitable

from herding_agents.policies.networks.product import dense, multiply
from herding_env.arrays import Floats32, Integers

# Torch's defaults.
BETAS, _EPSILON = (0.9, 0.999), 1e-8
# A dead unit's moments decay into subnormal numbers, on which some processors are very slow.
_NEGLIGIBLE = 1e-30


Function = TypeVar("Function", bound=Callable[..., object])


def subroutine(function: Function) -> Function:
    """As `kernel`, but not inlined, since these are large and would be slow to compile."""
    register_jitable(error_model="numpy", fastmath={"contract"})(function)
    return function


class Perceptrons(NamedTuple):
    """Networks of one shape, a row each. A row holds each layer's weights, then its biases."""

    widths: Integers
    """Of the input, each hidden layer and the output."""
    steps: Integers
    """How many steps Adam has made for each."""
    parameters: Floats32
    targets: Floats32
    """The parameters of the target networks."""
    first_moments: Floats32
    second_moments: Floats32

    @classmethod
    def draw(cls, widths: list[int], count: int, random: np.random.Generator) -> "Perceptrons":
        """New networks, with weights as torch's `Linear` draws them."""
        blocks = [
            random.uniform(-1, 1, (count, (inputs + 1) * outputs)) / math.sqrt(inputs)
            for inputs, outputs in itertools.pairwise(widths)
        ]
        parameters = np.hstack(blocks, dtype=np.float32)
        moments = np.zeros((2, *parameters.shape), np.float32)
        return cls(np.array(widths), np.zeros(count, int), parameters, parameters.copy(), *moments)


def layers_of(widths: Integers, rows: Floats32) -> list[tuple[Floats32, Floats32]]:
    """Views of each layer's weights and biases, in one row of parameters or in each of several."""
    blocks = np.split(rows, np.cumsum((widths[:-1] + 1) * widths[1:])[:-1], axis=-1)
    shaped = [
        block.reshape(*rows.shape[:-1], -1, width)
        for block, width in zip(blocks, widths[1:], strict=True)
    ]
    return [(block[..., :-1, :], block[..., -1, :]) for block in shaped]


def flat(layers: list[tuple[Floats32, Floats32]]) -> Floats32:
    """The row of parameters that has these layers."""
    return np.concatenate([array for layer in layers for array in layer], axis=None)


@subroutine
def _layer(widths: Integers, row: Floats32, depth: int) -> tuple[Floats32, Floats32]:
    """Views of one layer's weights, as (inputs, outputs), and biases."""
    at = 0
    for earlier in range(depth):
        at += (widths[earlier] + 1) * widths[earlier + 1]
    inputs, outputs = widths[depth], widths[depth + 1]
    end = at + inputs * outputs
    return row[at:end].reshape((inputs, outputs)), row[end : end + outputs]


@subroutine
def forward(widths: Integers, row: Floats32, inputs: Floats32) -> list[Floats32]:
    """The input of each layer, then the output. It takes the first columns of `inputs`."""
    values = [inputs[:, : widths[0]].copy()]
    for depth in range(len(widths) - 1):
        weights, biases = _layer(widths, row, depth)
        outputs = np.empty((len(inputs), len(biases)), np.float32)
        dense(values[-1], weights, biases, 0.0 if depth < len(widths) - 2 else -math.inf, outputs)
        values.append(outputs)
    return values


@subroutine
def _back_through(weights: Floats32, inputs: Floats32, by_output: Floats32) -> Floats32:
    """Through a layer, and the ReLU that gave its `inputs`."""
    by_input, transposed = np.empty_like(inputs), np.empty(weights.shape[::-1], np.float32)
    for first in range(0, len(weights), 16):  # In bands that stay in the first cache.
        band = weights[first : first + 16]
        for unit in range(len(transposed)):
            row = transposed[unit, first : first + 16]
            for source in range(len(band)):
                row[source] = band[source, unit]
    multiply(by_output, transposed, by_input)
    for sample in range(len(inputs)):
        for unit in range(inputs.shape[1]):
            by_input[sample, unit] *= np.float32(inputs[sample, unit] > 0)
    return by_input


@subroutine
def parameter_gradient(
    widths: Integers, row: Floats32, values: list[Floats32], by_output: Floats32
) -> Floats32:
    """A loss's derivative by `row`, given its derivative by the output of `forward`'s `values`."""
    gradient = np.zeros_like(row)
    for depth in range(len(widths) - 2, -1, -1):
        by_weights, by_biases = _layer(widths, gradient, depth)
        multiply(values[depth].T, by_output, by_weights)
        for sample in range(len(by_output)):
            for unit in range(len(by_biases)):
                by_biases[unit] += by_output[sample, unit]
        if depth:
            by_output = _back_through(_layer(widths, row, depth)[0], values[depth], by_output)
    return gradient


@subroutine
def input_gradient(
    widths: Integers, row: Floats32, values: list[Floats32], by_output: Floats32, count: int
) -> Floats32:
    """The derivative of that loss by the network's last `count` inputs."""
    for depth in range(len(widths) - 2, 0, -1):
        by_output = _back_through(_layer(widths, row, depth)[0], values[depth], by_output)
    by_input = np.empty((len(by_output), count), np.float32)
    multiply(by_output, _layer(widths, row, 0)[0][-count:].T.copy(), by_input)
    return by_input


@subroutine
def adam(
    networks: Perceptrons, index: int, gradient: Floats32, rate: float, betas: tuple[float, float]
) -> None:
    """A step of Adam for one of the networks (Kingma and Ba, 2015)."""
    networks.steps[index] += 1
    row, step, single = networks.parameters[index], networks.steps[index], np.float32
    firsts, seconds = networks.first_moments[index], networks.second_moments[index]
    size = single(rate / (1 - math.pow(betas[0], step)))
    unbias = single(1 / math.sqrt(1 - math.pow(betas[1], step)))
    for at in range(len(row)):
        slope = gradient[at]
        first = firsts[at] + single(1 - betas[0]) * (slope - firsts[at])
        second = seconds[at] + single(1 - betas[1]) * (slope * slope - seconds[at])
        firsts[at] = single(0) if abs(first) < single(_NEGLIGIBLE) else first
        seconds[at] = single(0) if second < single(_NEGLIGIBLE) else second
        row[at] -= size * first / (np.sqrt(second) * unbias + single(_EPSILON))


@subroutine
def polyak_update(networks: Perceptrons, rate: float) -> None:
    """Moves the target networks the share `rate` of the way to the networks."""
    for index in range(len(networks.parameters)):
        row, target = networks.parameters[index], networks.targets[index]
        for at in range(len(row)):
            target[at] += np.float32(rate) * (row[at] - target[at])
