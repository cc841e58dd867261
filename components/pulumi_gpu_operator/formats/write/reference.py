"""The words on fields and rules that `gpuop explain` and the reference pages share."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.model.fields import Field, Shape


class RuleEntry(NamedTuple):
    id: str
    pack: str
    severity: str
    summary: str
    fix: str = ""
    source: str = ""


def rule_entries(with_network: bool = True) -> dict[str, RuleEntry]:
    from pulumi_gpu_operator.formats.read import READING_RULES
    from pulumi_gpu_operator.stack.rules import all_rules

    entries = [
        RuleEntry(r.id, r.pack, r.severity, r.summary, r.fix, r.source) for r in all_rules(with_network).values()
    ]
    entries += [RuleEntry(rule_id, "baseline", "error or warning", text) for rule_id, text in READING_RULES.items()]
    return {entry.id: entry for entry in sorted(entries)}


def type_name(shape: Shape) -> str:
    if shape.enum:
        # A long list has each word in several letter cases.
        words = [str(word).lower() if len(shape.enum) > 16 else str(word) or '""' for word in shape.enum]
        return " | ".join(dict.fromkeys(words))
    if shape.kind == "union":
        return " | ".join(map(type_name, shape.inner))
    if shape.inner:
        return f"{shape.kind} of {type_name(shape.inner[0])}"
    return str(shape.model.__name__) if shape.model else shape.kind


def field_facts(field: Field, default: Any = None, default_note: str = "") -> Iterator[str]:
    if field.required:
        yield "Required."
    if default not in (None, "", [], {}):
        yield f"Default{default_note}: `{json.dumps(default)}`."
    if field.since:
        yield f"Since {field.since}."
    if until := field.until:
        instead = f" Use `{until.instead}`." if until.instead else ""
        yield (f"No effect after v{until.release}." if until.release else "No effect.") + instead
    if field.sensitive:
        yield "Kept as a secret."
