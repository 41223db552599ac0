"""What every config section shares: strict fields, forgiving spelling and plain messages."""

import contextlib
import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from herding_env.arrays import MAX_COORDINATE
from herding_env.config.files.yaml_files import GROUPED
from herding_env.errors import ConfigError, Problem, suggest

LARGEST = 1e6
SMALLEST = 1e-6
_MOST_DOTS = 5


def _number(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        raise ValueError(f"must be a number, got {value}")
    if isinstance(value, str):
        if re.fullmatch(r"\s*[-+]?[\d.]*(,\d+)+([eE][-+]?\d+)?\s*", value):
            raise ValueError(f"'{value}' has a comma; write a decimal point and no separators")
        with contextlib.suppress(ValueError):
            return float(value)
    return value


def _whole(value: Any) -> Any:
    if isinstance(value, str) and GROUPED.fullmatch(value):
        raise ValueError(f"'{value}' may mean thousands or a decimal point; write only digits")
    return _number(value)


def _both_ends(value: Any) -> Any:
    return (value, value) if np.isscalar(value) else value


def _in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"a range goes from low to high, got {list(ends)}")
    return ends


AS_NUMBER = BeforeValidator(_number)
Real = Annotated[float, Field(ge=-LARGEST, le=LARGEST), AS_NUMBER]
Positive = Annotated[float, Field(ge=SMALLEST, le=LARGEST), AS_NUMBER]
NonNegative = Annotated[float, Field(ge=0, le=LARGEST), AS_NUMBER]
Fraction = Annotated[float, Field(ge=0, le=1), AS_NUMBER]
Whole = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(_whole)]
Count = Annotated[int, Field(ge=1, le=10**12), BeforeValidator(_whole)]
Point = tuple[Real, Real]
# Map coordinates, such as those of UTM, reach ten million.
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE), AS_NUMBER]
Place = tuple[Coordinate, Coordinate]
# A single number is the range that holds only itself.
Range = Annotated[Point, BeforeValidator(_both_ends), AfterValidator(_in_order)]
Distances = Annotated[
    tuple[NonNegative, NonNegative], BeforeValidator(_both_ends), AfterValidator(_in_order)
]


class Section(BaseModel):
    """A frozen group of settings. A field's docstring is its help text."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    if not TYPE_CHECKING:  # Type checkers keep the signature that the fields give.

        def __init__(self, /, **values: Any) -> None:
            try:
                super().__init__(**values)
            except ValidationError as error:
                raise ConfigError(*_problems(error), source=type(self).__name__) from None

        # Tells pydantic not to call it for nested sections, whose keys would lose their prefix.
        __init__.__pydantic_base_init__ = True

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            return given
        tidied = dict(given)
        for key, value in given.items():
            if not cls._has_key(key):
                raise ValueError(f"unknown setting '{key!s:.60}'; {cls._suggest(key)}")
            annotation = getattr(cls.fields_by_key().get(key), "annotation", None)
            if get_origin(annotation) is Literal and isinstance(value, str):
                tidied[key] = choose(key, value, get_args(annotation))
            elif get_origin(annotation) is tuple and value is None:
                tidied[key] = ()
        return tidied

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        """By the keys of config files, which are the fields' aliases where they have any."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @classmethod
    def _has_key(cls, key: object) -> bool:
        return key in cls.fields_by_key()

    @classmethod
    def _suggest(cls, key: object) -> str:
        """A key may be spelt well, but stand outside its section."""
        homes = [
            f"'{name}.{key}'"
            for name, field in cls.model_fields.items()
            for kind in [type(field.get_default(call_default_factory=True))]
            if key in getattr(kind, "model_fields", getattr(field.annotation, "model_fields", {}))
        ]
        near = suggest(key, cls.fields_by_key())
        return f"did you mean {' or '.join(homes)}?" if homes else near

    @classmethod
    def parse(cls, values: Any, *, source: object = None, section: str = "") -> Self:
        """Validates `values`, or raises a `ConfigError` naming the file `source` and each key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise ConfigError(*_problems(error, section), source=source) from None


def choose(what: str, word: object, choices: Any) -> str:
    """The one of `choices` that `word` spells, in any letter case."""
    for choice in choices:
        if str(word).strip().lower() == str(choice).lower():
            return str(choice)
    raise ConfigError(f"unknown {what} '{word!s:.60}'; {suggest(word, map(str, choices))}")


def _problems(error: ValidationError, section: str = "") -> Iterator[Problem]:
    for problem in error.errors()[:10]:
        # Pydantic names each branch of a union, such as "literal['all']", as if it were a key.
        parts = [str(part) for part in (section, *problem["loc"])]
        yield Problem(".".join(part for part in parts if part and "[" not in part), _cause(problem))


def _cause(problem: Any) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "missing":
        return "is missing"
    if problem["input"] is None:
        return "has no value"
    expected = {
        "model_type": "must be a section of 'key: value' settings",
        "dict_type": "must be a section of 'key: value' settings",
        "tuple_type": "must be a list in square brackets",
    }.get(problem["type"], problem["msg"].removeprefix("Input "))
    return f"{expected}, got {reprlib.repr(problem['input'])}"


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` laid over `base`, section by section. An empty section changes nothing."""
    merged = dict(base)
    for key, value in changes.items():
        below = merged.get(key)
        if isinstance(below, Mapping) and isinstance(value, Mapping | None):
            merged[key] = overlay(below, value or {})
        else:
            merged[key] = value
    return merged


def nest(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """{"flock.size": 9} as {"flock": {"size": 9}}."""
    nested: dict[str, Any] = {}
    for path, value in dotted.items():
        *sections, key = str(path).split(".", _MOST_DOTS)
        for section in reversed(sections):
            key, value = section, {key: value}
        _insert(nested, key, value, key)
    return nested


def _insert(settings: dict[str, Any], key: str, value: Any, path: str) -> None:
    present = settings.get(key)
    if isinstance(value, Mapping) and isinstance(present, dict | None):
        section = settings[key] = present or {}
        for inner, item in value.items():
            _insert(section, inner, item, f"{path}.{inner}")
    elif present is None:
        settings[key] = value
    elif value is not None:
        raise ConfigError(f"'{path:.60}' is given twice")
