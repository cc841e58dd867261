"""OpenAPI schemas from the model, as strict as NVIDIA's own CRDs and no stricter."""

from annotated_types import Ge, Le
from pydantic import BaseModel

from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, without_empty

from .field_metadata import Crd
from .fields import Shape, fields


def object_schema(model: type[BaseModel], release: Release) -> Tree:
    properties, required = {}, []
    for key, field in fields(model).items():
        if not field.local and release.since(field.since or "0"):
            properties[key] = without_empty({"description": field.description}) | schema(field.shape, release)
            if field.required or any(crd.required for crd in _crd_keywords(field.shape, release)):
                required.append(key)
    return without_empty({"type": "object", "properties": properties, "required": sorted(required)})


def schema(shape: Shape, release: Release) -> Tree:
    result = _structure(shape, release)
    if shape.enum:
        result["enum"] = list(shape.enum)
    if least := shape.find_metadata(Ge):
        result["minimum"] = least.ge
    if most := shape.find_metadata(Le):
        result["maximum"] = most.le
    for crd in _crd_keywords(shape, release):
        result |= crd.keywords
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


def _crd_keywords(shape: Shape, release: Release) -> list[Crd]:
    return [m for m in shape.metadata if isinstance(m, Crd) and release.since(m.since) and release.until(m.until)]
