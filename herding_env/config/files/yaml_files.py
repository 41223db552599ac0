"""YAML 1.2, both ways: read as people write it, within fixed limits, and written to read back."""

import io
import itertools
import json
import os
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, AliasEvent, MappingNode, Node, SequenceNode
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.representer import SafeRepresenter

from herding_env.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

# "100.000" is a hundred thousand to many. It stays text, so that a whole number can refuse it.
GROUPED = re.compile(r"[1-9]\d{0,2}(\.000)+")

_COMMA = "'{}' looks like a decimal comma; write a point, or a space after the comma"
_TAG = "tag:yaml.org,2002:"


def read_text(path: str | os.PathLike[str], max_bytes: int, kind: str) -> str:
    """A file of UTF-8, UTF-16 or Windows-1252 text. `kind`, such as YAML, is for messages."""
    from bs4 import UnicodeDammit  # Slow to import.

    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(max_bytes + 1)
    except (OSError, ValueError, RuntimeError) as error:  # Also a null byte, or an unknown ~user.
        raise ConfigError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(raw) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    if not raw:
        return ""
    # Not by statistics: charset-normalizer takes short UTF-8 with a minus sign for Windows-1252.
    text = UnicodeDammit(raw, user_encodings=[json.detect_encoding(raw), "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise ConfigError(f"{path} is not {kind} text in UTF-8, UTF-16 or Windows-1252")
    return text


def read_yaml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The mapping, perhaps empty, in a file."""
    content = parse_yaml(read_text(path, MAX_BYTES, "YAML"), str(path))
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path} must hold 'key: value' lines, got {content!r:.60}")
    return content or {}


def parse_yaml(text: str, source: str) -> Any:
    """The value of one YAML document. `source` names it in messages."""
    reader = YAML(typ="safe", pure=True)
    reader.Composer = _CheckingComposer  # type: ignore[assignment]
    try:
        # Editors and web pages leave these blanks, which YAML does not take for spaces.
        spaced = text.replace("\N{NO-BREAK SPACE}", " ").expandtabs()
        documents = [document for document in reader.load_all(spaced) if document is not None]
    except MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        lines = text.splitlines()[: line + 1]
        cause = f"{error.problem:.200}: {''.join(lines[line:]).strip():.60}".rstrip(": ")
        hint = "; indent with spaces, not tabs" * any(row.startswith("\t") for row in lines)
        raise ConfigError(f"{source}, line {line + 1}: {cause}{hint}") from None
    except (YAMLError, ValueError, TypeError, KeyError, OverflowError, AssertionError) as error:
        raise ConfigError(f"{source} is not YAML text: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise ConfigError(f"{source} has a second document, after '---'; a file holds one")
    return documents[0] if documents else None


def yaml_text(value: Any, *, inline: bool = False) -> str:
    """Plain data as `parse_yaml` reads it back, with its keys in order. `inline` is one line."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.Representer, writer.sort_base_mapping_type_on_output = _Representer, False  # type: ignore[assignment]
    writer.default_flow_style, writer.width = inline or None, MAX_BYTES
    writer.dump(value, text)
    return text.getvalue().removesuffix("...\n").strip() if inline else text.getvalue()


class _Representer(SafeRepresenter):
    """Gives each setting a line of its own, and spells a repeated value out."""

    def represent_mapping(self, tag: Any, mapping: Any, flow_style: Any = None) -> Any:
        return super().represent_mapping(tag, mapping, bool(self.default_flow_style))

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _refusal(mark: Any, cause: str) -> ComposerError:
    return ComposerError(problem=cause, problem_mark=mark)


class _CheckingComposer(Composer):
    """ruamel.yaml has no limit on what aliases expand to, and takes 0,5 for two numbers."""

    def __init__(self, loader: YAML) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self._level, self._values = 0, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        repeated = self.anchors.get(event.anchor) if isinstance(event, AliasEvent) else None
        if repeated is not None and repeated.end_mark is None:
            raise _refusal(event.start_mark, f"the alias *{event.anchor} has no finished anchor")
        self._count(event.start_mark, repeated, self._level)
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if isinstance(node, SequenceNode):
            _check_commas(node)
        elif isinstance(node, MappingNode):
            _check_keys(node)
        elif GROUPED.fullmatch(node.value) or node.tag in (f"{_TAG}timestamp", f"{_TAG}value"):
            node.tag = f"{_TAG}str"
        return node

    def _count(self, mark: Any, repeated: Node | None, level: int) -> None:
        """Counts one value, with all that is in it if an alias has `repeated` it."""
        self._values += 1
        if level > MAX_DEPTH:
            raise _refusal(mark, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if self._values > MAX_VALUES:
            raise _refusal(mark, f"over the limit of {MAX_VALUES:,} values, aliases included")
        for item in repeated.value if isinstance(repeated, MappingNode | SequenceNode) else ():
            self._count(mark, item[1] if isinstance(item, tuple) else item, level + 1)


def _check_keys(mapping: MappingNode) -> None:
    seen = set()
    for key, value in mapping.value:
        if str(key.value) in seen:  # The library's own message shows a section's values as {}.
            raise _refusal(key.start_mark, f"the key '{key.value}' is repeated")
        if key.tag == f"{_TAG}int" and value.tag == f"{_TAG}null":
            raise _refusal(key.start_mark, _COMMA.format(f",{key.value}"))
        seen.add(str(key.value))


def _check_commas(sequence: SequenceNode) -> None:
    """In [0,5, 1,5] only some commas have a space after them, so the others are no separators."""
    joints = {
        right.start_mark.index - left.end_mark.index != 1: (left, right)
        for left, right in itertools.pairwise(sequence.value)
        if {left.tag, right.tag} <= {f"{_TAG}int", f"{_TAG}float"}
    }
    if len(joints) == 2 and all(part.tag == f"{_TAG}int" for part in joints[False]):
        whole, fraction = joints[False]
        raise _refusal(whole.start_mark, _COMMA.format(f"{whole.value},{fraction.value}"))
