"""The model as data, for all that is generated from it or walks it: CRDs, schemas, readers and reference pages."""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from pulumi_gpu_operator.core.tree import Path, split_path

from .field_metadata import LOCAL, SENSITIVE, Lazy, Since, Until
from .scalars import Syntax

Entry = TypeVar("Entry")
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
    metadata: tuple[Any, ...] = ()

    def find_metadata(self, kind: type[Entry]) -> Entry | None:
        return next((entry for entry in self.metadata if isinstance(entry, kind)), None)

    @property
    def models(self) -> list[type[BaseModel]]:
        """Its class, or those of its items or choices."""
        return [self.model] if self.model else [model for inner in self.inner for model in inner.models]

    @property
    def accepts_output(self) -> bool:
        """Whether an Output will do."""
        syntax = self.find_metadata(Syntax)
        return syntax is not None and syntax.late


@dataclass(frozen=True)
class Field:
    owner: type[BaseModel]
    name: str
    alias: str
    info: FieldInfo

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.info.annotation, tuple(self.info.metadata))

    @property
    def required(self) -> bool:
        return self.info.is_required()

    @property
    def since(self) -> str | None:
        entry = self.shape.find_metadata(Since)
        return entry.release if entry else None

    @property
    def until(self) -> Until | None:
        return self.shape.find_metadata(Until)

    @property
    def local(self) -> bool:
        return LOCAL in self.shape.metadata

    @property
    def sensitive(self) -> bool:
        return SENSITIVE in self.shape.metadata

    @property
    def description(self) -> str:
        """The docstring under the field, or else that of its class."""
        if text := docstring_under(self.owner, self.name):
            return text
        return describe(self.shape.model) if self.shape.model else ""


def docstring_under(owner: type, attribute: str) -> str:
    """The docstring under an attribute of a class or of its bases. Empty if there is none."""
    for cls in owner.__mro__:
        if text := _docstrings(cls.__module__).get((cls.__name__, attribute)):
            return text
    return ""


def describe(model: type) -> str:
    return " ".join((model.__doc__ or "").split())


@cache
def fields(model: type[BaseModel]) -> dict[str, Field]:
    """A class's fields by their camelCase names."""
    found = (Field(model, name, info.alias or name, info) for name, info in model.model_fields.items())
    return {field.alias: field for field in found}


def field_named(model: type[BaseModel], name: object) -> Field | None:
    """A field by either of its spellings."""
    known = fields(model)
    return known.get(str(name)) or next((field for field in known.values() if field.name == name), None)


def shape_at(model: type[BaseModel], path: str | Path) -> Shape | None:
    """The type at a path, or None where the model has no such place. A list takes an index, a map any key."""
    shape = Shape("object", model)
    for step in split_path(path):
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


def fields_set_in(model: type[BaseModel], tree: Any, above: Path = ()) -> Iterator[tuple[Path, Field, Any]]:
    """Every field that a tree sets, at any depth, with its path and value."""
    if not isinstance(tree, dict):
        return
    for key, value in tree.items():
        if field := fields(model).get(key):
            yield (*above, key), field, value
            yield from _present_inside(field.shape, value, (*above, key))


def _present_inside(shape: Shape, value: Any, at: Path) -> Iterator[tuple[Path, Field, Any]]:
    if shape.model:
        yield from fields_set_in(shape.model, value, at)
    elif shape.kind == "union":
        for choice in shape.inner:
            yield from _present_inside(choice, value, at)
    elif shape.inner and isinstance(value, list | dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for step, item in items:
            yield from _present_inside(shape.inner[0], item, (*at, step))


def shape_of(annotation: Any, metadata: tuple[Any, ...] = ()) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if syntax := next((entry for entry in metadata if isinstance(entry, Syntax)), None):
        return Shape("int-or-string" if syntax.numeric else "string", metadata=metadata)
    if lazy := next((entry for entry in metadata if isinstance(entry, Lazy)), None):
        return Shape("object", lazy.load(), metadata=metadata)
    if origin is Annotated:
        return shape_of(arguments[0], (*arguments[1:], *metadata))
    if origin in (Union, UnionType):
        choices = tuple(shape_of(choice) for choice in arguments if choice is not NoneType)
        only = choices[0]
        return (
            replace(only, metadata=only.metadata + metadata)
            if len(choices) == 1
            else Shape("union", None, choices, (), metadata)
        )
    if origin is Literal:
        return Shape(_SCALARS[type(arguments[0])], enum=arguments, metadata=metadata)
    if origin in (list, dict):
        return Shape("list" if origin is list else "map", inner=(shape_of(arguments[-1]),), metadata=metadata)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return Shape("object", annotation, metadata=metadata)
    return Shape(_SCALARS.get(annotation, "any"), metadata=metadata)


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
