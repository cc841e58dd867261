"""The Pulumi package schema, generated from the components and the model."""

import inspect

import pulumi
from pydantic import BaseModel

import pulumi_gpu_operator
from pulumi_gpu_operator.core.model.fields import Field, Shape, describe, fields, models_in
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.formats.write.reference import field_facts

from .declarations import args_of, outputs_of
from .output_schema import ANY, output_properties

# Users generate the SDKs themselves, so the names are this project's own, under no owner's scope or host.
# Go never looks on the network for a module whose path has no dot.
_LANGUAGES = {
    "nodejs": {"packageName": "pulumi-gpu-operator", "typescriptVersion": "^5.9.3", "respectSchemaVersion": True},
    "go": {
        "modulePath": "pulumi-gpu-operator/sdk",
        "importBasePath": "pulumi-gpu-operator/sdk/gpuop",
        "respectSchemaVersion": True,
    },
}


def components() -> dict[str, type[pulumi.ComponentResource]]:
    """The public components, by type token."""
    exported = (getattr(pulumi_gpu_operator, name) for name in dir(pulumi_gpu_operator))
    return {cls.type_token: cls for cls in exported if hasattr(cls, "type_token")}


def package_schema(version: str) -> Tree:
    types = _settings_types()
    resources = {token: _resource(component, types) for token, component in components().items()}
    return {
        "name": "gpuop",
        "version": version,
        "displayName": "NVIDIA GPU Operator",
        "description": "Typed components for NVIDIA's GPU and Network Operators, OKE's add-ons and GPU node pools.",
        "license": "Apache-2.0",
        "language": _LANGUAGES,
        "resources": resources,
        "types": types,
    }


def _settings_types() -> Tree:
    """An object type for each class nested in a component's arguments, and an enum for each field with choices."""
    roots = [args_of(component) for component in components().values()]
    nested = models_in(*(model for root in roots for field in fields(root).values() for model in field.shape.models))
    types = {}
    for model in nested:
        types[_type_token(model.__name__)] = {"type": "object", "description": describe(model), **_properties(model)}
    for model in (*roots, *nested):
        for field in fields(model).values():
            if _is_enum(field.shape):
                types[_enum_token(field)] = {"type": "string", "enum": [{"value": word} for word in field.shape.enum]}
    return types


def _resource(component: type, types: Tree) -> Tree:
    """Adds the types of the component's outputs to `types`."""
    inputs = _properties(args_of(component))
    return without_empty(
        {
            "isComponent": True,
            "description": inspect.getdoc(component),
            "inputProperties": inputs["properties"],
            "requiredInputs": inputs.get("required"),
            **output_properties(component, outputs_of(component), types),
        }
    )


def _properties(model: type[BaseModel]) -> Tree:
    properties = {key: _property(field) for key, field in fields(model).items()}
    required = [key for key, field in fields(model).items() if field.required]
    return without_empty({"properties": properties, "required": required})


def _property(field: Field) -> Tree:
    kind = {"$ref": f"#/types/{_enum_token(field)}", "plain": True} if _is_enum(field.shape) else _type(field.shape)
    return {"description": " ".join((field.description, *field_facts(field))), **kind}


def _type(shape: Shape) -> Tree:
    """Structure is plain, since it decides which resources exist. Only leaves may be outputs."""
    mark = {} if shape.accepts_output else {"plain": True}
    match shape.kind:
        case "object":
            return {"$ref": f"#/types/{_type_token(shape.model.__name__)}", **mark}
        case "list":
            return {"type": "array", "items": _type(shape.inner[0]), **mark}
        case "map":
            return {"type": "object", "additionalProperties": _type(shape.inner[0]), **mark}
        case "int-or-string":
            return {"oneOf": [{"type": "string"}, {"type": "number"}], **mark}
        case "any" | "union":
            return ANY
        case _:
            return {"type": shape.kind, **mark}


def _type_token(name: str) -> str:
    # A module of their own, since SDKs add "Args" to the names of both resources and types.
    return f"gpuop:settings:{name.removesuffix('Args')}"


def _is_enum(shape: Shape) -> bool:
    """SDKs name a constant after each choice, so no choice may be empty or differ from another only in case."""
    words = {str(word).lower() for word in shape.enum if word}
    return shape.kind == "string" and 0 < len(words) == len(shape.enum)


def _enum_token(field: Field) -> str:
    declaring_class = next(cls for cls in field.owner.__mro__ if field.name in inspect.get_annotations(cls))
    return f"{_type_token(declaring_class.__name__)}{field.alias[0].upper()}{field.alias[1:]}Choice"
