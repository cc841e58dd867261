"""A piece of input that knows where it was written."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Path, Tree, children, dotted, split_path


class Scalar(NamedTuple):
    """An unquoted number or boolean. Which of `570.10` and 570.1 was meant depends on the field."""

    text: str
    value: bool | int | float

    def __bool__(self) -> bool:
        return bool(self.value)


class Map(dict[str, Any]):
    lines: dict[str, int]
    files: dict[str, str | None] | None = None
    """Where the keys come from several files, as after Kustomize."""


class Items(list[Any]):
    lines: list[int]
    files: dict[int, str | None] | None = None


class Block(str):
    """A literal block, whose lines are the file's own."""

    line: int

    @classmethod
    def starting_at(cls, text: str, line: int) -> "Block":
        block = cls(text)
        block.line = line
        return block


@dataclass(frozen=True)
class Source:
    tree: Any
    file: str | None = None
    line: int | None = None
    path: Path = ()
    missing: int = 0
    """How many of the path's last steps the user did not write. The line is that of the last one they did."""

    def at(self, path: str | Path) -> "Source":
        tree, file, line, missing = self.tree, self.file, self.line, self.missing
        for step in split_path(path):
            in_list = isinstance(tree, list) and isinstance(step, int) and step < len(tree)
            if in_list or (isinstance(tree, dict) and step in tree):
                if isinstance(tree, Map | Items):
                    line = tree.lines[step]  # type: ignore[index]
                    file = tree.files.get(step, file) if tree.files else file  # type: ignore[arg-type]
                tree = tree[step]
            else:
                tree, missing = None, missing + 1
        return Source(tree, file, line, (*self.path, *split_path(path)), missing)

    def text(self, path: str | Path) -> str | None:
        """The scalar at a path as it was typed, or None where there is none."""
        value = self.at(path).tree
        if isinstance(value, Scalar):
            return value.text
        return str(value) if isinstance(value, str) and value else None

    def items(self, path: str | Path) -> list["Source"]:
        below = self.at(path)
        return [below.at((index,)) for index in range(len(below.tree))] if isinstance(below.tree, list) else []

    def entries(self, path: str | Path) -> list[tuple[str, "Source"]]:
        below = self.at(path)
        return [(key, below.at((key,))) for key in below.tree] if isinstance(below.tree, dict) else []

    def place(self, finding: Finding) -> Finding:
        return replace(finding, input_path=dotted(self.path), file=self.file, line=self.line)

    def unreadable(self, message: str, fix: str = "") -> ConfigError:
        return refusal(self.place(Finding("unreadable-input", "error", (), message, fix)))


class NotOurs(ConfigError):
    """A file that can be read, and is about something else."""

    def __init__(self, source: Source, message: str, fix: str) -> None:
        super().__init__(source.unreadable(message, fix).findings)


def topmost(layers: Iterable[Source], path: str | Path) -> Source:
    """Where a path was written: in the last layer that has it, or else that has the longest part of it."""
    return min(reversed([layer.at(path) for layer in layers]), key=lambda source: source.missing)


def without_key(source: Source, key: str) -> Source:
    tree = copy.copy(source.tree)
    del tree[key]
    return replace(source, tree=tree)


def deep_copy(tree: Any, change: Callable[[Any], Any] = lambda scalar: scalar) -> Any:
    """A copy that keeps its lines, with each scalar changed."""
    if not isinstance(tree, dict | list):
        return change(tree)
    result = copy.copy(tree)
    for step, value in children(tree):
        result[step] = deep_copy(value, change)
    return result


def bare(tree: Any) -> Any:
    """A copy made of Python's own types, with numbers and booleans as YAML reads them."""
    if isinstance(tree, dict):
        return {key: bare(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [bare(value) for value in tree]
    if isinstance(tree, Scalar):
        return tree.value
    return str(tree) if isinstance(tree, Block) else tree


def settings_in(tree: Tree, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every setting with its path. A list is one setting, since it replaces its default whole."""
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from settings_in(value, (*above, key))
        else:
            yield (*above, key), value
