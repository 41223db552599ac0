"""A recurrent network as plain arrays."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from herding_agents.policies.networks.module import with_weights
from herding_agents.policies.networks.perceptron import Arrays

if TYPE_CHECKING:
    from herding_agents.policies.networks.recurrent.layers import RecurrentActor


@dataclasses.dataclass(frozen=True, eq=False)
class RecurrentNetwork:
    """The weights of a `RecurrentActor`. The algorithm that trained it builds its layers again."""

    weights: Arrays
    training: dict[str, Any]
    """The `training` section of its run."""
    axes: int

    @classmethod
    def from_file(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        weights = {name.removeprefix("weights/"): array for name, array in arrays.items()}
        return cls(weights, header["experiment"]["training"], **header["recurrent"])

    def to_file(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {f"weights/{name}": array for name, array in self.weights.items()}
        return {"recurrent": {"axes": self.axes}}, arrays

    def to_torch(self) -> "RecurrentActor":
        return with_weights(self.training, self.weights, self.axes)  # type: ignore[no-any-return]

    @functools.cached_property
    def module(self) -> "RecurrentActor":
        return self.to_torch()
