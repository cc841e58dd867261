"""What an expression may be, as far as can be told from the source.

An expression comes to a set of possible values. The empty set means that nothing is known.
"""

import ast
from collections import ChainMap
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias, TypeVar

from .places import Place

Values: TypeAlias = frozenset[Hashable]
Scope: TypeAlias = ChainMap[str, Values]
Kind = TypeVar("Kind")
NOTHING: Values = frozenset()
MOST_COMBINATIONS = 500


class Literal(NamedTuple):
    """Where a string is written."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Text:
    """A string, with the literal that each of its pieces comes from. A piece that is not known is None."""

    pieces: tuple[tuple[str, Literal] | None, ...]

    @property
    def spelling(self) -> str | None:
        return None if None in self.pieces else "".join(piece[0] for piece in self.pieces if piece)

    def split(self) -> list["Text"]:
        """At its dots."""
        words: list[list[tuple[str, Literal] | None]] = [[]]
        for piece in self.pieces:
            if piece is None:
                words[-1].append(None)
                continue
            for index, part in enumerate(piece[0].split(".")):
                if index:
                    words.append([])
                if part:
                    words[-1].append((part, piece[1]))
        return [Text(tuple(word)) for word in words if word]


@dataclass(frozen=True)
class Row:
    """A tuple or list whose items are known by position, such as a path."""

    items: tuple[Values, ...]


@dataclass(frozen=True)
class Bag:
    """An iterable of any length."""

    items: Values


@dataclass(frozen=True)
class Table:
    """A dict."""

    entries: tuple[tuple[Values, Values], ...]


@dataclass(eq=False)
class Definition:
    """A function or class, with the scope that it was defined in."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef
    scope: Scope
    file: str


@dataclass(frozen=True)
class Instance:
    of: Definition


@dataclass(frozen=True)
class Method:
    function: Definition
    owner: Instance


@dataclass(frozen=True)
class Module:
    name: str


def just(value: Hashable) -> Values:
    return frozenset({value})


def union(sets: Iterable[Values]) -> Values:
    return NOTHING.union(*sets)


ANY_KEY = just(Text((("*", Literal("", 0, 0)),)))
"""One key that is not known, as among those of a dict that is only partly written out."""


def only(kind: type[Kind], values: Values) -> list[Kind]:
    return [value for value in values if isinstance(value, kind)]


def bag(items: Values) -> Values:
    return just(Bag(items)) if items else NOTHING


def elements(values: Values) -> Values:
    """What a loop over them gives."""
    found: list[Values] = []
    for value in values:
        match value:
            case Row():
                found += value.items
            case Bag() | Place(kind="list"):
                found.append(value.items)
            case Table():
                found += (keys or ANY_KEY for keys, _ in value.entries)
            case Place(kind="object"):
                found.append(ANY_KEY)
    return union(found)


def entries(values: Values) -> list[tuple[Values, Values]]:
    """What `.items()` gives."""
    maps: list[tuple[Values, Values]] = [(NOTHING, place.items) for place in only(Place, values) if place.kind == "map"]
    return maps + [(keys or ANY_KEY, value) for table in only(Table, values) for keys, value in table.entries]


def combinations(choices: list[list[tuple[Kind, ...]]]) -> list[tuple[Kind, ...]]:
    """Each way to take one from every list of choices, joined end to end. None at all where there are too many."""
    if prod(map(len, choices)) > MOST_COMBINATIONS:
        return []
    return [tuple(item for part in parts for item in part) for parts in product(*choices)]


def joined(parts: list[Values]) -> Values:
    """The strings that an f-string of these parts may be."""
    choices = [[text.pieces for text in only(Text, part)] or [(None,)] for part in parts]
    return frozenset(Text(pieces) for pieces in combinations(choices) if any(pieces))


def as_paths(values: Values) -> Values:
    """What `steps` gives."""
    split = (Row(tuple(map(just, text.split()))) for text in only(Text, values))
    return frozenset((*split, *only(Row, values)))
