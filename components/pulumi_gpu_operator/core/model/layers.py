"""Lays settings over settings. The command's files and a program's `merge` both go through `layered`."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BeforeValidator

from pulumi_gpu_operator.core.findings import Finding, refusal

from .base import Model
from .fields import Shape, field_named

SomeModel = TypeVar("SomeModel", bound=Model)
_ANY = Shape("any")


def layered(below: Any, above: Any, shape: Shape = _ANY) -> Any:
    """As Helm layers values files: maps merge, anything else replaces, and a null stays, to remove a default later.

    With the settings' shape, a field's camelCase and snake_case names count as one key.
    """
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    merged = dict(below)
    for key, value in above.items():
        earlier = merged.get(key)
        for spelling in _other_spellings(shape, key):
            earlier = merged.pop(spelling, earlier)
        merged[key] = layered(earlier, value, _inside(shape, key))
    return merged


def layered_all(trees: Iterable[Any], shape: Shape = _ANY) -> Any:
    merged: Any = {}
    for tree in trees:
        merged = layered(merged, tree, shape)
    return merged


def merge_settings(model: type[SomeModel], layers: Iterable[Model | Mapping[str, Any]]) -> SomeModel:
    """The checked result of layers, each an instance of the class or a map."""
    shape = Shape("object", model)
    trees = []
    for layer in layers:
        is_instance = isinstance(layer, Model) and issubclass(model, type(layer))
        if not (is_instance or isinstance(layer, Mapping)):
            message = f"Each layer must be a {model.__name__} or a map, and one is of type {type(layer).__name__}."
            raise refusal(Finding("invalid-value", "error", (), message))
        trees.append(_as_maps(layer, shape))
    return model.from_tree(_without_nulls(layered_all(trees, shape), shape))


def _as_maps(value: Any, shape: Shape) -> Any:
    """With plain maps for the models that could be merged into. A list is replaced whole, so it stays as it is."""
    if isinstance(value, Model) and (shorthand := shape.find_metadata(BeforeValidator)):
        value = shorthand.func(value)  # type: ignore[call-arg]
    if isinstance(value, Model):
        value = value.tree()
    if isinstance(value, Mapping):
        return {key: _as_maps(item, _inside(shape, key)) for key, item in value.items()}
    return value


def _without_nulls(value: Any, shape: Shape) -> Any:
    """A null has done its work once the layers are merged, except in free-form settings such as `overrides`."""
    if isinstance(value, list):
        return [_without_nulls(item, _inside(shape, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if item is not None or _inside(shape, key).kind == "any"}
    return {key: _without_nulls(item, _inside(shape, key)) for key, item in kept.items()}


def _inside(shape: Shape, key: str | int) -> Shape:
    if shape.kind in ("list", "map"):
        return shape.inner[0]
    field = field_named(shape.model, key) if shape.model else None
    return field.shape if field else _ANY


def _other_spellings(shape: Shape, key: str) -> set[str]:
    field = field_named(shape.model, key) if shape.model else None
    return {field.name, field.alias} - {key} if field else set()
