"""YAML and JSON into trees that keep each key's line and each scalar's own text."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from pulumi_gpu_operator.core.findings import ConfigError

from .source import Block, Items, Map, Scalar, Source

STDIN = "<stdin>"
MAX_BYTES = 4 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 200_000
"""With aliases expanded. Long text counts once for each 64 characters."""

# Helm and kubectl read YAML 1.1, without its dates and base 60.
_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0x[0-9a-fA-F]{1,16}|0o?[0-7]{1,22}|0b[01]{1,64}|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("map", "seq", "int", "float", "bool", "null", "merge")}
_TEXT_TAGS = {"!", "tag:yaml.org,2002:str"}
_HELM_HEADER = re.compile(r"\A(USER-SUPPLIED|COMPUTED) VALUES:")
# JSON may escape an emoji as two halves, and YAML may not.
_JSON_PAIR = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")


def load(path: str | Path) -> list[Source]:
    """The documents in a file, or on standard input for `-`."""
    name, data = read_named(path)
    return parse(data, name)


def read_named(path: str | Path) -> tuple[str, bytes]:
    """A file's name for messages, and its bytes up to one past the limit."""
    piped = str(path) == "-"
    name = STDIN if piped else str(path)
    if piped and sys.stdin is None:
        raise Source(None, name).unreadable("Is closed.")
    try:
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as file:
            return name, file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Source(None, name).unreadable(f"Cannot be read: {error.strerror}.") from None


def decode(data: bytes, file: str | None, first_line: int = 1) -> str:
    if len(data) > MAX_BYTES:
        raise Source(None, file).unreadable(f"Is larger than the limit of {MAX_BYTES // 2**20} MiB.")
    try:
        text = data.decode(json.detect_encoding(data))
        text.encode()  # Refuses half of a surrogate pair, which YAML's parser cannot take.
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise Source(None, file, line).unreadable("Is not text in UTF-8.", "Save it as UTF-8.") from None
    return text


def unlisted(documents: Iterable[Source]) -> Iterator[Source]:
    """With the items of `kubectl get -o yaml` as documents of their own."""
    for source in documents:
        if (source.text("kind") or "").endswith("List"):
            yield from (Source(item.tree, item.file, item.line) for item in source.items("items"))
        else:
            yield source


@lru_cache(maxsize=4)  # Each finding inside an embedded file asks for it again.
def parse(data: bytes, file: str | None, first_line: int = 1) -> list[Source]:
    """The documents that hold anything."""

    def unreadable(line: int, message: str, fix: str = "") -> ConfigError:
        return Source(None, file, line + first_line).unreadable(message, fix)

    text = _HELM_HEADER.sub("", decode(data, file, first_line))
    if text.lstrip().startswith(("{", "[")):
        text = _JSON_PAIR.sub(lambda match: json.loads(f'"{match[1]}"') if match[1] else match[0], text)
    data = text.encode()
    try:
        return _Builder(yaml.CBaseLoader(data), file, first_line).documents()
    except yaml.reader.ReaderError as error:
        raise unreadable(data.count(b"\n", 0, error.position), f"Is not text: {error.reason}.") from None
    except yaml.MarkedYAMLError as error:
        start, end = (mark.line if mark else 0 for mark in (error.context_mark, error.problem_mark))
        context = f" {error.context} from line {start + first_line}" if error.context and start != end else ""
        tab = any(re.match(rb" *\t", line) for line in data.splitlines()[end : end + 1])
        fix = "Indent with spaces, not tabs." if tab else ""
        if not tab and ":\xa0" in text:
            fix = "A colon is followed by a no-break space, as in text from a web page. Type a plain one."
        raise unreadable(end, f"Is not YAML: {error.problem}{context}.", fix) from None


def embedded(source: Source) -> list[Source]:
    """The documents in a string, such as a file in a ConfigMap."""
    exact = isinstance(source.tree, Block)
    documents = parse(source.tree.encode(), source.file, source.tree.line if exact else source.line or 1)
    # In other styles of string, a line of the text is not a line of the file.
    trees = (document.tree if exact else _without_lines(document.tree) for document in documents)
    return [Source(tree, source.file, source.line, source.path) for tree in trees]


@dataclass
class Budget:
    """Applies MAX_VALUES to the sum of several embedded documents."""

    left: int = MAX_VALUES

    def embedded(self, source: Source) -> list[Source]:
        documents = embedded(source)
        self.left -= len(source.tree) // 64 + sum(_size(document.tree) for document in documents)
        if self.left < 0:
            raise source.unreadable(f"The embedded documents hold more than the limit of {MAX_VALUES:,} values.")
        return documents


