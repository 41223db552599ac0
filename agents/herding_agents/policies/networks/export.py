"""A learned policy as one torch module, and as an ONNX file."""

import io
import warnings
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from herding_agents.policies.features import Features, scale_actions
from herding_agents.policies.networks.complex_tensors import Complex
from herding_env import Config, InputError
from herding_env.observations import DecodedObservation, Observer
from herding_env.recording.storage import PathLike, replacing


class _TensorFunctions:
    """The functions of NumPy that features use."""

    log, exp = staticmethod(torch.log), staticmethod(torch.exp)
    amin, maximum = staticmethod(torch.amin), staticmethod(torch.maximum)
    float32, float64 = staticmethod(Tensor.float), staticmethod(Tensor.double)
    stack, arange = staticmethod(torch.stack), staticmethod(torch.arange)

    @staticmethod
    def concatenate(parts: list[Tensor], axis: int) -> Tensor:
        return torch.cat(parts, axis)

    @staticmethod
    def argsort(values: Tensor, axis: int) -> Tensor:
        return values.sort(dim=axis).indices

    @staticmethod
    def take_along_axis(values: Complex, order: Tensor, axis: int) -> Complex:
        return Complex(values.real.gather(axis, order), values.imag.gather(axis, order))


class _TensorObserver(Observer):
    """Reading is linear, so each field is a product with the reading of the identity matrix."""

    def read(self, observations: Any) -> DecodedObservation:
        def times(matrix: Any) -> Any:
            if np.iscomplexobj(matrix):
                return Complex(times(matrix.real), times(matrix.imag))
            return None if matrix is None else observations @ torch.tensor(matrix)

        seen = DecodedObservation(*map(times, super().read(np.eye(self.size))))
        # With no sheep in sight the dispersion is written as −1, and read as 0.
        spread = seen.dispersion
        return seen if spread is None else seen._replace(dispersion=spread.clip(0, None))


class TorchPolicy(torch.nn.Module):
    """From an env's observations, (size,) or (envs, size), to its actions."""

    def __init__(
        self, features: Features, network: torch.nn.Module, config: Config, strength: float
    ) -> None:
        super().__init__()
        self.network = network
        self._features, self._config, self._strength = features, config, strength
        self._observer = _TensorObserver(config)

    def forward(self, observations: Tensor) -> Tensor:
        if observations.dim() == 1:
            return self.forward(observations[None])[0]
        inputs, to_actions = self._features.encode(
            observations.double(), self._observer, self._config, _TensorFunctions
        )
        actions = to_actions(self.network(inputs.float()).double())
        return cast(Tensor, scale_actions(actions, self._strength, self._config)).float()


def write_onnx(
    module: torch.nn.Module,
    inputs: Mapping[str, tuple[int | str, ...]],
    outputs: Mapping[str, tuple[str, ...]],
    path: PathLike,
    dtype: torch.dtype = torch.float32,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Writes `module`, whose `inputs` and `outputs` are given with their shapes or first axes.

    An axis with a name in place of a length may have any length.
    """
    examples = tuple(
        torch.ones([2 if isinstance(axis, str) else axis for axis in shape], dtype=dtype)
        for shape in inputs.values()
    )
    names: dict[str, Any] = {"input_names": [*inputs], "output_names": [*outputs]}
    names["dynamic_axes"] = {
        name: {at: axis for at, axis in enumerate(shape) if isinstance(axis, str)}
        for name, shape in {**inputs, **outputs}.items()
    }
    content: Any = io.BytesIO()
    try:
        import onnx

        with warnings.catch_warnings():
            # Torch's newer exporter needs a further package, and adds nothing for these layers.
            warnings.simplefilter("ignore", DeprecationWarning)
            # Only the named axes vary, so whatever the tracer takes for a constant is one.
            warnings.simplefilter("ignore", torch.jit.TracerWarning)  # type: ignore[attr-defined]
            torch.onnx.export(module, examples, content, dynamo=False, **names)
    except (ImportError, torch.onnx.OnnxExporterError) as error:
        raise InputError(f"cannot export to ONNX, which needs herding-gym[onnx]: {error}") from None
    model = onnx.load_from_string(content.getvalue())
    onnx.helper.set_model_props(model, dict(metadata or {}))
    with replacing(path) as file:
        file.write(model.SerializeToString())
