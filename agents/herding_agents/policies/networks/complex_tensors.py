"""Complex tensors as pairs of real ones, since ONNX has no complex arithmetic."""

import dataclasses
import functools
from typing import Any, Self

from torch import Tensor


@dataclasses.dataclass(frozen=True)
class Complex:
    real: Tensor
    imag: Tensor

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.real[index], self.imag[index])

    def __add__(self, other: "Complex | Tensor | float") -> Self:
        if not isinstance(other, Complex):
            return type(self)(self.real + other, self.imag)
        return type(self)(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: "Complex | Tensor | float") -> Self:
        if not isinstance(other, Complex):
            return type(self)(self.real * other, self.imag * other)
        real = self.real * other.real - self.imag * other.imag
        return type(self)(real, self.real * other.imag + self.imag * other.real)

    def __truediv__(self, real: Tensor | float) -> Self:
        return type(self)(self.real / real, self.imag / real)

    def __abs__(self) -> Tensor:
        return self._length

    @functools.cached_property
    def _length(self) -> Tensor:
        return (self.real * self.real + self.imag * self.imag).sqrt()

    def conj(self) -> Self:
        return type(self)(self.real, -self.imag)

    conjugate = conj  # Python's name for it, and so compiled code's.