def _size(tree: Any) -> int:
    if isinstance(tree, dict):
        return 1 + sum(map(_size, tree.values()))
    return 1 + sum(map(_size, tree)) if isinstance(tree, list) else 1


def _without_lines(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _without_lines(value) for key, value in tree.items()}
    return [_without_lines(item) for item in tree] if isinstance(tree, list) else tree


def unquoted(text: str) -> Any:
    """What a scalar without quotes stands for."""
    if text in _NULLS:
        return None
    if text in _BOOLEANS:
        return Scalar(text, _BOOLEANS[text])
    if text[0] in "0123456789+-.":
        digits = text.replace("_", "")
        if _INTEGER.fullmatch(digits):
            return Scalar(text, int(digits, 8 if re.match(r"[-+]?0[0-7]", digits) else 0))
        if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
            return Scalar(text, float(digits))
    return text


@dataclass
class _Builder:
    parser: yaml.CBaseLoader
    file: str | None
    first_line: int
    size: int = 0
    deepest: int = 0

    def __post_init__(self) -> None:
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.next: Any = self.parser.get_event

    def documents(self) -> list[Source]:
        found = []
        while event := self.next():
            if isinstance(event, yaml.NodeEvent) and (tree := self.value(event, 0)) is not None:
                found.append(Source(tree, self.file, self.line(event)))
        return found

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.unreadable(self.line(event), "An alias names no anchor that is complete above it.")
            value, size, height = self.anchors[event.anchor]
            self.count(event, size, depth + height)
            return value
        if event.tag and event.tag not in _TAGS and event.tag not in _TEXT_TAGS:
            fix = "Put text that starts with ! in quotes."
            raise self.unreadable(self.line(event), "Has a YAML tag that Helm and kubectl do not act on.", fix)
        size, deepest, self.deepest = self.size, self.deepest, depth
        if isinstance(event, yaml.ScalarEvent):
            self.count(event, 1 + len(event.value) // 64, depth)
            value = self.scalar(event)
        else:
            self.count(event, 1, depth)
            value = self.map(depth + 1) if isinstance(event, yaml.MappingStartEvent) else self.items(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return value

    def scalar(self, event: Any) -> Any:
        if event.style == "|":
            return Block.starting_at(event.value, self.line(event) + 1)
        return unquoted(event.value) if event.tag in _TAGS or not (event.style or event.tag) else event.value

    def items(self, depth: int) -> Items:
        items = Items()
        items.lines = []
        while not isinstance(event := self.next(), yaml.SequenceEndEvent):
            items.lines.append(self.line(event))
            items.append(self.value(event, depth))
        return items

    def map(self, depth: int) -> Map:
        result, own = Map(), set()
        result.lines = {}
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            line, key = self.line(event), self.value(event, depth)
            if isinstance(event, yaml.ScalarEvent):
                key = event.value
            elif isinstance(key, Scalar):
                key = key.text
            if not isinstance(key, str):
                fix = "If this is a template, with {{ }} in it, render it first."
                raise self.unreadable(line, "Has a map or a list where a key should be.", fix)
            value = self.value(self.next(), depth)
            if key == "<<" and not getattr(event, "style", None):
                self.merge(result, value if isinstance(value, list) else [value], line)
            elif key in own:
                message = f"The key `{key[:80]}` is already on line {result.lines[key]}, and only one can count."
                raise self.unreadable(line, message, "Merge the two entries into one.")
            else:
                own.add(key)
                result[key], result.lines[key] = value, line
        return result

    def merge(self, result: Map, others: list[Any], line: int) -> None:
        above = dict(result)
        for other in others:
            if not isinstance(other, Map):
                raise self.unreadable(line, "`<<` can merge only maps.")
            for key, value in other.items():
                if key not in result:
                    result[key], result.lines[key] = value, other.lines[key]
                elif key in above and above.pop(key) != value:
                    message = f"Helm lets this replace `{key[:80]}` from line {result.lines[key]}, and Pulumi does not."
                    raise self.unreadable(line, message, "Put one `<<` first in the map, or delete that key.")

    def count(self, event: Any, size: int, depth: int) -> None:
        self.size, self.deepest = self.size + size, max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.unreadable(self.line(event), f"Is nested deeper than the limit of {MAX_DEPTH} levels.")
        if self.size > MAX_VALUES:
            message = f"Holds more than the limit of {MAX_VALUES:,} values, with its aliases expanded."
            raise self.unreadable(self.line(event), message)

    def line(self, event: Any) -> int:
        return int(event.start_mark.line) + self.first_line

    def unreadable(self, line: int | None, message: str, fix: str = "") -> ConfigError:
        return Source(None, self.file, line).unreadable(message, fix)
