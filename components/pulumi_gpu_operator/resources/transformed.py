"""What the caller's transforms did to a custom resource's spec, which the wait must expect."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, mapped, merge, whole
from pulumi_gpu_operator.gpu.resolve.overrides import apply_overrides

from .hooks import value_of


async def as_applied(config: Config, resources: Iterable[tuple[Tree, Any]]) -> Config:
    """With an override for each part of a spec that the provider applied otherwise than it was rendered."""
    overrides = {}
    for item, resource in resources:
        rendered, applied = await value_of([item["spec"], resource.spec]) or ({}, {})
        if changed := {key: applied[key] for key in rendered if not _holds(applied.get(key), rendered[key])}:
            overrides[f"{item['kind']}/{item['metadata']['name']}"] = {"spec": mapped(changed, whole)}
    if overrides:
        config = replace(config, values=merge(config.values, {"overrides": overrides}))
        apply_overrides(config)
    return config


def _holds(applied: Any, rendered: Any) -> bool:
    """The server adds defaults, and drops what its CRD lacks, which the wait reports."""
    if isinstance(rendered, dict):
        return all(_holds(get(applied, (key,)), value) for key, value in rendered.items())
    if isinstance(rendered, list) and isinstance(applied, list):
        return len(applied) == len(rendered) and all(map(_holds, applied, rendered))
    return applied in (None, rendered)
