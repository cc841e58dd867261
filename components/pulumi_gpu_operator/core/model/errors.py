"""Pydantic's errors as findings: the path, the cause and the nearest right name, and never the value."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError

from pulumi_gpu_operator.core.deferred import is_output
from pulumi_gpu_operator.core.findings import Finding, nearest
from pulumi_gpu_operator.core.tree import Path, dotted

from .fields import Shape, field_named, fields, walk

_A_MAP = "Must be a map of settings"
_WORDING = {
    "missing": "Is required",
    "model_type": _A_MAP,
    "dict_type": "Must be a map",
    "list_type": "Must be a list",
    **dict.fromkeys(("bool_type", "bool_parsing"), "Must be true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "Must be a whole number"),
}


def validation_findings(model: type[BaseModel], error: ValidationError, owner: str = "") -> Iterator[Finding]:
    for detail in error.errors(include_url=False):
        at, typed, parent = place(model, detail["loc"])
        finding = Finding("invalid-value", "error", at, "", input_path=dotted((owner, *typed) if owner else typed))
        if detail["type"] in ("extra_forbidden", "invalid_key"):
            fix = suggestion(parent, str(typed[-1]), root=model, python=bool(owner))
            yield replace(finding, rule="unknown-field", message="There is no such field.", fix=fix)
        else:
            yield replace(finding, message=_cause(detail), fix=_fix(detail))


def place(model: type[BaseModel], location: Path) -> tuple[Path, Path, type[BaseModel]]:
    """Turns pydantic's location into the model's path, the path as typed, and the class that holds the last field."""
    at: list[str | int] = []
    typed: list[str | int] = []
    shape = Shape("object", model)
    for step in location:
        if shape.kind == "union":
            # This step names the union's choice, which is no part of the path.
            shape = next((choice for choice in shape.inner if _is_choice(choice, step)), shape.inner[0])
        elif step != "[key]":
            model = shape.model or model
            field = field_named(model, step) if shape.model else None
            at.append(field.alias if field else step)
            typed.append(step)
            if field:
                shape = field.shape
            elif shape.inner:
                shape = shape.inner[0]
            else:
                shape = Shape("any")
    return tuple(at), tuple(typed), model


def suggestion(parent: type[BaseModel], name: str, root: type[BaseModel], python: bool = False) -> str:
    """What to write in place of a field that does not exist."""
    near = nearest(name, (field.name if python else field.alias for field in fields(parent).values()))
    if near and near.lower() == name.lower():
        return f"Did you mean `{near}`?"
    for model, where in ((root, ""), (parent, " in this map")):
        homes = [path for path, field in walk(model) if name in (field.alias, field.name) and 0 not in path]
        if len(homes) == 1:
            alternative = f" Or did you mean `{near}`?" if near else ""
            return f"It belongs at `{dotted(homes[0])}`{where}.{alternative}"
    return f"Did you mean `{near}`?" if near else "`gpuop explain` lists the fields."


def _is_choice(choice: Shape, step: str | int) -> bool:
    if choice.model is None:
        return False
    tags = (tag for field in fields(choice.model).values() for tag in field.shape.enum)
    return step == choice.model.__name__ or step in tags


def _cause(detail: Any) -> str:
    if is_output(detail["input"]):
        return "Cannot be an Output, since it decides which objects exist or what is checked."
    text = _WORDING.get(detail["type"]) or detail["msg"].removeprefix("Value error, ").replace("Input should", "Must")
    return f"{text.removesuffix('.')}."


def _fix(detail: Any) -> str:
    value = detail["input"]
    if value is None:
        return "To remove a default, name its path in `unset`."
    if "env" in detail["loc"][-2:] and detail["type"] in ("list_type", "model_type"):
        return "Write each variable as `- {name: NAME, value: TEXT}`."
    if detail["type"] == "text_type" and isinstance(value, dict):
        if value.keys() == {"name"}:
            return "Write the name alone, without `name:`."
        if detail["loc"][-1:] == ("image",):
            return "The image's parts go beside each other, as `repository`, `image` and `version`."
    if detail["type"] == "model_type" and isinstance(value, bool):
        return "Switch it with `enabled` inside the map, where it has one."
    if detail["type"] == "literal_error" and isinstance(value, str):
        near = nearest(value, detail["ctx"]["expected"].split("'")[1::2])
        return f"Did you mean `{near}`?" if near else ""
    if detail["type"] == "syntax" and isinstance(value, str) and value.startswith("<http"):
        return "A chat program has turned it into a link: keep only the text between | and >."
    return ""
