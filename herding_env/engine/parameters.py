"""A section of a config as the record that a kernel reads."""

import contextlib
import math
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

from herding_env.arrays import Records
from herding_env.config.schema.fields import Section


def _leaf_types(annotation: object) -> set[object]:
    """The plain types in an annotation: float and NoneType for `tuple[Positive, ...] | None`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _leaf_types(arguments[0])
    if origin is Literal:
        return {type(choice) for choice in arguments}
    if origin is dict or not arguments:
        return {annotation}
    return set().union(*(_leaf_types(item) for item in arguments if item is not ...))


def _as_array(value: object, annotation: object) -> Records | None:
    """None for what no record can hold, such as text or rows of unequal length."""
    kinds = _leaf_types(annotation)
    if kinds <= {float, int, bool, NoneType}:
        kind = float if kinds & {float, NoneType} else int if int in kinds else bool
        with contextlib.suppress(TypeError, ValueError):
            return np.array(math.nan if value is None else value, kind)
    return None


def as_record(section: Section) -> Records:
    """The keys of `section` that are numbers, flags or tuples of them. An unset one is NaN."""
    fields = type(section).model_fields
    arrays = {key: _as_array(value, fields[key].annotation) for key, value in section}
    passed = {key: array for key, array in arrays.items() if array is not None}
    layout: list[Any] = [(key, array.dtype, array.shape) for key, array in passed.items()]
    return np.array(tuple(passed.values()), np.dtype(layout, align=True))
