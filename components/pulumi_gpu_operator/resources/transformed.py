"""Lets the wait expect the changes that the user's transforms made to a custom resource."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, int_if_whole, map_scalars, merge
from pulumi_gpu_operator.gpu.resolve.overrides import apply_overrides

from .hooks import value_of


async def with_transforms(config: Config, resources: Iterable[tuple[Tree, Any]]) -> Config:
    """Returns the config with an override for each section that the provider applied with other values than ours."""
    overrides = {}
    for item, resource in resources:
        rendered, applied = await value_of([item["spec"], resource.spec]) or ({}, {})
        if changed := {key: applied[key] for key in rendered if not _is_unchanged(applied.get(key), rendered[key])}:
            overrides[f"{item['kind']}/{item['metadata']['name']}"] = {"spec": map_scalars(changed, int_if_whole)}
    if overrides:
        config = replace(config, values=merge(config.values, {"overrides": overrides}))
        apply_overrides(config)
    return config


def _is_unchanged(applied: Any, rendered: Any) -> bool:
    """A field that only one side has does not count: the server adds defaults, and drops what its CRD lacks."""
    if isinstance(rendered, dict):
        return all(_is_unchanged(get(applied, (key,)), value) for key, value in rendered.items())
    if isinstance(rendered, list) and isinstance(applied, list):
        return len(applied) == len(rendered) and all(map(_is_unchanged, applied, rendered))
    return applied in (None, rendered)
