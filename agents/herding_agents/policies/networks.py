"""A trained network as plain arrays: a perceptron that runs in NumPy, or any torch module."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from herding_agents.policies.base import PolicyError
from herding_env.arrays import Floats32
from herding_env.plugins import REGISTRIES

if TYPE_CHECKING:
    import torch

Arrays = dict[str, NDArray[Any]]

_BLAS = ThreadpoolController().select(user_api="blas")
ACTIVATIONS: dict[str, Callable[[Floats32], Floats32]] = {
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
    "clip": lambda values: np.clip(values, -1, 1),
    "linear": lambda values: values,
}


@dataclasses.dataclass(frozen=True, eq=False)
class Perceptron:
    """Linear layers, each followed by an activation."""

    layers: list[tuple[Floats32, Floats32]]
    """Weights, as (inputs, outputs), and biases."""
    activations: list[str]

    @classmethod
    def of(cls, module: "torch.nn.Module", inputs: int | None = None) -> Self | None:
        """A copy of `module` that takes its first `inputs`, or None if it has other layers."""
        from torch import nn

        names = {nn.ReLU: "relu", nn.Tanh: "tanh", nn.Hardtanh: "clip"}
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
        return len(self.layers[0][0])

    def __call__(self, values: Floats32) -> Floats32:
        with _BLAS.limit(limits=1):  # Else rounding, and so a benchmark, would depend on the cores.
            for (weights, biases), activation in zip(self.layers, self.activations, strict=True):
                values = ACTIVATIONS[activation](values @ weights + biases)
        return values

    def to_torch(self) -> "torch.nn.Module":
        import torch
        from torch import nn

        kinds = {"relu": nn.ReLU, "tanh": nn.Tanh, "clip": nn.Hardtanh, "linear": nn.Identity}
        module = nn.Sequential()
        for (weights, biases), activation in zip(self.layers, self.activations, strict=True):
            linear = nn.utils.skip_init(nn.Linear, *weights.shape)
            linear.load_state_dict(
                {"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)}
            )
            module.extend([linear, kinds[activation]()])
        return module


class MakesActors(Protocol):
    """What a saved `TorchNetwork` needs of its registered algorithm."""

    def blank_actor(self, inputs: int, outputs: int) -> "torch.nn.Module": ...


@dataclasses.dataclass(frozen=True, eq=False)
class TorchNetwork:
    """The weights of any torch module. The algorithm that trained it builds its layers again."""

    weights: Arrays
    training: dict[str, Any]
    """The `training` section of its run."""
    inputs: int
    outputs: int
    padding: int = 0
    """The zeros after its inputs, where the critic had an observation of its own."""

    @classmethod
    def from_file(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        weights = {name.removeprefix("weights/"): array for name, array in arrays.items()}
        return cls(weights, header["experiment"]["training"], **header["module"])

    def to_file(self) -> tuple[dict[str, Any], Arrays]:
        sizes = {"inputs": self.inputs, "outputs": self.outputs, "padding": self.padding}
        return {"module": sizes}, {f"weights/{name}": own for name, own in self.weights.items()}

    def __call__(self, values: Floats32) -> Floats32:
        import torch

        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with torch.no_grad():
                outputs: Floats32 = self._module(torch.tensor(values)).numpy()
        finally:
            torch.set_num_threads(threads)
        return outputs

    def to_torch(self) -> "torch.nn.Module":
        import torch

        name = self.training["algorithm"]
        algorithm: MakesActors = REGISTRIES["algorithm"][name].parse(self.training)
        with torch.random.fork_rng():
            actor = algorithm.blank_actor(self.inputs + self.padding, self.outputs)
        try:
            actor.load_state_dict({key: torch.tensor(own) for key, own in self.weights.items()})
        except RuntimeError as error:
            cause = " ".join(str(error).split())
            raise PolicyError(
                f"the algorithm '{name}' now has other layers: {cause:.300}"
            ) from None
        return torch.nn.Sequential(torch.nn.ConstantPad1d((0, self.padding), 0), actor).eval()

    @functools.cached_property
    def _module(self) -> "torch.nn.Module":
        return self.to_torch()


Network = Perceptron | TorchNetwork
