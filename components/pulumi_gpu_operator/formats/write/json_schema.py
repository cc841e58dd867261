"""The JSON Schema of the YAML form, which gives editors completion."""

from annotated_types import Ge, Le

from pulumi_gpu_operator.core.model.fields import Shape, describe, fields, models_in
from pulumi_gpu_operator.core.model.scalars import Syntax
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs


def json_schema() -> Tree:
    """It fits both a `kind: GpuOperator` file and a Pulumi stack file."""
    definitions = {model.__name__: object_schema(model) for model in models_in(GpuOperatorArgs)}
    root = definitions[GpuOperatorArgs.__name__]
    stack = {"type": "object", "patternProperties": {"(^|:)gpuOperator$": _reference(GpuOperatorArgs)}}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "GpuOperator",
        "if": {"required": ["kind"]},
        "then": {**root, "properties": {"kind": {"const": "GpuOperator"}, **root["properties"]}},
        "else": {"properties": {"config": stack}},
        "definitions": definitions,
    }


def _reference(model: type) -> Tree:
    return {"$ref": f"#/definitions/{model.__name__}"}


def object_schema(model: type) -> Tree:
    properties = {
        key: {"description": field.description, **_value(field.shape)} for key, field in fields(model).items()
    }
    required = [key for key, field in fields(model).items() if field.required]
    schema = {"description": describe(model), "type": "object", "properties": properties, "required": required}
    return {**without_empty(schema), "additionalProperties": False}


def _value(shape: Shape) -> Tree:
    if shape.enum:
        return {"enum": list(shape.enum)}
    if syntax := shape.find_metadata(Syntax):
        # As in the model, whole numbers and booleans do for text. The object is a stack file's `secure:` value.
        types = ["string", "number" if syntax.numeric else "integer", "boolean", *(["object"] if syntax.late else [])]
        return without_empty(
            {"type": types, "pattern": syntax.pattern and f"^({syntax.pattern.removeprefix('(?s)')})$"}
        )
    match shape.kind:
        case "object":
            return {"allOf": [_reference(shape.model)]}
        case "union":
            return {"anyOf": [_value(choice) for choice in shape.inner]}
        case "list":
            return {"type": "array", "items": _value(shape.inner[0])}
        case "map":
            return {"type": "object", "additionalProperties": _value(shape.inner[0])}
        case "any":
            return {}
    least, most = shape.find_metadata(Ge), shape.find_metadata(Le)
    return without_empty(
        {"type": shape.kind, "minimum": least.ge if least else None, "maximum": most.le if most else None}
    )
