"""OpenAPI schemas from the model, as strict as NVIDIA's own CRDs and no stricter."""

from annotated_types import Ge, Le
from pydantic import BaseModel

from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, filled

from .field_metadata import Crd
from .fields import Shape, fields


def object_schema(model: type[BaseModel], release: Release) -> Tree:
    properties, required = {}, []
    for key, field in fields(model).items():
        if not field.local and release.since(field.since or "0"):
            properties[key] = filled({"description": field.description}) | schema(field.shape, release)
            if field.required or any(mark.required for mark in _marks(field.shape, release)):
                required.append(key)
    return filled({"type": "object", "properties": properties, "required": sorted(required)})


def schema(shape: Shape, release: Release) -> Tree:
    result = _structure(shape, release)
    if shape.enum:
        result["enum"] = list(shape.enum)
    if least := shape.mark(Ge):
        result["minimum"] = least.ge
    if most := shape.mark(Le):
        result["maximum"] = most.le
    for mark in _marks(shape, release):
        result |= mark.keywords
    return {keyword: value for keyword, value in result.items() if value is not None}


def _structure(shape: Shape, release: Release) -> Tree:
    match shape.kind:
        case "object":
            return object_schema(shape.model, release)
        case "list":
            return {"type": "array", "items": schema(shape.inner[0], release)}
        case "map":
            return {"type": "object", "additionalProperties": schema(shape.inner[0], release)}
        case "int-or-string":
            return {"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}
        case _:
            return {"type": shape.kind}


def _marks(shape: Shape, release: Release) -> list[Crd]:
    return [m for m in shape.marks if isinstance(m, Crd) and release.since(m.since) and release.until(m.until)]
