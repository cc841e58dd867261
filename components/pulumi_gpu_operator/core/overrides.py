"""Merges the patches in `overrides` into rendered objects."""

from functools import reduce
from typing import Any

from .tree import Tree, get, merge


def patched(tree: Tree, patch: Tree) -> Tree:
    """Merges a patch. Lists of named items, such as containers, merge by name."""
    result = merge(tree, patch)
    for key, value in patch.items():
        below = tree.get(key)
        if isinstance(value, dict) and isinstance(below, dict):
            result[key] = patched(below, value)
        elif _named(value) and _named(below):
            items = {item["name"]: item for item in tree[key]}
            items |= {item["name"]: patched(items.get(item["name"], {}), item) for item in value}
            result[key] = list(items.values())
    return result


def overridden(values: Tree, item: Tree) -> Tree:
    """A rendered object with the patches that name it."""
    return reduce(patched, patches_for(values, item.get("kind", ""), get(item, "metadata.name")), item)


def patches_for(values: Tree, kind: str, name: Any) -> list[Tree]:
    overrides = values.get("overrides", {})
    keys = (kind, f"{kind}/{name}") if isinstance(name, str) else (kind,)
    return [overrides[key] for key in keys if key in overrides]


def _named(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(_has_name(item) for item in value)


def _has_name(item: Any) -> bool:
    return not isinstance(get(item, "name"), dict | list | None)
