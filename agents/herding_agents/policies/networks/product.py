"""The product of small single-precision matrices, and a network's layer, in compiled code.

BLAS rounds a row differently as the number of rows or of threads changes, which is enough to change
an episode. Here each sum runs in one order, so a row's result depends on that row alone.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from herding_env.arrays import Floats32
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import WIDTH

# A wide tile of the result fills half of the vector registers.
_WIDE = 64 if WIDTH == 8 else 16


def _tiling(height: int, width: int) -> Any:
    """Compiled code that writes the tile of `left @ right` that begins at `out[row, column]`."""
    strip_type = ir.VectorType(ir.FloatType(), width)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, (row, column) = signature.args, values[3:]
        arrays = [context.make_array(kinds[at])(context, builder, values[at]) for at in range(3)]

        def address(at: int, *indices: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[at], arrays[at], indices)

        def strip(at: int, row: Any) -> Any:
            return builder.bitcast(address(at, row, column), strip_type.as_pointer())

        # A tile that would stick out below repeats the last row.
        last = builder.sub(builder.extract_value(arrays[2].shape, 0), row.type(1))
        rows = [builder.add(row, row.type(offset)) for offset in range(height)]
        rows = [builder.select(builder.icmp_signed("<", at, last), at, last) for at in rows]
        sums = [cgutils.alloca_once_value(builder, strip_type(None)) for _ in rows]
        everywhere = ir.VectorType(ir.IntType(32), width)(None)
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as inner:
            factors = builder.load(strip(1, inner.index), align=4)
            for at, total in zip(rows, sums, strict=True):
                number = builder.load(address(0, at, inner.index))
                first = builder.insert_element(strip_type(None), number, ir.IntType(32)(0))
                copies = builder.shuffle_vector(first, first, everywhere)
                terms = builder.fmul(copies, factors, flags=("contract",))
                builder.store(builder.fadd(builder.load(total), terms, flags=("contract",)), total)
        for at, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), strip(2, at), align=4)
        return context.get_dummy_value()

    def fill_tile(_typing: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
        return types.void(left, right, out, types.intp, types.intp), generate

    return intrinsic(fill_tile)


_fill_wide, _fill_narrow = _tiling(4, _WIDE), _tiling(8, 8)
_fill_pair, _fill_column = _tiling(8, 2), _tiling(8, 1)


@kernel
def multiply(left: Floats32, right: Floats32, out: Floats32) -> None:
    """Sets `out` to `left @ right`. The last two must be C-contiguous."""
    rows, columns = out.shape
    width = _WIDE if columns >= _WIDE else 8 if columns >= 8 else min(columns, 2)
    for first in range(0, columns, width):
        column = min(first, columns - width)  # The last tile overlaps the one before it.
        for row in range(0, rows, 4 if width == _WIDE else 8):
            if width == _WIDE:
                _fill_wide(left, right, out, row, column)
            elif width == 8:
                _fill_narrow(left, right, out, row, column)
            elif width == 2:
                _fill_pair(left, right, out, row, column)
            else:
                _fill_column(left, right, out, row, column)


@kernel
def dense(
    inputs: Floats32, weights: Floats32, biases: Floats32, floor: float, out: Floats32
) -> None:
    """Sets `out` to `inputs @ weights + biases`, but at least `floor`. A floor of 0 is a ReLU."""
    multiply(inputs, weights, out)
    least = np.float32(floor)
    for row in range(len(out)):
        for unit in range(len(biases)):
            value = out[row, unit] + biases[unit]
            out[row, unit] = least if value < least else value
