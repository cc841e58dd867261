"""The model as data, for all that is generated from it or walks it: CRDs, schemas, readers and reference pages."""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel

from pulumi_gpu_operator.core.tree import Path, steps

from .field_metadata import LOCAL, SENSITIVE, Since, Until
from .scalars import Syntax

Mark = TypeVar("Mark")
SENSITIVE_TEXT = "[secret]"
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


@dataclass(frozen=True)
class Shape:
    """A field's type."""

    kind: str
    """string, integer, number, boolean, int-or-string, list, map, object, union or any."""
    model: Any = None
    """The class of an object."""
    inner: tuple["Shape", ...] = ()
    """The items of a list or map, or the choices of a union."""
    enum: tuple[Any, ...] = ()
    marks: tuple[Any, ...] = ()

    def mark(self, kind: type[Mark]) -> Mark | None:
        return next((mark for mark in self.marks if isinstance(mark, kind)), None)

    @property
    def models(self) -> list[type[BaseModel]]:
        """Its class, or those of its items or choices."""
        return [self.model] if self.model else [model for inner in self.inner for model in inner.models]

    @property
    def late(self) -> bool:
        """Whether an Output will do."""
        syntax = self.mark(Syntax)
        return syntax is not None and syntax.late


@dataclass(frozen=True)
class Field:
    owner: type[BaseModel]
    name: str
    alias: str
    shape: Shape
    required: bool

    @property
    def since(self) -> str | None:
        mark = self.shape.mark(Since)
        return mark.release if mark else None

    @property
    def until(self) -> Until | None:
        return self.shape.mark(Until)

    @property
    def local(self) -> bool:
        return LOCAL in self.shape.marks

    @property
    def sensitive(self) -> bool:
        return SENSITIVE in self.shape.marks

    @property
    def description(self) -> str:
        """The docstring under the field, or else that of its class."""
        for cls in self.owner.__mro__:
            if text := _docstrings(cls.__module__).get((cls.__name__, self.name)):
                return text
            if cls is BaseModel:
                break
        return describe(self.shape.model) if self.shape.model else ""


def describe(model: type[BaseModel]) -> str:
    return " ".join((model.__doc__ or "").split())


@cache
def fields(model: type[BaseModel]) -> dict[str, Field]:
    """A class's fields by their camelCase names."""
    found = (
        Field(model, name, info.alias or name, shape_of(info.annotation, tuple(info.metadata)), info.is_required())
        for name, info in model.model_fields.items()
    )
    return {field.alias: field for field in found}


def field_named(model: type[BaseModel], name: object) -> Field | None:
    """A field by either of its spellings."""
    known = fields(model)
    return known.get(str(name)) or next((field for field in known.values() if field.name == name), None)


def shape_at(model: type[BaseModel], path: str | Path) -> Shape | None:
    """The type at a path, or None where the model has no such place. A list takes an index, a map any key."""
    shape = Shape("object", model)
    for step in steps(path):
        if shape.kind in ("list", "map"):
            shape = shape.inner[0]
        elif shape.kind != "any":
            field = _field_inside(shape, step)
            if field is None:
                return None
            shape = field.shape
    return shape


def _field_inside(shape: Shape, name: object) -> Field | None:
    """A field of an object, or of the first choice of a union that has one of that name."""
    for choice in shape.inner or (shape,):
        if choice.model and (field := field_named(choice.model, name)):
            return field
    return None


def walk(model: type[BaseModel], above: Path = ()) -> Iterator[tuple[Path, Field]]:
    """Every field at any depth. In a path, 0 stands for the items of a list and `*` for the values of a map."""
    for field in fields(model).values():
        yield (*above, field.alias), field
        if field.shape.model or field.shape.inner:
            yield from _walk_inside(field.shape, (*above, field.alias))


def _walk_inside(shape: Shape, at: Path) -> Iterator[tuple[Path, Field]]:
    if shape.model:
        yield from walk(shape.model, at)
    if shape.kind == "list":
        at = (*at, 0)
    elif shape.kind == "map":
        at = (*at, "*")
    for inner in shape.inner:
        yield from _walk_inside(inner, at)


def models_in(*roots: type[BaseModel]) -> list[type[BaseModel]]:
    """The classes, and all the classes that they hold at any depth, each once."""
    found = list(dict.fromkeys(roots))
    # The list grows while it is walked.
    for model in found:
        held = dict.fromkeys(inner for field in fields(model).values() for inner in field.shape.models)
        found += [inner for inner in held if inner not in found]
    return found


def present(model: type[BaseModel], tree: Any, above: Path = ()) -> Iterator[tuple[Path, Field, Any]]:
    """Every field that a tree sets, at any depth, with its path and value."""
    if not isinstance(tree, dict):
        return
    for key, value in tree.items():
        if field := fields(model).get(key):
            yield (*above, key), field, value
            yield from _present_inside(field.shape, value, (*above, key))


def _present_inside(shape: Shape, value: Any, at: Path) -> Iterator[tuple[Path, Field, Any]]:
    if shape.model:
        yield from present(shape.model, value, at)
    elif shape.kind == "union":
        for choice in shape.inner:
            yield from _present_inside(choice, value, at)
    elif shape.inner and isinstance(value, list | dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for step, item in items:
            yield from _present_inside(shape.inner[0], item, (*at, step))


def shape_of(annotation: Any, marks: tuple[Any, ...] = ()) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if syntax := next((mark for mark in marks if isinstance(mark, Syntax)), None):
        return Shape("int-or-string" if syntax.numeric else "string", marks=marks)
    if origin is Annotated:
        return shape_of(arguments[0], (*arguments[1:], *marks))
    if origin in (Union, UnionType):
        choices = tuple(shape_of(choice) for choice in arguments if choice is not NoneType)
        only = choices[0]
        return (
            replace(only, marks=only.marks + marks) if len(choices) == 1 else Shape("union", None, choices, (), marks)
        )
    if origin is Literal:
        return Shape(_SCALARS[type(arguments[0])], enum=arguments, marks=marks)
    if origin in (list, dict):
        return Shape("list" if origin is list else "map", inner=(shape_of(arguments[-1]),), marks=marks)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return Shape("object", annotation, marks=marks)
    return Shape(_SCALARS.get(annotation, "any"), marks=marks)


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    # Read on demand: pydantic's own option parses the source again for every class, at import.
    if not module.startswith(__name__.partition(".")[0]):
        return {}
    return {
        (cls.name, ast.unparse(field.target)): " ".join(str(below.value.value).split())
        for cls in ast.parse(inspect.getsource(sys.modules[module])).body
        if isinstance(cls, ast.ClassDef)
        for field, below in pairwise(cls.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant)
    }
