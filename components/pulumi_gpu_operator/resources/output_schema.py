"""The components' outputs as types of the Pulumi package schema."""

from types import NoneType
from typing import Any, NotRequired, get_args, get_origin, get_type_hints, is_typeddict

from pulumi_gpu_operator.core.model.base import camel_case
from pulumi_gpu_operator.core.model.fields import describe, docstring_under, shape_of
from pulumi_gpu_operator.core.tree import Tree, without_empty

ANY = {"$ref": "pulumi.json#/Any"}


def output_properties(owner: type, hints: dict[str, Any], types: Tree) -> Tree:
    """The `properties` and `required` of a class's attributes. Each TypedDict among them is added to `types`."""
    properties = {}
    for name, hint in hints.items():
        described = without_empty({"description": docstring_under(owner, name)})
        properties[camel_case(name)] = described | _type(hint, types)
    required = [camel_case(name) for name, hint in hints.items() if not _is_optional(hint)]
    return without_empty({"properties": properties, "required": required})


def _is_optional(hint: Any) -> bool:
    return get_origin(hint) is NotRequired or NoneType in get_args(hint)


def _type(hint: Any, types: Tree) -> Tree:
    if _is_optional(hint):
        return _type(get_args(hint)[0], types)
    if get_origin(hint) is list:
        return {"type": "array", "items": _type(get_args(hint)[0], types)}
    if get_origin(hint) is dict:
        return {"type": "object", "additionalProperties": _type(get_args(hint)[1], types)}
    if is_typeddict(hint):
        token = f"gpuop:index:{hint.__name__}"
        members = output_properties(hint, get_type_hints(hint, include_extras=True), types)
        types[token] = {"type": "object", "description": describe(hint), **members}
        return {"$ref": f"#/types/{token}"}
    return ANY if hint is Any else {"type": shape_of(hint).kind}
