"""Settings and Kubernetes objects as nested maps and lists, and the paths that address them."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar, cast

Tree: TypeAlias = dict[str, Any]
Path: TypeAlias = tuple[str | int, ...]
Map = TypeVar("Map", bound=Mapping[str, Any])


def split_path(path: str | Path) -> Path:
    """A path as a tuple. Text splits at dots, so keys that hold a dot need the tuple form."""
    if isinstance(path, tuple):
        return path
    return tuple(path.split(".")) if path else ()


def dotted(path: str | Path) -> str:
    """A path as people read it: `driver.env[0].name`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in split_path(path)).removeprefix(".")


def get(tree: Any, path: str | Path, default: Any = None) -> Any:
    for step in split_path(path):
        if isinstance(tree, dict):
            tree = tree.get(step)
        elif isinstance(tree, list) and isinstance(step, int) and step < len(tree):
            tree = tree[step]
        else:
            return default
    return default if tree is None else tree


def put(tree: Any, path: str | Path, value: Any) -> None:
    """Sets a value in place, making the maps above it."""
    *parents, last = split_path(path)
    for step in parents:
        tree = tree[step] if isinstance(step, int) else tree.setdefault(step, {})
    tree[last] = value


def remove(tree: Any, path: str | Path) -> Any:
    """Takes a key out in place and returns its value, or None where there is none."""
    *parents, last = split_path(path)
    parent = get(tree, tuple(parents))
    return parent.pop(last, None) if isinstance(parent, dict) else None


def children(tree: Tree | list[Any]) -> Iterable[tuple[Any, Any]]:
    """A map's keys or a list's indexes, each with its value."""
    return tree.items() if isinstance(tree, dict) else enumerate(tree)


def scalars_in(tree: Any, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every scalar, with its path."""
    if isinstance(tree, dict | list):
        for step, value in children(tree):
            yield from scalars_in(value, (*above, step))
    else:
        yield above, tree


def map_scalars(tree: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with every scalar changed."""
    if isinstance(tree, dict):
        return {key: map_scalars(value, change) for key, value in tree.items()}
    if isinstance(tree, list):
        return [map_scalars(value, change) for value in tree]
    return change(tree)


def copied(tree: Any) -> Any:
    """A copy that shares only scalars. `copy.deepcopy` fails on a Pulumi Output."""
    return map_scalars(tree, lambda value: value)


def merge(*layers: Tree) -> Tree:
    """Combines layers as Helm does: maps merge, anything else replaces, and None removes."""
    merged: Tree = {}
    for layer in layers:
        for key, value in layer.items():
            if value is None:
                merged.pop(key, None)
            elif isinstance(value, dict):
                below = merged.get(key)
                merged[key] = merge(below if isinstance(below, dict) else {}, value)
            else:
                merged[key] = copied(value)
    return merged


def difference(before: Tree, after: Tree) -> Tree:
    """The layer that `merge` lays over `before` to give `after`."""
    layer: Tree = {}
    for key, value in after.items():
        if before.get(key) == value:
            continue
        are_maps = isinstance(value, dict) and isinstance(before.get(key), dict)
        layer[key] = difference(before[key], value) if are_maps else value
    return layer | {key: None for key in before if key not in after}


def pick(tree: Map, keys: Iterable[str]) -> Map:
    return cast(Map, {key: tree[key] for key in keys if key in tree})


def without_empty(tree: Tree) -> Tree:
    """Without the keys that are None or empty, one level deep."""
    return {key: value for key, value in tree.items() if not is_empty(value)}


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def int_if_whole(value: Any) -> Any:
    """Turns 2.0 into 2, since Pulumi sends every number as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def digest(tree: Any) -> str:
    return hashlib.sha256(json.dumps(tree, sort_keys=True).encode()).hexdigest()[:10]
