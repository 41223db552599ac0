"""Array types, and the check of arrays that come from users."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from herding_env.errors import InputError, PluginError

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Complexes = NDArray[np.complex128]
Records = NDArray[Any]

MAX_COORDINATE = 1e7


def as_complex(pairs: ArrayLike) -> Complexes:
    """(..., 2) coordinates as (...) numbers x + iy."""
    return np.array(pairs, np.float64, order="C").view(np.complex128)[..., 0]


def as_pairs(vectors: ArrayLike) -> Floats:
    """The reverse of `as_complex`."""
    return np.array(vectors, np.complex128, order="C")[..., None].view(np.float64)


def real_array(name: str, value: object, *shapes: tuple[int, ...]) -> Floats:
    """A copy of `value` as contiguous float64, if it is real numbers in one of `shapes`."""
    return real_numbers(name, value, *shapes).astype(np.float64, order="C")


def real_numbers(name: str, value: object, *shapes: tuple[int, ...]) -> NDArray[Any]:
    """As `real_array`, but in the type that it has, and with no copy."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of shape {shapes[0]}: {error}") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must be real numbers, got {value!r:.60}")
    if array.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise InputError(f"{name} must have shape {wanted}, got {array.shape}")
    return array


def coordinates(name: str, value: object, *shapes: tuple[int, ...]) -> Floats:
    """As `real_array`, and every number finite and of a size that the engine can hold."""
    array = real_array(name, value, *shapes)
    if not (np.abs(array) <= MAX_COORDINATE).all():
        raise InputError(f"{name} must be finite (no NaN) and within ±{MAX_COORDINATE:g}")
    return array


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that follows `array`, and cannot change it."""
    view = array.view()
    view.flags.writeable = False
    return view


def checked_values(source: str, values: object, shape: tuple[int, ...]) -> NDArray[Any]:
    """What a plug-in returned, if that is finite numbers of this `shape`. `source` names it."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise PluginError(f"{source} must give an array of shape {shape}: {error}") from None
    if array.dtype.kind not in "fiub":
        raise PluginError(f"{source} must give real numbers, got {values!r:.60}")
    if array.shape != shape:
        raise PluginError(f"{source} must give the shape {shape}, got {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise PluginError(f"{source} gave NaN or infinity, first at {place}")
    return array
