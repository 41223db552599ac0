"""The product of small single-precision matrices, in compiled code.

BLAS first copies its operands into a layout of its own, which does not pay at a network's size.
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

# A tile of the result fills half of the vector registers.
_ROWS, _COLUMNS = 4, 64 if WIDTH == 8 else 16
_STRIP = ir.VectorType(ir.FloatType(), _COLUMNS)


@intrinsic
def _fill_tile(_typing: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    """Writes the tile of `left @ right` that begins at `out[row, column]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, (row, column) = signature.args, values[3:]
        arrays = [context.make_array(kinds[at])(context, builder, values[at]) for at in range(3)]

        def address(at: int, *indices: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[at], arrays[at], indices)

        def strip(at: int, row: Any) -> Any:
            return builder.bitcast(address(at, row, column), _STRIP.as_pointer())

        rows = [builder.add(row, row.type(offset)) for offset in range(_ROWS)]
        sums = [cgutils.alloca_once_value(builder, _STRIP(None)) for _ in rows]
        everywhere = ir.VectorType(ir.IntType(32), _COLUMNS)(None)
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as inner:
            factors = builder.load(strip(1, inner.index), align=4)
            for own, total in zip(rows, sums, strict=True):
                number = builder.load(address(0, own, inner.index))
                first = builder.insert_element(_STRIP(None), number, ir.IntType(32)(0))
                copies = builder.shuffle_vector(first, first, everywhere)
                terms = builder.fmul(copies, factors, flags=("contract",))
                builder.store(builder.fadd(builder.load(total), terms, flags=("contract",)), total)
        for own, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), strip(2, own), align=4)
        return context.get_dummy_value()

    return types.void(left, right, out, types.intp, types.intp), generate


@kernel
def multiply(left: Floats32, right: Floats32, out: Floats32) -> None:
    """Sets `out` to `left @ right`. The last two must be C-contiguous."""
    rows, columns = out.shape
    if rows < _ROWS or columns < _COLUMNS:
        np.dot(left, right, out)
        return
    for column in range(0, columns, _COLUMNS):
        for row in range(0, rows, _ROWS):
            # A last tile that would stick out overlaps the one before it instead.
            _fill_tile(left, right, out, min(row, rows - _ROWS), min(column, columns - _COLUMNS))
