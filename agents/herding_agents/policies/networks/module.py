"""A network of any torch layers, as plain arrays."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from herding_agents.policies.base import PolicyError
from herding_agents.policies.networks.perceptron import Arrays
from herding_env.arrays import Floats32
from herding_env.plugins import REGISTRIES

if TYPE_CHECKING:
    import torch

_BLOCK_ROWS = 64


def in_blocks(rows: Any) -> list[Any]:
    """An array, or a dict of them, in blocks of 64 rows. The last row fills the last block.

    Torch rounds a row differently as the number of rows changes, which is enough to change an
    episode. So it is always given this many.
    """
    if isinstance(rows, Mapping):
        parts = zip(*map(in_blocks, rows.values()), strict=True)
        return [dict(zip(rows, block, strict=True)) for block in parts]
    filled = rows.take(np.arange(len(rows) + -len(rows) % _BLOCK_ROWS), axis=0, mode="clip")
    return np.split(filled, len(filled) // _BLOCK_ROWS)


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """With more, rounding would depend on the number of cores."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextlib.contextmanager
def repeatable_torch() -> Iterator[None]:
    """With `in_blocks`, a row's result then depends on neither the other rows nor the cores."""
    from herding_agents.policies.networks.even_rounding import EvenRounding

    with one_torch_thread(), EvenRounding():
        yield


def with_weights(training: Mapping[str, Any], weights: Arrays, *sizes: int) -> Any:
    """The `blank_actor` of a run's algorithm for these `sizes`, with the run's `weights`."""
    import torch

    name = training["algorithm"]
    with torch.random.fork_rng([]):
        actor = REGISTRIES["algorithm"][name].parse(training).blank_actor(*sizes)
    try:
        actor.load_state_dict({key: torch.tensor(array) for key, array in weights.items()})
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise PolicyError(f"the algorithm '{name}' now has other layers: {cause:.300}") from None
    return actor.eval()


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
        return {"module": sizes}, {f"weights/{name}": array for name, array in self.weights.items()}

    def __call__(self, values: Floats32) -> Floats32:
        import torch

        with repeatable_torch(), torch.no_grad():
            blocks = [self._module(torch.tensor(block)) for block in in_blocks(values)]
        return torch.cat(blocks).numpy()[: len(values)]

    def to_torch(self) -> "torch.nn.Module":
        import torch

        actor = with_weights(self.training, self.weights, self.inputs + self.padding, self.outputs)
        return torch.nn.Sequential(torch.nn.ConstantPad1d((0, self.padding), 0), actor).eval()

    @functools.cached_property
    def _module(self) -> "torch.nn.Module":
        return self.to_torch()
