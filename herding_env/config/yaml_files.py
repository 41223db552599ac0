"""YAML 1.2 as people write it, read within fixed limits."""

import itertools
import math
import os
import re
from pathlib import Path
from typing import Any

import charset_normalizer
from ruamel.yaml import YAML, AliasEvent, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from herding_env.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

# "100.000" is a hundred thousand to many. It stays text, so that a whole number can refuse it.
GROUPED = re.compile(r"[1-9]\d{0,2}(\.000)+")

_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be"]
# Spaces to the eye but not to the parser: no-break spaces, and tabs that do not indent a key.
_BLANKS = re.compile(r"\N{NO-BREAK SPACE}|(?<=\S)[ \t]+|^[ \t]+(?=#|$)", re.MULTILINE)
_COMMA = "'{}' looks like a decimal comma; write a point, or a space after the comma"
_TAG = "tag:yaml.org,2002:"


def read_text(path: str | os.PathLike[str], max_bytes: int, kind: str) -> str:
    """A file of UTF-8, UTF-16 or Windows-1252 text. `kind`, such as YAML, is for messages."""
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RuntimeError) as error:  # A null byte, or an unknown ~user.
        raise ConfigError(f"cannot read {path!r}: {error}") from None
    if len(raw) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    # A list of numbers is not prose: it must be neither turned down nor taken for Chinese.
    encodings = _WIDE if b"\0" in raw else _NARROW
    readings = charset_normalizer.from_bytes(raw, cp_isolation=encodings, threshold=math.inf)
    # Its ranking would take a minus sign in valid UTF-8 for three letters of Windows-1252.
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None:
        raise ConfigError(f"{path} is not {kind} text in UTF-8, UTF-16 or Windows-1252")
    return str(text)


def read_yaml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The mapping, perhaps empty, in a file."""
    content = parse_yaml(read_text(path, MAX_BYTES, "YAML"), str(path))
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path} must hold 'key: value' lines, got {content!r:.60}")
    return content or {}


def parse_yaml(text: str, source: str) -> Any:
    """The value of one YAML document. `source` names it in messages."""
    text = _BLANKS.sub(lambda blank: " " * len(blank[0]), re.sub(r"\r\n?", "\n", text))
    reader = YAML(typ="safe", pure=True)
    reader.Composer = _LimitedComposer  # type: ignore[assignment]
    try:
        documents = [own for own in reader.compose_all(text) if own.tag != f"{_TAG}null"]
        if len(documents) > 1:
            raise _Refusal(documents[0].end_mark, "a second document; a file holds one")
        return reader.constructor.construct_document(documents[0]) if documents else None
    except _Refusal as refusal:
        raise ConfigError(f"{source}, {refusal}") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        written = "".join(text.split("\n")[line : line + 1])
        cause = f"{error.problem}: {written.strip():.60}".rstrip(": ")
        if re.match(r" *\t", written):
            cause = "a tab in the indentation; YAML needs spaces"
        raise ConfigError(f"{source}, line {line + 1}: {cause}") from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise ConfigError(f"{source} is not YAML text: {str(error).splitlines()[0]}") from None


class _Refusal(Exception):
    def __init__(self, mark: Any, cause: str) -> None:
        super().__init__(f"line {mark.line + 1}: {cause}")


class _LimitedComposer(Composer):
    """Checks each node as it is read, before ruamel.yaml builds any value."""

    def __init__(self, loader: YAML) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self._level, self._values = 0, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        if getattr(event, "tag", None):
            raise _Refusal(event.start_mark, f"tags such as {event.tag} are not supported")
        is_alias = isinstance(event, AliasEvent)
        anchored = self.anchors.get(event.anchor) if is_alias else None
        if is_alias and (anchored is None or anchored.end_mark is None):
            raise _Refusal(event.start_mark, f"the alias *{event.anchor} has no finished anchor")
        self._count(event, anchored, self._level)
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if isinstance(node, MappingNode):
            _check_keys(node)
        elif isinstance(node, SequenceNode):
            _check_commas(node)
        elif GROUPED.fullmatch(node.value) or node.tag in (f"{_TAG}timestamp", f"{_TAG}value"):
            node.tag = f"{_TAG}str"
        return node

    def _count(self, event: Any, repeated: Node | None, level: int) -> None:
        """Counts one value, with all that is in it if an alias has `repeated` it."""
        self._values += 1
        if level > MAX_DEPTH:
            raise _Refusal(event.start_mark, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if self._values > MAX_VALUES:
            raise _Refusal(
                event.start_mark, f"over the limit of {MAX_VALUES:,} values, aliases included"
            )
        for item in repeated.value if isinstance(repeated, MappingNode | SequenceNode) else ():
            self._count(event, item[1] if isinstance(item, tuple) else item, level + 1)


def _check_keys(mapping: MappingNode) -> None:
    seen = set()
    for key, value in mapping.value:
        if not isinstance(key, ScalarNode):
            raise _Refusal(key.start_mark, "a key must be a plain word")
        if key.value in seen:
            raise _Refusal(key.start_mark, f"the key '{key.value}' is repeated")
        if key.value.isdigit() and value.tag == f"{_TAG}null":
            raise _Refusal(key.start_mark, _COMMA.format(f",{key.value}"))
        if key.tag != f"{_TAG}merge":
            key.tag = f"{_TAG}str"
        seen.add(key.value)


def _check_commas(sequence: SequenceNode) -> None:
    """In [0,5, 1,5] only some commas have a space after them, so the others are no separators."""
    joints = {
        right.start_mark.index - left.end_mark.index != 1: (left, right)
        for left, right in itertools.pairwise(sequence.value)
        if {left.tag, right.tag} <= {f"{_TAG}int", f"{_TAG}float"}
    }
    if len(joints) == 2 and all(part.tag == f"{_TAG}int" for part in joints[False]):
        whole, fraction = joints[False]
        raise _Refusal(whole.start_mark, _COMMA.format(f"{whole.value},{fraction.value}"))
