"""Linear layers that round a row alike wherever it stands in its block."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class EvenRounding(TorchFunctionMode):
    """Gives `linear` its input column by column.

    With rows, some builds of MKL round every other one differently if the layer is narrow.
    """

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is not torch.nn.functional.linear or kwargs:
            return function(*args, **kwargs or {})
        rows, weight, *bias = args
        by_column = rows.reshape(-1, rows.shape[-1]).T.contiguous().T
        return function(by_column, weight, *bias).reshape(*rows.shape[:-1], len(weight))
