"""YAML as people write it, read within fixed limits.

PyYAML's own loader reads `1e-3` as text and `010` as eight, keeps the last of two equal keys, and
expands aliases without bound. So values are built here, from its parser's events, by YAML 1.2.
"""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from herding_env.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

# "100.000" is a hundred thousand to many. It stays text, so that a whole number can refuse it.
GROUPED = re.compile(r"[1-9]\d{0,2}(\.000)+")

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,30}")
_REAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_COMMA = "'{}' looks like a decimal comma; write a point, or a space after the comma"
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_yaml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The mapping, perhaps empty, in a file of UTF-8, UTF-16 or Windows-1252 text."""
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RuntimeError) as error:  # A null byte, or an unknown ~user.
        raise ConfigError(f"cannot read {path!r}: {error}") from None
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    content = parse_yaml(_decode(raw), str(path))
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path} must hold 'key: value' lines, got {content!r:.60}")
    return content or {}


def parse_yaml(text: str, source: str) -> Any:
    """The value of one YAML document. `source` names it in messages."""
    try:
        return _Builder(yaml.parse(text, _Parser), source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        written = "".join(text.splitlines()[line : line + 1])
        cause = f"{error.problem}: {written.strip():.60}".rstrip(": ")
        if re.match(r" *\t", written):
            cause = "a tab in the indentation; YAML needs spaces"
        raise ConfigError(f"{source}, line {line + 1}: {cause}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise ConfigError(f"{source} is not YAML text: {str(error).splitlines()[0]}") from None


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", errors="replace")
    elif b"\0" in raw[:2]:
        text = raw.decode("utf-16-be" if raw[0] == 0 else "utf-16-le", errors="replace")
    else:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = raw.decode("cp1252", errors="replace")
    # Text pasted from a web page is often indented with no-break spaces.
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text) and not GROUPED.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


def _is_number(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and bool(_REAL.fullmatch(event.value))


class _Builder:
    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, its size, its height
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        content = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                following = self._value(next(self._events), 0)
                if content is not None and following is not None:
                    raise self._refusal(event, "a second document; a file holds one")
                content = content if following is None else following
        return content

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(event, f"the alias *{event.anchor} has no finished anchor")
            value, size, height = self._anchors[event.anchor]
            self._count(event, size, depth + height)
            return value
        if event.tag is not None:
            raise self._refusal(event, f"tags such as {event.tag} are not supported")
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth)
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _sequence(self, depth: int) -> list[Any]:
        items, joints = [], {}
        previous: Any = None
        for event in self._children():
            items.append(self._value(event, depth + 1))
            if _is_number(previous) and _is_number(event):
                joints[event.start_mark.index - previous.end_mark.index > 1] = previous, event
            previous = event
        # In [0,5, 1,5] only some commas have a space after them, so the others are no separators.
        if len(joints) == 2 and all(_INTEGER.fullmatch(part.value) for part in joints[False]):
            whole, fraction = joints[False]
            raise self._refusal(whole, _COMMA.format(f"{whole.value},{fraction.value}"))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._refusal(event, "a key must be a plain word")
            if event.value in mapping:
                raise self._refusal(event, f"the key '{event.value}' is repeated")
            mapping[event.value] = self._value(next(self._events), depth + 1)
            if event.value.isdigit() and mapping[event.value] is None:
                raise self._refusal(event, _COMMA.format(f",{event.value}"))
        if isinstance(mapping.get("<<"), dict):
            return {**mapping.pop("<<"), **mapping}
        return mapping

    def _count(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._refusal(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if self._size > MAX_VALUES:
            raise self._refusal(event, f"over the limit of {MAX_VALUES:,} values, aliases included")

    def _refusal(self, event: Any, cause: str) -> ConfigError:
        return ConfigError(f"{self._source}, line {event.start_mark.line + 1}: {cause}")
