"""A perceptron as plain arrays, which runs without torch."""

import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from herding_agents.policies.networks.product import dense
from herding_env.arrays import Floats32
from herding_env.kernels.jit import compiled

if TYPE_CHECKING:
    import torch

Arrays = dict[str, NDArray[Any]]

# Each with its layer in torch.
_ACTIVATIONS = {"relu": "ReLU", "tanh": "Tanh", "clip": "Hardtanh", "linear": "Identity"}


@compiled
def _apply_layer(inputs: Floats32, weights: Floats32, biases: Floats32, floor: float) -> Floats32:
    """Each array has the copy of the network as its first axis."""
    outputs = np.empty((*inputs.shape[:2], biases.shape[1]), np.float32)
    for copy in range(len(weights)):
        dense(inputs[copy], weights[copy], biases[copy], floor, outputs[copy])
    return outputs


def _singles(array: NDArray[Any], *shape: int) -> Floats32:
    return np.ascontiguousarray(array, np.float32).reshape(shape)


@dataclasses.dataclass(frozen=True, eq=False)
class Perceptron:
    """Linear layers, each followed by an activation."""

    layers: list[tuple[Floats32, Floats32]]
    """Weights, as (inputs, outputs), and biases.

    With a further first axis they are copies, each of which gets an equal run of a call's rows.
    """
    activations: list[str]

    @classmethod
    def of(cls, module: "torch.nn.Module", inputs: int | None = None) -> Self | None:
        """A copy of `module` that takes its first `inputs`, or None if it has other layers."""
        from torch import nn

        names = {getattr(nn, layer): name for name, layer in _ACTIVATIONS.items()}
        parts = [part for _, part in module.named_modules(remove_duplicate=False)]
        parts = [part for part in parts if type(part) is not nn.Sequential]
        linear: list[Any] = parts[::2]
        activations = [names.get(type(part), "") for part in parts[1::2]]
        if len(parts) % 2 or not all(activations):
            return None
        if any(type(part) is not nn.Linear or part.bias is None for part in linear):
            return None
        if any(getattr(part, "max_val", 1) != 1 for part in parts):
            return None
        layers = [(part.weight.numpy(force=True).T, part.bias.numpy(force=True)) for part in linear]
        layers[0] = layers[0][0][:inputs], layers[0][1]
        return cls([(weights.copy(), biases.copy()) for weights, biases in layers], activations)

    @classmethod
    def from_file(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        if unknown := set(header["activations"]) - _ACTIVATIONS.keys():
            raise ValueError(f"it has the unknown activation {unknown.pop()!r}")
        depths = range(len(header["activations"]))
        layers = [(arrays[f"weights_{depth}"], arrays[f"biases_{depth}"]) for depth in depths]
        return cls(layers, header["activations"])

    def to_file(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {}
        for depth, (weights, biases) in enumerate(self.layers):
            arrays[f"weights_{depth}"], arrays[f"biases_{depth}"] = weights, biases
        return {"activations": self.activations}, arrays

    @property
    def inputs(self) -> int:
        return int(self.layers[0][0].shape[-2])

    def __call__(self, values: Floats32) -> Floats32:
        for (weights, biases), activation in zip(self.layers, self.activations, strict=True):
            inputs, outputs = weights.shape[-2:]
            copies = weights.size // (inputs * outputs)
            values = _apply_layer(
                _singles(values, copies, len(values) // copies, inputs),
                _singles(weights, copies, inputs, outputs),
                _singles(biases, copies, outputs),
                0.0 if activation == "relu" else -math.inf,
            ).reshape(-1, outputs)
            if activation in ("tanh", "clip"):
                values = np.tanh(values) if activation == "tanh" else values.clip(-1, 1)
        return values

    def to_torch(self) -> "torch.nn.Module":
        import torch
        from torch import nn

        module = nn.Sequential()
        for (weights, biases), activation in zip(self.layers, self.activations, strict=True):
            linear = nn.utils.skip_init(nn.Linear, *weights.shape)
            linear.load_state_dict(
                {"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)}
            )
            module.extend([linear, getattr(nn, _ACTIVATIONS[activation])()])
        return module
