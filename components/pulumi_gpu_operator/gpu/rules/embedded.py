"""What the rules on files inside ConfigMaps, and on pools, have in common."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.rules import Problem, Problems
from pulumi_gpu_operator.core.tree import Path, dotted
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

MOST_FAULTS = 20


class Value(NamedTuple):
    expected: str
    accepts: Callable[[Any], object]


class Struct(NamedTuple):
    keys: Mapping[str, "Schema"]
    required: tuple[str, ...] = ()
    any_case: bool = False
    """Go matches the fields of a plain struct whatever their case."""

    def spelling(self, key: object) -> str | None:
        return next(
            (own for own in self.keys if own == key or (self.any_case and own.lower() == f"{key}".lower())), None
        )


class Each(NamedTuple):
    """A list or map of alike things, with at least one."""

    kind: type
    item: "Schema"


Schema: TypeAlias = Value | Struct | Each


class Fault(NamedTuple):
    at: Path
    """Inside the file."""
    cause: str
    unknown_key: tuple[Struct, Any] | None = None
    """For a key that does not exist: where it was found, and its value."""

    def __str__(self) -> str:
        # A key that looks like no setting may be a secret pasted in the wrong place.
        steps = (s if type(s) is int or re.fullmatch(r"[\w.+-]{1,40}", str(s)) else "..." for s in self.at)
        return f"`{dotted(tuple(steps))}` {self.cause}." if self.at else f"The file {self.cause}."


BOOLEAN = Value("true or false", lambda value: isinstance(value, bool))
TEXT = Value("text", lambda value: isinstance(value, str))


def one_of(*choices: str) -> Value:
    return Value(" or ".join(choices), lambda value: value in choices)


def list_of(accepts: Callable[[Any], object]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(accepts, value))


def faults(schema: Schema, value: Any) -> list[Fault]:
    """The first few ways in which a parsed file departs from a schema."""
    return list(islice(_faults(schema, value, ()), MOST_FAULTS))


def _faults(schema: Schema, value: Any, at: Path) -> Iterator[Fault]:
    if isinstance(schema, Value):
        if not schema.accepts(value):
            yield Fault(at, f"must be {schema.expected}")
    elif isinstance(schema, Each):
        yield from _faults_of_each(schema, value, at)
    elif isinstance(value, dict):
        yield from _faults_of_struct(schema, value, at)
    else:
        yield Fault(at, "must be a map")


def _faults_of_each(schema: Each, value: Any, at: Path) -> Iterator[Fault]:
    if not isinstance(value, list | dict) or not isinstance(value, schema.kind) or not value:
        yield Fault(at, f"must be a {'list' if schema.kind is list else 'map'} with at least one entry")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _faults(schema.item, item, (*at, str(key)))
    else:
        for index, item in enumerate(value):
            yield from _faults(schema.item, item, (*at, index))


def _faults_of_struct(schema: Struct, value: dict[Any, Any], at: Path) -> Iterator[Fault]:
    for key in schema.required:
        if value.get(key) is None:
            yield Fault((*at, key), "is required")
    for key, item in value.items():
        spelling = schema.spelling(key)
        if spelling is None:
            yield Fault((*at, str(key)), "is not a setting", (schema, item))
        elif item is not None:
            yield from _faults(schema.keys[spelling], item, (*at, spelling))


def homes(schema: Schema, key: object, above: Path = ()) -> Iterator[Path]:
    """The places where a schema has that key."""
    if isinstance(schema, Each):
        yield from homes(schema.item, key, (*above, 0))
    elif isinstance(schema, Struct):
        for name, inner in schema.keys.items():
            if name == key:
                yield (*above, name)
            else:
                yield from homes(inner, key, (*above, name))


def files(config: Config, path: str) -> dict[str, Any]:
    """The files given under a ConfigMap's path, by name. A text may be unknown."""
    return dict(config[f"{path}.data"] or {})


def each_pool(config: Config, judge: Callable[[Path, ResolvedPool], Problems]) -> Iterator[Problem]:
    """Judges every pool, so that one about which too little is known does not hide the others' problems."""
    missing = None
    for index, pool in enumerate(config["pools"] or []):
        try:
            yield from judge(("pools", index), known(pool))
        except NotKnown as error:
            missing = error
    if missing:
        raise missing
