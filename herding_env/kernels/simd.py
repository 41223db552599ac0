"""Several doubles as one value in compiled code: eight with AVX-512, and otherwise four.

LLVM's loop vectoriser cannot keep both ends of a pair in registers, so the pair kernel spells its
vectors out. They are LLVM's portable vectors: AVX on x86-64, two NEON registers on Arm.
Arithmetic operators work lane by lane, and a plain number stands for a copy of itself in each lane.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import carray, types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from herding_env.kernels.jit import kernel

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 8 if "+avx512f" in _FEATURES else 4
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_SINGLES = ir.VectorType(ir.FloatType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)

# WIDTH doubles. Only compiled code has such a value, so Python has no type for it.
Lanes = Any


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


_LANES = _LanesType()


def _as_lanes(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    if numba_type == _LANES:
        return value
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_DOUBLES(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES([0] * WIDTH))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator for `emit(builder, *vectors)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        typed = zip(signature.args, values, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in typed))

    return generate


def _define_operator(python_operator: Callable[..., Any], instruction: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=("contract",))

    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), _lanewise(emit)

    @overload(python_operator)
    def _implementation(left, right):  # type: ignore[no-untyped-def]  # numba compares annotations
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _DOUBLES.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, start: Any) -> Any:
    """`array[start : start + WIDTH]` of a contiguous float64 array, with no bounds check."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LANES(array, types.intp), generate


@intrinsic
def store(_typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.void(array, types.intp, lanes), generate


@intrinsic
def _stack_space(_typing: Any, count: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        space = builder.alloca(ir.DoubleType(), size=values[0])
        space.align = 8 * WIDTH
        return space

    return types.CPointer(types.float64)(types.intp), generate


def scratch(count: int) -> Any:
    """`count` unset doubles, aligned for `load`, that live until the calling kernel returns."""
    raise NotImplementedError("only compiled code has scratch space")


@overload(scratch, inline="always")
def _scratch(count):  # type: ignore[no-untyped-def]
    # On the stack: for 30 sheep, the heap and its reference counts cost a tenth of the timestep.
    return lambda count: carray(_stack_space(count), count)


@kernel
def padded(count: int) -> int:
    """The least whole number of vectors' length that holds `count`."""
    return (count + WIDTH - 1) // WIDTH * WIDTH


@intrinsic
def rotate(_typing: Any, lanes: Any) -> Any:
    """(a, b, …, z) becomes (b, …, z, a)."""
    order = _INDICES([*range(1, WIDTH), 0])
    return _LANES(lanes), _lanewise(lambda builder, v: builder.shuffle_vector(v, v, order))


@intrinsic
def where_less(_typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, lane by lane."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _LANES(left, right, then, otherwise), _lanewise(emit)


def _call_llvm(builder: Any, name: str, vector: Any) -> Any:
    full_name = f"llvm.{name}.v{WIDTH}{vector.type.element.intrinsic_name}"
    signature = ir.FunctionType(vector.type, [vector.type])
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, [vector])


def _llvm_function(name: str) -> Any:
    generate = _lanewise(lambda builder, vector: _call_llvm(builder, name, vector))
    return intrinsic(lambda _typing, lanes: (_LANES(lanes), generate))


absolute, floor, sqrt = map(_llvm_function, ("fabs", "floor", "sqrt"))


@intrinsic
def split_exponent(_typing: Any, lanes: Any) -> Any:
    """A positive x as m and e, where x = m·2ᵉ and 1 ≤ m < 2."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], _BITS)
        fraction = builder.and_(bits, _BITS([2**52 - 1] * WIDTH))
        mantissa = builder.bitcast(builder.or_(fraction, _BITS([1023 << 52] * WIDTH)), _DOUBLES)
        biased = builder.trunc(builder.lshr(bits, _BITS([52] * WIDTH)), _INDICES)
        exponent = builder.sitofp(builder.sub(biased, _INDICES([1023] * WIDTH)), _DOUBLES)
        return context.make_tuple(builder, signature.return_type, [mantissa, exponent])

    return types.UniTuple(_LANES, 2)(lanes), generate


@intrinsic
def _rough_inverse_sqrt(_typing: Any, lanes: Any) -> Any:
    """1/√x to single precision."""

    def emit(builder: Any, vector: Any) -> Any:
        root = _call_llvm(builder, "sqrt", builder.fptrunc(vector, _SINGLES))
        return builder.fpext(builder.fdiv(_SINGLES([1.0] * WIDTH), root), _DOUBLES)

    return _LANES(lanes), _lanewise(emit)


@kernel
def inverse_sqrt(lanes: Lanes) -> Lanes:
    """1/√x to double precision: one third-order step triples the 23 bits of the rough value."""
    rough = _rough_inverse_sqrt(lanes)
    miss = 1.0 - lanes * rough * rough
    return rough + rough * miss * (0.5 + 0.375 * miss)


@kernel
def shortest_lanes(offsets: Lanes, torus: float) -> Lanes:
    """Coordinate differences, taken the short way round a torus."""
    return offsets - torus * floor(offsets * (1 / torus) + 0.5) if torus > 0 else offsets


@kernel
def polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Of 14 terms, lowest power first, by Estrin's scheme. In Horner's, each step would wait."""
    a, b, c, d, e, f, g, h, i, j, k, m, n, o = coefficients
    square = x * x
    fourth = square * square
    low = a + b * x + (c + d * x) * square + (e + f * x + (g + h * x) * square) * fourth
    high = i + j * x + (k + m * x) * square + (n + o * x) * fourth
    return low + high * (fourth * fourth)


_EXP_SERIES = tuple((-1 / 64) ** power / math.factorial(power) for power in range(14))


@kernel
def exp_of_minus(lanes: Lanes) -> Lanes:
    """exp(−x) for x ≥ 0, within 3e-14: the series for exp(−x/64), squared six times."""
    value = polynomial(_EXP_SERIES, where_less(lanes, 40.0, lanes, 40.0))
    for _ in range(6):
        value = value * value
    return where_less(lanes, 40.0, value, 0.0)
