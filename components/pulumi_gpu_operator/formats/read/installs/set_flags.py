"""The syntax of `helm --set` and `--set-string`."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from pulumi_gpu_operator.core.tree import Path, get
from pulumi_gpu_operator.formats.read.source import Scalar, Source

_MAX_STEPS = 32
_KEY = r"(?:\\.|[^.\[=,\\])+"
_NAME = re.compile(rf"{_KEY}(?:\.{_KEY}|\[\d{{1,3}}\])*", re.DOTALL)
_STEP = re.compile(rf"\[(\d+)\]|({_KEY})", re.DOTALL)
_ASSIGNMENT = re.compile(
    r"(?P<name>(?:\\.|[^=,\\])+)=(?:\{(?P<items>(?:\\.|[^}\\])*)\},?|(?!\{)(?P<value>(?:\\.|[^,\\])*)(?:,|\Z))",
    re.DOTALL,
)
_ITEM = re.compile(r"((?:\\.|[^,\\])*),", re.DOTALL)


def layers_of_flag(below: Sequence[Source], source: Source, text: str, as_string: bool) -> list[Source]:
    """A layer for each assignment in an argument such as `a.b=1,c[0]=x,d={y,z}`."""
    layers: list[Source] = []
    position = 0
    while position < len(text):
        match = _ASSIGNMENT.match(text, position)
        if match is None:
            raise source.unreadable("Must be NAME=VALUE, as for Helm.", r"Write a comma inside a value as `\,`.")
        if match["items"] is None:
            value = typed(_unescaped(match["value"]), as_string)
        else:
            value = _typed_items(match["items"], as_string)
        layers.append(layer_setting([*below, *layers], source, match["name"], value))
        position = match.end()
    return layers


def layer_setting(below: Sequence[Source], source: Source, name: str, value: Any) -> Source:
    """A layer with one value. An index in the name edits the list that the layers below hold."""
    if not _NAME.fullmatch(name) or len(steps := _STEP.findall(name)) > _MAX_STEPS:
        raise source.unreadable("Must have a `name` such as driver.version or toolkit.env[0].name.")
    path = tuple(int(index) if index else _unescaped(key) for index, key in steps)
    keys = tuple(takewhile(lambda step: isinstance(step, str), path))
    if keys != path:
        holders = (layer.at(keys) for layer in reversed(below))
        items = next((holder.tree for holder in holders if not holder.missing), None)
        value = _edited(items, path[len(keys) :], value)
    return Source(_edited(None, keys, value), source.file, source.line)


def whole_value(text: str, as_string: bool = False) -> Any:
    """The value for a tool that escapes commas itself, except in a list."""
    if text.startswith("{") and text.endswith("}"):
        return _typed_items(text[1:-1], as_string)
    return typed(_unescaped(text), as_string)


def typed(text: str, as_string: bool = False) -> Any:
    """Helm makes booleans, null and whole numbers of these values, and never a fraction."""
    word = text.lower()
    if as_string:
        return text
    if word in ("true", "false"):
        return Scalar(word, word == "true")
    if re.fullmatch(r"0|(?!0)[-+]?[0-9]{1,19}", text) and abs(int(text)) < 2**63:
        return Scalar(str(int(text)), int(text))
    return None if word == "null" else text


def _typed_items(text: str, as_string: bool) -> list[Any]:
    return [typed(_unescaped(item), as_string) for item in _ITEM.findall(f"{text},")]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)


def _edited(tree: Any, path: Path, value: Any) -> Any:
    """A copy with the value at that path, and whatever maps and lists lead to it."""
    if not path:
        return value
    step, edited = path[0], _edited(get(tree, path[:1]), path[1:], value)
    if isinstance(step, str):
        return {**tree, step: edited} if isinstance(tree, dict) else {step: edited}
    items = list(tree) if isinstance(tree, list) else []
    items += [None] * (step + 1 - len(items))
    items[step] = edited
    return items
